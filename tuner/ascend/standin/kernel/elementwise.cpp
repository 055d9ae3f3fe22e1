// Counts and checks elementwise calls, comparisons and selections.
#include "elementwise.h"

#include <algorithm>
#include <cinttypes>
#include <cstdlib>

#include "comparisons.h"

namespace standin {
namespace {

int widest(int bits, Operand a, Operand b) {
    return std::max({bits, a.tensor ? a.tensor->bits : 0, b.tensor ? b.tensor->bits : 0});
}

// These two count the call, and check all but its result.
int64_t read_counted(Instruction call, int bits, Operand a, Operand b, int64_t count) {
    count = counted_elements(call.name, call.sets_mask, count);
    if (a.tensor) reads(call.name, *a.tensor, a.tensor->bytes_of(count));
    if (b.tensor) reads(call.name, *b.tensor, b.tensor->bytes_of(count));
    count_vector(call.weight, count * widest(bits, a, b) / 8);
    return count;
}

Lanes read_repeated(Instruction call, int bits, Operand a, Operand b, Mask mask, int64_t repeats,
                    Strides of_a, Strides of_b) {
    bits = widest(bits, a, b);
    const Lanes lanes = lanes_of(call.name, bits, call.sets_mask, mask, repeats);
    if (a.tensor) reads(call.name, *a.tensor, lanes.span(a.tensor->bits, of_a));
    if (b.tensor) reads(call.name, *b.tensor, lanes.span(b.tensor->bits, of_b));
    count_vector(call.weight, lanes.elements * bits / 8);
    return lanes;
}

// In place is fine, and so is a cast to another width within one buffer.
void check_overlap(const char* call, const Local& to, const Local& from, int64_t count) {
    const int64_t distance = std::abs(to.offset - from.offset);
    if (to.buffer == from.buffer && to.bits == from.bits && distance &&
        distance < to.bytes_of(count)) {
        violate(Limit::result, call, 0, true, "%s writes over a part of its own operand", call);
    }
}

void select_by(Operand selector, AscendC::SELMODE mode, int64_t elements) {
    if (mode == AscendC::SELMODE::VSEL_CMPMASK_SPR) return;
    if (selector.tensor) reads("Select", *selector.tensor, ceil_div(elements, 8));
    if (__CCE_AICORE__ != 310) need_scratch(AscendC::TMP_UB_SIZE);
}

}  // namespace

void elementwise(Instruction call, const Local& to, Operand a, Operand b, int64_t count) {
    count = read_counted(call, to.bits, a, b, count);
    int64_t computed = count;  // what comes of elements that were never written is no result
    for (const Operand& from : {a, b}) {
        if (!from.tensor) continue;
        check_overlap(call.name, to, *from.tensor, count);
        computed = filled_elements(*from.tensor, computed);
    }
    const int64_t filled = to.buffer ? to.buffer->filled : 0;
    writes(call.name, to, to.bytes_of(count));
    if (to.buffer && computed < count) {
        to.buffer->filled = std::max(filled, to.offset + to.bytes_of(computed));
    }
}

void elementwise(Instruction call, const Local& to, Operand a, Operand b, Mask mask,
                 int64_t repeats, const AscendC::BinaryRepeatParams& p) {
    const Lanes lanes =
        read_repeated(call, to.bits, a, b, mask, repeats, {p.src0BlkStride, p.src0RepStride},
                      {p.src1BlkStride, p.src1RepStride});
    writes(call.name, to, lanes.span(to.bits, {p.dstBlkStride, p.dstRepStride}));
}

void elementwise(Instruction call, const Local& to, Operand a, Mask mask, int64_t repeats,
                 Strides target, Strides source) {
    const Lanes lanes = read_repeated(call, to.bits, a, {}, mask, repeats, source, {});
    writes(call.name, to, lanes.span(to.bits, target));
}

void compare(const Local& to, Operand a, Operand b, int64_t count) {
    const int64_t bytes = count * widest(8, a, b) / 8;
    if (__CCE_AICORE__ != 310 && bytes % REPEAT_BYTES) {
        violate(Limit::alignment, "Compare", 0, false,
                "Compare is given %" PRId64 " bytes, which is not whole repeats of 256", bytes);
    }
    writes("Compare", to, ceil_div(read_counted({"Compare", Weight::light}, 8, a, b, count), 8));
}

void compare(bool sets_mask, Operand to, Operand a, Operand b, Mask mask, int64_t repeats,
             Strides of_a, Strides of_b) {
    const Lanes lanes =
        read_repeated({"Compare", Weight::light, sets_mask}, 8, a, b, mask, repeats, of_a, of_b);
    if (to.tensor) writes("Compare", *to.tensor, ceil_div(lanes.elements, 8));
}

void select(const Local& to, const Local& selector, Operand a, Operand b, AscendC::SELMODE mode,
            int64_t count) {
    if (mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE) a = tensor_of(a, b), b = {};
    select_by(selector, mode, count);
    elementwise({"Select", Weight::light}, to, a, b, count);
}

void select(bool sets_mask, const Local& to, const Local& selector, Operand a, Operand b,
            AscendC::SELMODE mode, Mask mask, int64_t repeats,
            const AscendC::BinaryRepeatParams& strides) {
    select_by(selector, mode, lanes_of("Select", to.bits, sets_mask, mask, repeats).elements);
    elementwise({"Select", Weight::light, sets_mask}, to, a, b, mask, repeats, strides);
}

}  // namespace standin
