// What a copy of several dimensions moves, and how far it reaches.
#include "nd_copy.h"

namespace standin {
namespace {

Loop loop_of(uint32_t count, uint64_t source_stride, uint64_t destination_stride, bool inward) {
    constexpr int64_t MOST = (1 << 21) - 1;
    const int64_t local = inward ? destination_stride : source_stride;
    const int64_t global = inward ? source_stride : destination_stride;
    check_range("SetLoopModePara", "a loop's size", count, MOST);
    if (count > 1) check_range("SetLoopModePara", "a stride in the UB", local, MOST);
    return {count, local, global};
}

}  // namespace

void copy_dimensions(const Local& to, const Global& from, const Dimension* dimensions, int rank) {
    int64_t local_span = 1, global_span = 1;
    int64_t length = 1, count = 1;
    for (const Dimension* each = dimensions; each < dimensions + rank; ++each) {
        if (each->size == 0) return;
        local_span += (each->size + each->padding - 1) * each->local_stride;
        global_span += (each->size - 1) * each->global_stride;
        // What is broadcast comes from the engine's cache, so it is read once.
        if (each->global_stride == length) {
            length *= each->size;
        } else if (each->global_stride != 0) {
            count *= each->size;
        }
    }
    // As evenly spaced rows that have the same bytes, and end at the same place.
    const int64_t stride = count > 1 ? (global_span - length) / (count - 1) : 0;
    const Rows rows{to.bytes_of(length), count, to.bytes_of(stride)};
    Global first = from;
    first.address += to.bytes_of(global_span) - rows.span();
    copy_in("DataCopy", to, {to.bytes_of(local_span)}, first, rows);
}

}  // namespace standin

void AscendC::SetLoopModePara(const LoopModeParams& params, DataCopyMVType direction) {
    using namespace standin;
    const bool inward = direction == DataCopyMVType::OUT_TO_UB;
    Loops& loops = inward ? loops_in : loops_out;
    loops.inner = loop_of(params.loop1Size, params.loop1SrcStride, params.loop1DstStride, inward);
    loops.outer = loop_of(params.loop2Size, params.loop2SrcStride, params.loop2DstStride, inward);
}

void AscendC::ResetLoopModePara(DataCopyMVType direction) { SetLoopModePara({1, 1}, direction); }
