// Vector calls that compute each element of a result from the same element of their operands.
#pragma once

#include "repeats.h"

namespace standin {

struct Instruction {
    const char* name;
    Weight weight;
    bool sets_mask = true;
};

void elementwise(Instruction call, const Local& to, Operand a, Operand b, int64_t count);
void elementwise(Instruction call, const Local& to, Operand a, Operand b, Mask mask,
                 int64_t repeats, const AscendC::BinaryRepeatParams& strides);
void elementwise(Instruction call, const Local& to, Operand a, Mask mask, int64_t repeats,
                 Strides target, Strides source);

template <class Params>
void elementwise(Instruction call, const Local& to, Operand a, Mask mask, int64_t repeats,
                 const Params& p) {
    elementwise(call, to, a, mask, repeats, {p.dstBlkStride, p.dstRepStride},
                {p.srcBlkStride, p.srcRepStride});
}

// Of the two operands of a call with a scalar, the other. The 950 takes them in either order.
inline Operand tensor_of(Operand a, Operand b) { return a.tensor ? a : b; }

// The 950's calls may be told an algorithm, by a structure where the others have isSetMask.
template <const auto& config>
using IfConfig = std::enable_if_t<std::is_class_v<std::remove_reference_t<decltype(config)>>>;

inline constexpr int NO_CONFIG = 0;

}  // namespace standin

#define STANDIN_VECTOR_CALL \
    template <class T = void, bool isSetMask = true, const auto& config = standin::NO_CONFIG>
#define STANDIN_INSTRUCTION(Name, weight) {#Name, standin::Weight::weight, isSetMask}

// Kernels pass these calls as template arguments, so they have the API's exact parameters.
#define STANDIN_UNARY(Name, weight)                                                             \
    STANDIN_VECTOR_CALL void Name(const LocalTensor<T>& to, const LocalTensor<T>& a,            \
                                  const int32_t& count) {                                       \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, a, {}, count);              \
    }                                                                                           \
    template <class T, const auto& config>                                                      \
    standin::IfConfig<config> Name(const LocalTensor<T>& to, const LocalTensor<T>& a,           \
                                   int32_t count) {                                             \
        Name(to, a, count);                                                                     \
    }                                                                                           \
    STANDIN_VECTOR_CALL void Name(const standin::Local& to, const standin::Local& a,            \
                                  standin::Mask mask, int64_t repeats,                          \
                                  const UnaryRepeatParams& strides) {                           \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, a, mask, repeats, strides); \
    }

// The forms that take tensors of any types.
#define STANDIN_MIXED_BINARY(Name, weight)                                                      \
    STANDIN_VECTOR_CALL void Name(const standin::Local& to, const standin::Local& a,            \
                                  const standin::Local& b, int32_t count) {                     \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, a, b, count);               \
    }                                                                                           \
    STANDIN_VECTOR_CALL void Name(const standin::Local& to, const standin::Local& a,            \
                                  const standin::Local& b, standin::Mask mask, int64_t repeats, \
                                  const BinaryRepeatParams& p) {                                \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, a, b, mask, repeats, p);    \
    }

// The type of `repeats` is deduced, so that a number too large for the API's 8 bits still shows.
#define STANDIN_BINARY(Name, weight)                                                         \
    STANDIN_MIXED_BINARY(Name, weight)                                                       \
    STANDIN_VECTOR_CALL void Name(const LocalTensor<T>& to, const LocalTensor<T>& a,         \
                                  const LocalTensor<T>& b, const int32_t& count) {           \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, a, b, count);            \
    }                                                                                        \
    template <class T, const auto& config>                                                   \
    standin::IfConfig<config> Name(const LocalTensor<T>& to, const LocalTensor<T>& a,        \
                                   const LocalTensor<T>& b, int32_t count) {                 \
        Name(to, a, b, count);                                                               \
    }                                                                                        \
    template <class T, bool isSetMask = true, class Repeats>                                 \
    void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, const LocalTensor<T>& b,    \
              uint64_t mask, Repeats repeats, const BinaryRepeatParams& p) {                 \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, a, b, mask, repeats, p); \
    }

#define STANDIN_WITH_SCALAR(Name, weight)                                                      \
    STANDIN_VECTOR_CALL void Name(const LocalTensor<T>& to, const LocalTensor<T>& a, const T&, \
                                  const int32_t& count) {                                      \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, a, {}, count);             \
    }                                                                                          \
    STANDIN_VECTOR_CALL void Name(const standin::Local& to, standin::Operand a,                \
                                  standin::Operand b, int32_t count) {                         \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, standin::tensor_of(a, b),  \
                             {}, count);                                                       \
    }                                                                                          \
    STANDIN_VECTOR_CALL void Name(const standin::Local& to, standin::Operand a,                \
                                  standin::Operand b, standin::Mask mask, int64_t repeats,     \
                                  const UnaryRepeatParams& strides) {                          \
        standin::elementwise(STANDIN_INSTRUCTION(Name, weight), to, standin::tensor_of(a, b),  \
                             mask, repeats, strides);                                          \
    }

// The same calls, where the template's arguments name the result's type and the operands'.
#define STANDIN_TWO_TYPES(Name, Params)                                             \
    template <class T, class U, bool isSetMask = true, class A, class B>            \
    void Name(const standin::Local& to, const A& a, const B& b, int32_t count) {    \
        Name<T, isSetMask>(to, a, b, count);                                        \
    }                                                                               \
    template <class T, class U, bool isSetMask = true, class A, class B>            \
    void Name(const standin::Local& to, const A& a, const B& b, standin::Mask mask, \
              int64_t repeats, const Params& strides) {                             \
        Name<T, isSetMask>(to, a, b, mask, repeats, strides);                       \
    }

namespace AscendC {

STANDIN_UNARY(Abs, light)
STANDIN_UNARY(Relu, light)
STANDIN_UNARY(Not, light)
STANDIN_UNARY(Neg, light)
STANDIN_UNARY(Exp, heavy)
STANDIN_UNARY(Ln, heavy)
STANDIN_UNARY(Sqrt, heavy)
STANDIN_UNARY(Rsqrt, heavy)
STANDIN_UNARY(Reciprocal, heavy)

STANDIN_BINARY(Add, light)
STANDIN_BINARY(Sub, light)
STANDIN_BINARY(Mul, light)
STANDIN_BINARY(Div, heavy)
STANDIN_BINARY(Max, light)
STANDIN_BINARY(Min, light)
STANDIN_BINARY(And, light)
STANDIN_BINARY(Or, light)
STANDIN_BINARY(AddRelu, light)
STANDIN_BINARY(SubRelu, light)
STANDIN_BINARY(FusedMulAdd, light)
STANDIN_BINARY(FusedMulAddRelu, light)
STANDIN_BINARY(MulAddRelu, light)
STANDIN_MIXED_BINARY(MulAddDst, light)
STANDIN_MIXED_BINARY(MulCast, light)
STANDIN_MIXED_BINARY(AddReluCast, light)
STANDIN_MIXED_BINARY(SubReluCast, light)
STANDIN_MIXED_BINARY(AddDeqRelu, light)
STANDIN_BINARY(Prelu, light)
STANDIN_BINARY(AbsSub, light)
STANDIN_MIXED_BINARY(ExpSub, heavy)
STANDIN_TWO_TYPES(MulAddDst, BinaryRepeatParams)
STANDIN_TWO_TYPES(MulCast, BinaryRepeatParams)
STANDIN_TWO_TYPES(AddReluCast, BinaryRepeatParams)
STANDIN_TWO_TYPES(SubReluCast, BinaryRepeatParams)

STANDIN_WITH_SCALAR(Adds, light)
STANDIN_WITH_SCALAR(Subs, light)
STANDIN_WITH_SCALAR(Muls, light)
STANDIN_WITH_SCALAR(Divs, heavy)
STANDIN_WITH_SCALAR(Maxs, light)
STANDIN_WITH_SCALAR(Mins, light)
STANDIN_WITH_SCALAR(Ands, light)
STANDIN_WITH_SCALAR(Ors, light)
STANDIN_WITH_SCALAR(LeakyRelu, light)
STANDIN_WITH_SCALAR(ShiftLeft, light)
STANDIN_WITH_SCALAR(ShiftRight, light)
STANDIN_WITH_SCALAR(Axpy, light)
STANDIN_TWO_TYPES(Axpy, UnaryRepeatParams)
STANDIN_TWO_TYPES(Adds, UnaryRepeatParams)
STANDIN_TWO_TYPES(Muls, UnaryRepeatParams)

template <class T = void, bool isSetMask = true>
void ShiftRight(const standin::Local& to, const standin::Local& a, standin::Operand shift,
                standin::Mask mask, int64_t repeats, const UnaryRepeatParams& strides,
                bool rounds) {
    ShiftRight<T, isSetMask>(to, a, shift, mask, repeats, strides);
}

template <class To = void, class From = void>
void Cast(const standin::Local& to, const standin::Local& from, RoundMode, int32_t count) {
    standin::elementwise({"Cast", standin::Weight::light}, to, from, {}, count);
}
template <class To = void, class From = void, bool isSetMask = true>
void Cast(const standin::Local& to, const standin::Local& from, RoundMode, standin::Mask mask,
          int64_t repeats, const UnaryRepeatParams& strides) {
    standin::elementwise(STANDIN_INSTRUCTION(Cast, light), to, from, mask, repeats, strides);
}
template <class To = void, class From = void, bool... modes>
void CastDeq(const standin::Local& to, const standin::Local& from, int32_t count) {
    standin::elementwise({"CastDeq", standin::Weight::light}, to, from, {}, count);
}
template <class... Scales>
void SetDeqScale(const Scales&...) {}

template <class T = void, RoundMode = RoundMode::CAST_RINT>
void Truncate(const standin::Local& to, const standin::Local& from, int32_t count) {
    standin::elementwise({"Truncate", standin::Weight::light}, to, from, {}, count);
}

STANDIN_VECTOR_CALL void Duplicate(const standin::Local& to, standin::Operand, int32_t count) {
    standin::elementwise(STANDIN_INSTRUCTION(Duplicate, light), to, {}, {}, count);
}
STANDIN_VECTOR_CALL void Duplicate(const standin::Local& to, standin::Operand, standin::Mask mask,
                                   int64_t repeats, uint16_t blockStride, uint8_t repeatStride) {
    standin::elementwise(STANDIN_INSTRUCTION(Duplicate, light), to, {}, mask, repeats,
                         {blockStride, repeatStride}, {});
}

template <class T = void>
void CreateVecIndex(const standin::Local& to, standin::Operand first, int32_t count) {
    standin::elementwise({"CreateVecIndex", standin::Weight::light}, to, {}, {}, count);
}
template <class T = void>
void CreateVecIndex(const standin::Local& to, standin::Operand first, standin::Mask mask,
                    int64_t repeats, uint16_t blockStride, uint8_t repeatStride) {
    standin::elementwise({"CreateVecIndex", standin::Weight::light}, to, {}, mask, repeats,
                         {blockStride, repeatStride}, {});
}

struct CopyRepeatParams {
    uint16_t dstStride, srcStride, dstRepeatSize, srcRepeatSize;

    constexpr CopyRepeatParams(uint16_t dstBlock = 1, uint16_t srcBlock = 1,
                               uint16_t dstRepeat = 8, uint16_t srcRepeat = 8)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat),
          srcRepeatSize(srcRepeat) {}
};

STANDIN_VECTOR_CALL void Copy(const standin::Local& to, const standin::Local& from,
                              int32_t count) {
    standin::elementwise(STANDIN_INSTRUCTION(Copy, light), to, from, {}, count);
}
STANDIN_VECTOR_CALL void Copy(const standin::Local& to, const standin::Local& from,
                              standin::Mask mask, int64_t repeats, const CopyRepeatParams& p) {
    standin::elementwise(STANDIN_INSTRUCTION(Copy, light), to, from, mask, repeats,
                         {p.dstStride, p.dstRepeatSize}, {p.srcStride, p.srcRepeatSize});
}

}  // namespace AscendC

#undef STANDIN_UNARY
#undef STANDIN_MIXED_BINARY
#undef STANDIN_BINARY
#undef STANDIN_WITH_SCALAR
#undef STANDIN_TWO_TYPES
