// The instructions that work on registers. Each costs a whole register, whatever its mask.
#pragma once

#include "types.h"

// `weight` is light or heavy. A macro, as kernels are not optimised and this is their inner loop.
#define STANDIN_COUNT(weight, Register) \
    (standin::core.counters.weight##_bytes += Register::REG_NUM * standin::REGISTER_BYTES)

// Each form has the template parameters of the real calls, as kernels spell them out. The last one
// keeps a call away from tensors and masks, which have calls of the same names.
#define STANDIN_ONE_TYPE(Name, weight, ...)                                    \
    template <class T = DefaultType, auto mode = 0, class U, int = U::REG_NUM> \
    void Name(__VA_ARGS__) { STANDIN_COUNT(weight, U); }
#define STANDIN_UNARY(Name, weight) STANDIN_ONE_TYPE(Name, weight, U&, const U&, MaskReg)
#define STANDIN_BINARY(Name, weight) \
    STANDIN_ONE_TYPE(Name, weight, U&, const U&, const U&, MaskReg)

// For operands of two types: registers `U` and `V`.
#define STANDIN_TWO_TYPES(Name, weight, ...)                                                 \
    template <class T = DefaultType, class S = DefaultType, auto mode = 0, class U, class V, \
              int = U::REG_NUM + V::REG_NUM>                                                 \
    void Name(__VA_ARGS__) { STANDIN_COUNT(weight, U); }

#define STANDIN_WITH_SCALAR(Name)                                                       \
    template <class T = DefaultType, class S, auto mode = 0, class U, int = U::REG_NUM> \
    void Name(U&, const U&, S, MaskReg) { STANDIN_COUNT(light, U); }

// For those that also set a mask, which then depends on data.
#define STANDIN_SETS_MASK(Name, ...)                                                    \
    template <class T = DefaultType, auto mode = 0, class U, class S, int = U::REG_NUM> \
    void Name(MaskReg& result, const U&, const S&, ##__VA_ARGS__, MaskReg) {            \
        result = {};                                                                    \
        STANDIN_COUNT(light, U);                                                        \
    }

#define STANDIN_REDUCTION(Name)                                                           \
    template <auto type = 0, class T = DefaultType, class S = DefaultType, auto mode = 0, \
              class U, class V, int = U::REG_NUM>                                         \
    void Name(U&, const V&, MaskReg) { STANDIN_COUNT(heavy, V); }

namespace AscendC::Reg {

STANDIN_UNARY(Abs, light)
STANDIN_UNARY(Neg, light)
STANDIN_UNARY(Not, light)
STANDIN_UNARY(Relu, light)
STANDIN_UNARY(Move, light)
STANDIN_UNARY(Copy, light)
STANDIN_UNARY(Exp, heavy)
STANDIN_UNARY(Ln, heavy)
STANDIN_UNARY(Log, heavy)
STANDIN_UNARY(Log2, heavy)
STANDIN_UNARY(Log10, heavy)
STANDIN_UNARY(Sqrt, heavy)
STANDIN_ONE_TYPE(Move, light, U&, const U&)
STANDIN_ONE_TYPE(Copy, light, U&, const U&)

STANDIN_BINARY(Add, light)
STANDIN_BINARY(Sub, light)
STANDIN_BINARY(Mul, light)
STANDIN_BINARY(Max, light)
STANDIN_BINARY(Min, light)
STANDIN_BINARY(And, light)
STANDIN_BINARY(Or, light)
STANDIN_BINARY(Xor, light)
STANDIN_BINARY(Prelu, light)
STANDIN_BINARY(Select, light)
STANDIN_BINARY(Mula, light)
STANDIN_BINARY(MulAddDst, light)
STANDIN_BINARY(MulDstAdd, light)
STANDIN_BINARY(FusedMulDstAdd, light)
STANDIN_BINARY(AbsSub, light)
STANDIN_BINARY(FusedAbsSub, light)
STANDIN_BINARY(Div, heavy)
STANDIN_ONE_TYPE(Mull, light, U&, U&, const U&, const U&, MaskReg)
STANDIN_TWO_TYPES(ShiftLeft, light, U&, const U&, const V&, MaskReg)
STANDIN_TWO_TYPES(ShiftRight, light, U&, const U&, const V&, MaskReg)
STANDIN_TWO_TYPES(ExpSub, heavy, U&, const V&, const V&, MaskReg)
STANDIN_TWO_TYPES(FusedExpSub, heavy, U&, const V&, const V&, MaskReg)

STANDIN_WITH_SCALAR(Adds)
STANDIN_WITH_SCALAR(Muls)
STANDIN_WITH_SCALAR(Maxs)
STANDIN_WITH_SCALAR(Mins)
STANDIN_WITH_SCALAR(ShiftLefts)
STANDIN_WITH_SCALAR(ShiftRights)
STANDIN_WITH_SCALAR(LeakyRelu)
STANDIN_WITH_SCALAR(Axpy)

STANDIN_SETS_MASK(Compare)
STANDIN_SETS_MASK(Compares)
STANDIN_SETS_MASK(CompareScalar)
STANDIN_SETS_MASK(Add, const U&)
STANDIN_SETS_MASK(Sub, const U&)
STANDIN_SETS_MASK(AddCarryOut, const U&)
STANDIN_SETS_MASK(SubCarryOut, const U&)
STANDIN_SETS_MASK(AddC, const U&, MaskReg)
STANDIN_SETS_MASK(SubC, const U&, MaskReg)
STANDIN_SETS_MASK(AddCarryOuts, const U&, MaskReg)
STANDIN_SETS_MASK(SubCarryOuts, const U&, MaskReg)

STANDIN_REDUCTION(Reduce)
STANDIN_REDUCTION(ReduceDataBlock)
STANDIN_REDUCTION(PairReduceElem)
STANDIN_TWO_TYPES(ReduceSum, heavy, U&, const V&, MaskReg)
STANDIN_UNARY(ReduceMax, heavy)
STANDIN_UNARY(ReduceMin, heavy)
STANDIN_UNARY(ReduceSumWithDataBlock, heavy)
STANDIN_UNARY(ReduceMaxWithDataBlock, heavy)
STANDIN_UNARY(ReduceMinWithDataBlock, heavy)
STANDIN_UNARY(PairReduceSum, heavy)

STANDIN_ONE_TYPE(Interleave, light, U&, U&, const U&, const U&)
STANDIN_ONE_TYPE(DeInterleave, light, U&, U&, const U&, const U&)
STANDIN_ONE_TYPE(Unsqueeze, light, U&, MaskReg)
STANDIN_ONE_TYPE(PrefixSum, light, U&, MaskReg)
STANDIN_TWO_TYPES(Pack, light, U&, const V&)
STANDIN_TWO_TYPES(UnPack, light, U&, const V&)
STANDIN_TWO_TYPES(Gather, light, U&, const U&, const V&)

template <class T = DefaultType, class S = DefaultType, int trait = castTrait, class U, class V,
          int = U::REG_NUM>
void Cast(U&, const V&, MaskReg) { STANDIN_COUNT(light, U); }

template <class T = DefaultType, RoundMode round = RoundMode::CAST_NONE, auto mode = 0, class U>
void Truncate(U&, const U&, MaskReg) { STANDIN_COUNT(light, U); }

template <class T = DefaultType, class S = DefaultType, class Scalar, auto layout = 0, class U,
          class V>
void MulsCast(U&, const V&, Scalar, MaskReg) { STANDIN_COUNT(light, U); }

template <class T = DefaultType, class S, class U, int = U::REG_NUM>
void Duplicate(U&, S) { STANDIN_COUNT(light, U); }

// Of a scalar, or of one lane of a register.
template <class T = DefaultType, auto mode = 0, class S, class U, int = U::REG_NUM>
void Duplicate(U&, S, MaskReg) { STANDIN_COUNT(light, U); }

template <class T, HighLowPart lane, MaskMergeMode mode, class U>
void Duplicate(U&, const U&, MaskReg) { STANDIN_COUNT(light, U); }

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class S, class U,
          int = U::REG_NUM>
void Arange(U&, S) { STANDIN_COUNT(light, U); }

template <class T = DefaultType, class S = DefaultType, HistogramsBinType bin, HistogramsType type,
          class V, class U>
void Histograms(U&, const V&, MaskReg) { STANDIN_COUNT(heavy, V); }

}  // namespace AscendC::Reg

#undef STANDIN_ONE_TYPE
#undef STANDIN_UNARY
#undef STANDIN_BINARY
#undef STANDIN_TWO_TYPES
#undef STANDIN_WITH_SCALAR
#undef STANDIN_SETS_MASK
#undef STANDIN_REDUCTION
