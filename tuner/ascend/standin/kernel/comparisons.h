// Compare, which gives a bit for each element, and Select, which chooses by such bits.
#pragma once

#include "elementwise.h"

namespace standin {

void compare(const Local& to, Operand a, Operand b, int64_t count);
void compare(bool sets_mask, Operand to, Operand a, Operand b, Mask mask, int64_t repeats,
             Strides of_a, Strides of_b);
void select(const Local& to, const Local& selector, Operand a, Operand b, AscendC::SELMODE mode,
            int64_t count);
void select(bool sets_mask, const Local& to, const Local& selector, Operand a, Operand b,
            AscendC::SELMODE mode, Mask mask, int64_t repeats,
            const AscendC::BinaryRepeatParams& strides);

}  // namespace standin

namespace AscendC {

template <class T = void, class U = void>
void Compare(const standin::Local& to, const standin::Local& a, const standin::Local& b, CMPMODE,
             int32_t count) {
    standin::compare(to, a, b, count);
}
template <class T = void, class U = void, bool isSetMask = true>
void Compare(const standin::Local& to, const standin::Local& a, const standin::Local& b, CMPMODE,
             standin::Mask mask, int64_t repeats, const BinaryRepeatParams& p) {
    standin::compare(isSetMask, to, a, b, mask, repeats, {p.src0BlkStride, p.src0RepStride},
                     {p.src1BlkStride, p.src1RepStride});
}

// One repeat, whose result stays in a register.
template <class T = void, bool isSetMask = true>
void Compare(const standin::Local& a, const standin::Local& b, CMPMODE, standin::Mask mask,
             const BinaryRepeatParams& p) {
    standin::compare(isSetMask, {}, a, b, mask, 1, {p.src0BlkStride}, {p.src1BlkStride});
}
template <class T = void>
void GetCmpMask(const standin::Local& to) { standin::writes("GetCmpMask", to, 16, 16); }
template <class T = void>
void SetCmpMask(const standin::Local& from) { standin::reads("SetCmpMask", from, 16, 16); }

#define STANDIN_COMPARE_SCALAR(Name)                                                          \
    template <class T = void, class U = void, bool isSetMask = true>                          \
    void Name(const standin::Local& to, standin::Operand a, standin::Operand b, CMPMODE,      \
              int32_t count) {                                                                \
        standin::compare(to, standin::tensor_of(a, b), {}, count);                            \
    }                                                                                         \
    template <class T = void, class U = void, bool isSetMask = true>                          \
    void Name(const standin::Local& to, standin::Operand a, standin::Operand b, CMPMODE,      \
              standin::Mask mask, int64_t repeats, const UnaryRepeatParams& p) {              \
        standin::compare(isSetMask, to, standin::tensor_of(a, b), {}, mask, repeats,          \
                         {p.srcBlkStride, p.srcRepStride}, {});                               \
    }
STANDIN_COMPARE_SCALAR(CompareScalar)
STANDIN_COMPARE_SCALAR(Compares)
#undef STANDIN_COMPARE_SCALAR

template <class T = void, class U = void>
void Select(const standin::Local& to, const standin::Local& selector, standin::Operand a,
            standin::Operand b, SELMODE mode, int32_t count) {
    standin::select(to, selector, a, b, mode, count);
}
template <class T = void, class U = void, bool isSetMask = true>
void Select(const standin::Local& to, const standin::Local& selector, standin::Operand a,
            standin::Operand b, SELMODE mode, standin::Mask mask, int64_t repeats,
            const BinaryRepeatParams& strides) {
    standin::select(isSetMask, to, selector, a, b, mode, mask, repeats, strides);
}

// In these two, SetCmpMask has given the bits or the scalar, so they need no scratch.
template <class T, SELMODE>
void Select(const standin::Local& to, const standin::Local& a, const standin::Local& b,
            int64_t repeats, const BinaryRepeatParams& strides) {
    standin::elementwise({"Select", standin::Weight::light, false}, to, a, b, 0, repeats, strides);
}
template <class T = void, class U = void>
void Select(const standin::Local& to, const standin::Local& selector, const standin::Local& a,
            int64_t repeats, const BinaryRepeatParams& strides) {
    standin::elementwise({"Select", standin::Weight::light, false}, to, a, {}, 0, repeats,
                         strides);
}

}  // namespace AscendC
