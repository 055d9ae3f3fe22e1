// Scalar arithmetic that the API or the device compiler provides. It is really computed.
#pragma once

#include <limits>

#include "elementwise.h"

namespace standin {

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || is_float<T>;

// The device compiler's. A trailing pack makes any function of the kernel's own the better match.
namespace builtins {

template <class A, class B, class... None>
constexpr std::common_type_t<A, B> min(A a, B b, None...) { return b < a ? b : a; }
template <class A, class B, class... None>
constexpr std::common_type_t<A, B> max(A a, B b, None...) { return a < b ? b : a; }
template <class T, class... None>
constexpr std::enable_if_t<is_number<T>, T> abs(T value, None...) {
    return value < 0 ? T(-value) : value;
}
template <class T, class... None>
std::enable_if_t<is_number<T>, T> sqrt(T value, None...) { return T(__builtin_sqrt(value)); }

}  // namespace builtins
}  // namespace standin

using namespace standin::builtins;

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit; }
constexpr uint32_t Ceil(uint32_t value, uint32_t unit) { return DivCeil(value, unit); }
constexpr uint32_t ConstCeil(uint32_t value, uint32_t unit) { return DivCeil(value, unit); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t value, int32_t unit) {
    return unit ? (value + unit - 1) / unit : 0;
}

template <class T>
constexpr float ToFloat(const T& value) { return static_cast<float>(value); }
constexpr bfloat16_t ToBfloat16(float value) { return value; }

template <class From, class To, RoundMode mode>
To ScalarCast(From value) {
    if constexpr (standin::is_float<To>) return static_cast<To>(value);
    if (mode == RoundMode::CAST_FLOOR) return static_cast<To>(__builtin_floor(value));
    if (mode == RoundMode::CAST_CEIL) return static_cast<To>(__builtin_ceil(value));
    if (mode == RoundMode::CAST_ROUND) return static_cast<To>(__builtin_round(value));
    if (mode == RoundMode::CAST_RINT) return static_cast<To>(__builtin_rint(value));
    return static_cast<To>(value);
}
template <class From, class To, RoundMode mode>
To Cast(From value) { return ScalarCast<From, To, mode>(value); }
inline float Cast(bfloat16_t value) { return value; }
inline bfloat16_t Cast(float value) { return value; }

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t word) { return __builtin_popcountll(bit ? word : ~word); }
template <int bit>
int64_t ScalarGetSFFValue(uint64_t word) { return __builtin_ffsll(bit ? word : ~word) - 1; }
inline int64_t ScalarCountLeadingZero(uint64_t word) { return word ? __builtin_clzll(word) : 64; }
template <int bit>
int64_t GetBitCount(uint64_t word) { return ScalarGetCountOfValue<bit>(word); }
template <int bit>
int64_t GetSFFValue(uint64_t word) { return ScalarGetSFFValue<bit>(word); }
inline int64_t CountLeadingZero(uint64_t word) { return ScalarCountLeadingZero(word); }

template <class T, class Bits>
T GetScalarBitcodeValue(Bits bits) {
    T value{};
    __builtin_memcpy(static_cast<void*>(&value), &bits, min(sizeof value, sizeof bits));
    return value;
}

// Each is a value, or fills a tensor with it.
#define STANDIN_LIMIT(Name, standard, ofHalf, ofBfloat16)                    \
    static constexpr T Name() {                                              \
        if constexpr (std::is_same_v<T, half>) return ofHalf;                \
        else if constexpr (std::is_same_v<T, bfloat16_t>) return ofBfloat16; \
        else return standard;                                                \
    }                                                                        \
    static void Name(const standin::Local& to, uint32_t count) { Duplicate(to, 0, count); }

template <class T>
struct NumericLimits {
    using Standard = std::numeric_limits<T>;

    STANDIN_LIMIT(Max, Standard::max(), 65504, 0x1.FEp127)
    STANDIN_LIMIT(Lowest, Standard::lowest(), -65504, -0x1.FEp127)
    STANDIN_LIMIT(Min, Standard::min(), 0x1p-14, 0x1p-126)
    STANDIN_LIMIT(DeNormMin, Standard::denorm_min(), 0x1p-24, 0x1p-133)
    STANDIN_LIMIT(Infinity, Standard::infinity(), __builtin_inf(), __builtin_inf())
    STANDIN_LIMIT(NegativeInfinity, -Standard::infinity(), -__builtin_inf(), -__builtin_inf())
    STANDIN_LIMIT(QuietNaN, Standard::quiet_NaN(), __builtin_nan(""), __builtin_nan(""))
};
#undef STANDIN_LIMIT

}  // namespace AscendC
