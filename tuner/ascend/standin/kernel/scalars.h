// The device's scalar types, with their real sizes and bit patterns.
#pragma once

#include <cstdint>
#include <type_traits>

namespace standin {

// A binary floating-point number narrower than float. Arithmetic on it is done as float.
template <class Bits, int ExponentBits, int FractionBits>
struct SmallFloat {
    Bits bits;

    SmallFloat() = default;
    template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    constexpr SmallFloat(T value) : bits(encode(static_cast<double>(value))) {}
    template <class B, int E, int F>
    constexpr SmallFloat(SmallFloat<B, E, F> other) : bits(encode(float(other))) {}

    constexpr operator float() const {
        int exponent = (bits & INFINITE) >> FractionBits, fraction = bits & (UNIT - 1);
        if ((bits & INFINITE) == INFINITE && fraction) return __builtin_nanf("");
        double value = exponent ? UNIT + fraction : 2 * fraction;
        for (; exponent < BIAS + FractionBits; ++exponent) value /= 2;
        for (; exponent > BIAS + FractionBits; --exponent) value *= 2;
        if ((bits & INFINITE) == INFINITE) value = __builtin_inf();
        return static_cast<float>(bits & SIGN ? -value : value);
    }

    constexpr SmallFloat& operator+=(float other) { return *this = float(*this) + other; }
    constexpr SmallFloat& operator-=(float other) { return *this = float(*this) - other; }
    constexpr SmallFloat& operator*=(float other) { return *this = float(*this) * other; }
    constexpr SmallFloat& operator/=(float other) { return *this = float(*this) / other; }

private:
    static constexpr int UNIT = 1 << FractionBits;
    static constexpr int BIAS = (1 << (ExponentBits - 1)) - 1;
    static constexpr int INFINITE = ((1 << ExponentBits) - 1) * UNIT;
    static constexpr int SIGN = 1 << (ExponentBits + FractionBits);

    // By arithmetic alone, since C++17 cannot read a float's bits in a constant expression.
    static constexpr Bits encode(double value) {
        if (value == 0) return 0;
        if (value != value) return static_cast<Bits>(INFINITE | (UNIT - 1));
        if (value < 0) return static_cast<Bits>(SIGN | encode(-value));
        int exponent = BIAS;
        for (; value >= 2; value /= 2) {
            if (++exponent > 2 * BIAS) return static_cast<Bits>(INFINITE);
        }
        for (; value < 1 && exponent > 1; value *= 2) --exponent;
        const int whole = static_cast<int>(value * UNIT);
        const double rest = value * UNIT - whole;
        const bool rounds_up = rest > 0.5 || (rest == 0.5 && whole % 2);
        return static_cast<Bits>((exponent - 1) * UNIT + whole + rounds_up);
    }
};

// A type that kernels move and convert only in vectors. `Tag` tells those of one size apart.
template <class Bits, class Tag>
struct Packed {
    Bits bits;

    Packed() = default;
    constexpr Packed(Bits value) : bits(value) {}
    constexpr operator Bits() const { return bits; }
};

template <class Part>
struct Complex {
    Part real, imag;

    Complex() = default;
    constexpr Complex(Part real, Part imag = 0) : real(real), imag(imag) {}
};

template <class T>
inline constexpr bool is_float = std::is_floating_point_v<T>;
template <class B, int E, int F>
inline constexpr bool is_float<SmallFloat<B, E, F>> = true;

}  // namespace standin

using half = standin::SmallFloat<uint16_t, 5, 10>;
using bfloat16_t = standin::SmallFloat<uint16_t, 8, 7>;
using float16_t = half;
using float32_t = float;
using fp8_e5m2_t = standin::SmallFloat<uint8_t, 5, 2>;
using fp8_e4m3fn_t = standin::SmallFloat<uint8_t, 4, 3>;
using fp8_e8m0_t = standin::Packed<uint8_t, struct Float8E8M0Tag>;
using hifloat8_t = standin::Packed<uint8_t, struct HiFloat8Tag>;
using fp4x2_e2m1_t = standin::Packed<uint8_t, struct Float4E2M1Tag>;
using fp4x2_e1m2_t = standin::Packed<uint8_t, struct Float4E1M2Tag>;
using int4x2_t = standin::Packed<uint8_t, struct Int4PairTag>;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
using complex32 = standin::Complex<half>;
using complex64 = standin::Complex<float>;
using int4b_t = standin::Packed<int8_t, struct Int4Tag>;

namespace AscendC {
using ::complex32;
using ::complex64;
using ::fp4x2_e1m2_t;
using ::fp4x2_e2m1_t;
using ::fp8_e4m3fn_t;
using ::fp8_e5m2_t;
using ::fp8_e8m0_t;
using ::int4b_t;
using standin::Complex;
}  // namespace AscendC

namespace standin {

// The width of one element of a tensor.
template <class T>
inline constexpr int bits_of = 8 * sizeof(T);
template <>
inline constexpr int bits_of<int4b_t> = 4;
template <>
inline constexpr int bits_of<fp4x2_e2m1_t> = 4;
template <>
inline constexpr int bits_of<fp4x2_e1m2_t> = 4;

}  // namespace standin
