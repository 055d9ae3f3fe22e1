// Counts and checks reductions. Their results need only the alignment of an element.
#include "reductions.h"

namespace standin {
namespace {

constexpr bool IS_950 = __CCE_AICORE__ == 310;

// The least that is written to `work`: each repeat's sum, or its extreme with an index.
// The 950's extremes are not checked, and it adds 64-bit integers in registers.
void write_work(const char* call, Reduction kind, const Local& from, const Local& work,
                int64_t repeats) {
    if (repeats <= 1 || from.bits == 64 || (IS_950 && kind == Reduction::extreme)) return;
    const int64_t elements = kind == Reduction::sum ? repeats : 2 * repeats;
    writes(call, work, from.bytes_of(elements), from.bytes_of(1));
}

}  // namespace

void reduce_all(const char* call, Reduction kind, const Local& to, const Local& from,
                const Local& work, int results, int64_t count) {
    const int64_t bytes = from.bytes_of(counted_elements(call, true, count));
    reads(call, from, bytes);
    // Before the 950, this form adds in an accumulator.
    if (IS_950 || kind != Reduction::sum) {
        write_work(call, kind, from, work, ceil_div(bytes, REPEAT_BYTES));
    }
    writes(call, to, to.bytes_of(results), to.bytes_of(1));
    count_vector(Weight::heavy, bytes);
}

void reduce_all(const char* call, Reduction kind, const Local& to, const Local& from,
                const Local& work, int results, Mask mask, int64_t repeats, int64_t stride) {
    // It splits more repeats than one instruction takes.
    Lanes lanes = lanes_of(call, from.bits, true, mask, 1);
    if (lanes.repeats == 1) lanes.repeats = repeats, lanes.elements *= repeats;
    reads(call, from, lanes.span(from.bits, {1, stride}));
    write_work(call, kind, from, work, lanes.repeats);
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
