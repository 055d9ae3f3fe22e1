// The counts and the checks of SoftMax, by the way that it takes for a matrix of any shape.
#include "softmax.h"

#include <algorithm>

#include "repeats.h"

namespace standin {

// In float32: each row's maximum, a subtraction, an exponential, each row's sum and a division.
void count_softmax(const Local& dst, const Local& src, const SoftMaxTiling& tiling,
                   const AscendC::SoftMaxShapeInfo& shape) {
    if (!HAS_REGISTERS && __NPU_ARCH__ != 2201) uncounted("it calls SoftMax");
    const int64_t rows = shape.srcM ? shape.srcM : tiling.srcM;
    const int64_t columns = shape.srcK ? shape.srcK : tiling.srcK;
    reads("SoftMax", src, src.bytes_of(rows * columns));
    writes("SoftMax", dst, dst.bytes_of(rows * columns));

    const int64_t parts = repeats_in(4 * columns);  // of a row
    const int64_t casts = src.bits < 32 ? 2 : 0;
    const int64_t heavy = rows * (2 + 2 * parts);
    if (HAS_REGISTERS) {
        // It casts the source again for its second pass, and spreads seven values over registers.
        return count_repeats(rows * ((3 + (casts ? 3 : 0)) * parts + 7), heavy, 1);
    }
    const int64_t light = rows * (2 * (parts - 1) + (1 + casts) * parts);

    // A2 takes as many rows at once as its tiling found scratch space for. Then it subtracts and
    // divides a row at a time, or a column of blocks at a time if the rows are short.
    constexpr int64_t LONG_ROW = 192;
    const int64_t at_once = std::max<int64_t>(tiling.splitM, 1);
    const int64_t passes = ceil_div(rows, at_once);
    const int64_t steps = columns < LONG_ROW ? passes * blocks_in(4 * columns) : rows;
    const int64_t reduction = std::min(parts, at_once) + 2;
    count_repeats(light, heavy, passes * (2 * reduction + 1 + casts) + 2 * steps);
}

}  // namespace standin
