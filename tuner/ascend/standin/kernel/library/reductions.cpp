// The counts and the checks of reductions.
//
// The real ones have many special cases. What is counted is the scheme that they share: halves are
// combined by light instructions, and what is left of each row takes one heavy instruction.
#include "reductions.h"

#include "repeats.h"

namespace standin {
namespace {

int64_t halvings_of(int64_t size) {
    int64_t halvings = 0;
    while (int64_t{1} << halvings < size) ++halvings;
    return halvings;
}

// Returns the bytes from one row to the next. Only the 950 takes rows that are not whole blocks.
int64_t check_matrix(const char* call, const Local& dst, int64_t results, const Local& src,
                     const uint32_t* shape) {
    const int64_t length = src.bytes_of(shape[1]);
    const int64_t stride = HAS_REGISTERS ? length : whole_blocks(length);
    const int alignment = HAS_REGISTERS ? 1 : BLOCK_BYTES;
    reads(call, src, Rows{length, shape[0], stride}.span(), alignment);
    writes(call, dst, dst.bytes_of(results), alignment);
    return stride;
}

}  // namespace

void count_reduction(const char* call, const Local& dst, const Local& src, const uint32_t* shape,
                     AscendC::Pattern::Reduce::AR) {
    const int64_t stride = check_matrix(call, dst, shape[0], src, shape);
    if (stride == 0) return;
    // Short rows go eight at a time, as a block of each.
    const bool by_blocks = stride % BLOCK_BYTES == 0 && stride < REPEAT_BYTES / 2;
    const int64_t groups = by_blocks ? repeats_in(shape[0] * BLOCK_BYTES) : shape[0];
    const int64_t parts = by_blocks ? blocks_in(stride) : repeats_in(stride);
    count_repeats(groups * (parts - 1), groups, halvings_of(parts) + 1);
}

void count_reduction(const char* call, const Local& dst, const Local& src, const uint32_t* shape,
                     AscendC::Pattern::Reduce::RA) {
    const int64_t stride = check_matrix(call, dst, shape[1], src, shape);
    const int64_t repeats =
        HAS_REGISTERS ? shape[0] * repeats_in(stride) : repeats_in(shape[0] * stride);
    count_repeats(repeats, 0, halvings_of(shape[0]) + 1);
}

// Each repeat of a row is reduced to a value, and so again until one is left.
void count_sum(const Local& dst, const Local& src, const AscendC::SumParams& params) {
    const Rows rows{src.bytes_of(params.n), params.outter, src.bytes_of(params.inner)};
    reads("Sum", src, rows.span());
    writes("Sum", dst, dst.bytes_of(rows.count), 1);
    int64_t values = params.n, repeats = 0, calls = 0;
    do {
        values = repeats_in(src.bytes_of(values));
        repeats += values, ++calls;
    } while (values > 1);
    count_repeats(0, rows.count * repeats, rows.count * calls);
}

}  // namespace standin
