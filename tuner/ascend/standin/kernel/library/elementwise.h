// The element-wise functions. Each may be given scratch space, and a count of elements.
#pragma once

#include <initializer_list>

#include "../tensors.h"
#include "routines.h"

namespace standin {

// With no `scratch`, it takes what the kernel has left of the UB.
void apply(const Routine& routine, const Local& dst, std::initializer_list<Local> sources,
           const Local* scratch, int64_t count);

void count_progression(const Local& dst, int64_t count);

// On the 950, a narrow type takes a shorter way to a precise sine or cosine.
template <class T>
Routine reduced_by_type(Routine routine) {
    if (sizeof(T) < sizeof(float)) routine.on_950->light = 48;
    return routine;
}

inline Routine in_float32(Routine routine, bool wanted) {
    if (wanted) routine.on_950->width = routine.on_a2->width = Instructions::float32;
    return routine;
}

template <class T>
const Routine& power(int algorithm) {
    if (!is_float<T>) uncounted("it calls Power on integers");
    return algorithm ? routines::POWER_PRECISE : routines::POWER;
}

}  // namespace standin

namespace AscendC {

// Functions take the number. g++ 12 crashes where they take a reference to a template's member.
#define STANDIN_ALGORITHMS(Name, usual, precise)                          \
    enum class Name##Algo { usual, precise };                             \
    struct Name##Config {                                                 \
        Name##Algo algo = Name##Algo::usual;                              \
        constexpr operator int() const { return static_cast<int>(algo); } \
    };
STANDIN_ALGORITHMS(Tanh, INTRINSIC, SUBSECTION_COMPENSATION)
STANDIN_ALGORITHMS(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
STANDIN_ALGORITHMS(Power, INTRINSIC, DOUBLE_FLOAT_TECH)
STANDIN_ALGORITHMS(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
STANDIN_ALGORITHMS(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
STANDIN_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
#undef STANDIN_ALGORITHMS

// The four forms of a function. The other arguments are in brackets, as they hold commas.
#define STANDIN_BARE(...) __VA_ARGS__
#define STANDIN_FORM(Name, options, operands, sources, routine, scratch, count, ...) \
    template <STANDIN_BARE options>                                                  \
    void Name(const LocalTensor<T>& dst, STANDIN_BARE operands, ##__VA_ARGS__) {     \
        using namespace standin::routines;                                           \
        standin::apply(routine, dst, {STANDIN_BARE sources}, scratch, count);        \
    }
#define STANDIN_FUNCTION(Name, options, operands, sources, routine)                         \
    STANDIN_FORM(Name, options, operands, sources, routine, nullptr, src.GetSize())         \
    STANDIN_FORM(Name, options, operands, sources, routine, nullptr, count, uint32_t count) \
    STANDIN_FORM(Name, options, operands, sources, routine, &scratch, src.GetSize(),        \
                 const LocalTensor<uint8_t>& scratch)                                       \
    STANDIN_FORM(Name, options, operands, sources, routine, &scratch, count,                \
                 const LocalTensor<uint8_t>& scratch, uint32_t count)

#define STANDIN_OPTIONS (class T, bool reusesSource = false, int algorithm = 0)
#define STANDIN_UNARY(Name, routine) \
    STANDIN_FUNCTION(Name, STANDIN_OPTIONS, (const LocalTensor<T>& src), (src), (routine))
#define STANDIN_BINARY(Name, routine)                                                             \
    STANDIN_FUNCTION(Name, STANDIN_OPTIONS, (const LocalTensor<T>& src, const LocalTensor<T>& b), \
                     (src, b), (routine))
#define STANDIN_GELU(Name, routine)                                            \
    STANDIN_FUNCTION(Name, (class T, bool precise = false, bool fast = false), \
                     (const LocalTensor<T>& src), (src), (standin::in_float32(routine, precise)))

STANDIN_UNARY(Sigmoid, SIGMOID)
STANDIN_UNARY(Silu, SILU)
STANDIN_UNARY(Tanh, algorithm ? TANH_PRECISE : TANH)
STANDIN_UNARY(Erf, algorithm ? ERF_PRECISE : ERF)
STANDIN_UNARY(Erfc, ERFC)
STANDIN_UNARY(Log, LOG)
STANDIN_UNARY(Log2, LOG2)
STANDIN_UNARY(Log10, LOG10)
STANDIN_UNARY(Sin, algorithm ? standin::reduced_by_type<T>(SIN_PRECISE) : SIN)
STANDIN_UNARY(Cos, algorithm ? standin::reduced_by_type<T>(COS_PRECISE) : COS)
STANDIN_UNARY(Tan, TAN)
STANDIN_UNARY(Asin, ASIN)
STANDIN_UNARY(Acos, ACOS)
STANDIN_UNARY(Atan, algorithm ? ATAN_PRECISE : ATAN)
STANDIN_UNARY(Sinh, SINH)
STANDIN_UNARY(Cosh, COSH)
STANDIN_UNARY(Floor, FLOOR)
STANDIN_UNARY(Ceil, CEIL)
STANDIN_UNARY(Round, ROUND)
STANDIN_UNARY(Trunc, TRUNC)
STANDIN_UNARY(Sign, SIGN)
STANDIN_GELU(Gelu, GELU)
STANDIN_GELU(FasterGelu, FASTER_GELU)
STANDIN_GELU(FasterGeluV2, FASTER_GELU_2)
STANDIN_BINARY(Xor, XOR)

STANDIN_BINARY(Power, standin::power<T>(algorithm))
STANDIN_FUNCTION(Power, STANDIN_OPTIONS, (const LocalTensor<T>& src, const T&), (src),
                 (standin::power<T>(algorithm)))
STANDIN_FUNCTION(Power, STANDIN_OPTIONS, (const T&, const LocalTensor<T>& src), (src),
                 (standin::power<T>(algorithm)))

STANDIN_FUNCTION(SwiGLU, STANDIN_OPTIONS,
                 (const LocalTensor<T>& src, const LocalTensor<T>& gate, float), (src, gate),
                 SWIGLU)

struct FmaConfig {
    bool isReuseSource;
    constexpr operator int() const { return 0; }
};
STANDIN_FUNCTION(Fma, (int config = 0, class T),
                 (const LocalTensor<T>& src, const LocalTensor<T>& b, const LocalTensor<T>& c),
                 (src, b, c), FMA)

STANDIN_FORM(Swish, (class T, bool reusesSource = false), (const LocalTensor<T>& src), (src),
             SWISH, nullptr, count, uint32_t count, const T)

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
#define STANDIN_SELECT(...)                                                                      \
    STANDIN_FORM(SelectWithBytesMask, (class T, class U, bool reusesMask = true), (__VA_ARGS__), \
                 (src, mask), SELECT, &scratch, shape.firstAxis * shape.srcLastAxis,             \
                 const LocalTensor<U>& mask, const LocalTensor<uint8_t>& scratch,                \
                 const SelectWithBytesMaskShapeInfo& shape)
STANDIN_SELECT(const LocalTensor<T>& src, T)
STANDIN_SELECT(T, const LocalTensor<T>& src)

#undef STANDIN_SELECT
#undef STANDIN_BARE
#undef STANDIN_FORM
#undef STANDIN_FUNCTION
#undef STANDIN_OPTIONS
#undef STANDIN_UNARY
#undef STANDIN_BINARY
#undef STANDIN_GELU

template <class T>
void ArithProgression(const LocalTensor<T>& dst, const T first, const T step, int32_t count) {
    standin::count_progression(dst, count);
}

template <class T>
void Arange(const LocalTensor<T>& dst, const T first, const T step, int32_t count) {
    standin::count_progression(dst, count);
}

}  // namespace AscendC
