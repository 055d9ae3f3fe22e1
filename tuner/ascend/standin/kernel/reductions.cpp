// Counts and checks reductions. Their results need only the alignment of an element.
#include "reductions.h"

namespace standin {

void reduce_all(const char* call, const Local& to, const Local& from, int results, int64_t count) {
    const int64_t bytes = from.bytes_of(counted_elements(call, true, count));
    reads(call, from, bytes);
    writes(call, to, to.bytes_of(results), to.bytes_of(1));
    count_vector(Weight::heavy, bytes);
}

void reduce_all(const char* call, const Local& to, const Local& from, int results, Mask mask,
                int64_t repeats, int64_t stride) {
    // It splits more repeats than one instruction takes.
    Lanes lanes = lanes_of(call, from.bits, true, mask, 1);
    if (lanes.repeats == 1) lanes.repeats = repeats, lanes.elements *= repeats;
    reads(call, from, lanes.span(from.bits, {1, stride}));
    writes(call, to, to.bytes_of(results), to.bytes_of(1));
    count_vector(Weight::heavy, from.bytes_of(lanes.elements));
}

void reduce_groups(Instruction call, const Local& to, const Local& from, int group, int results,
                   Mask mask, int64_t repeats, int64_t target_stride, Strides source) {
    const Lanes lanes = lanes_of(call.name, from.bits, call.sets_mask, mask, repeats);
    reads(call.name, from, lanes.span(from.bits, source));
    count_vector(Weight::heavy, from.bytes_of(lanes.elements));
    if (lanes.elements <= 0) return;
    const int64_t full = REPEAT_BYTES * 8 / from.bits, size = group ? group : full;
    const int64_t groups =
        (lanes.repeats - 1) * target_stride * (full / size) + ceil_div(lanes.last_extent, size);
    writes(call.name, to, to.bytes_of(groups * results), to.bytes_of(1));
}

}  // namespace standin
