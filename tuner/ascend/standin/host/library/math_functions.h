// The temporary memory of the mathematical functions.
#pragma once

#include "temporaries.h"

namespace AscendC {

enum class SinAlgo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
enum class CosAlgo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };

struct SinConfig {
    SinAlgo algo = SinAlgo::POLYNOMIAL_APPROXIMATION;
};

struct CosConfig {
    CosAlgo algo = CosAlgo::POLYNOMIAL_APPROXIMATION;
};

}  // namespace AscendC

namespace standin {

// Of Sin and Cos, which cannot reuse an input of halves.
constexpr uint32_t sine_temporaries(uint32_t type_size, bool reuse) {
    return reuse ? by_type(type_size, 0, 2) : by_type(type_size, 8, 3);
}

inline void size_sine(bool reduces, const ge::Shape& shape, uint32_t& max, uint32_t& min) {
    if (!has_registers()) return;
    max = min = reduces ? 2 * round_up(volume(shape), 32) * float_bytes + block_bytes : 0;
}

inline void factor_sine(bool reduces, uint32_t type_size, uint32_t& count, uint32_t& extra) {
    if (!has_registers()) return;
    count = reduces ? by_type(type_size, 4, 2) : 0;
    extra = reduces ? by_type(type_size, 0, block_bytes) : 0;
}

inline uint32_t round_temporaries(const platform_ascendc::PlatformAscendC& platform,
                                  uint32_t type_size) {
    return by_type(type_size, 1, 0) + is_310p(platform);
}

inline bool is_power_scalar(const ge::Shape& shape) {
    return shape.GetDimNum() == 1 && shape.GetDim(0) == 1;
}

}  // namespace standin

namespace AscendC {

// How many temporary tensors each needs for half, and for float.
STANDIN_TEMPORARIES(Acos, 6, 2)
STANDIN_TEMPORARIES(Asin, 6, 2)
STANDIN_TEMPORARIES(Asinh, 3, 3)
STANDIN_TEMPORARIES(Atan, 12, 5)
STANDIN_TEMPORARIES(Atanh, 4, 1)
STANDIN_TEMPORARIES(Ceil, 2, 1)
STANDIN_TEMPORARIES(Cosh, 6, 2)
STANDIN_TEMPORARIES(Erf, 8, 3)
STANDIN_TEMPORARIES(Erfc, 16, 7)
STANDIN_TEMPORARIES(Floor, 2, 0)
STANDIN_TEMPORARIES(Fmod, 8, 1)
STANDIN_TEMPORARIES(Frac, 4, 0)
STANDIN_TEMPORARIES(Sinh, 4, 1)
STANDIN_TEMPORARIES(Tan, 10, 4)
STANDIN_TEMPORARIES(Tanh, 4, 1)
STANDIN_TEMPORARIES(Trunc, 2, 1)

// These have a rule of their own for the sizes, below.
STANDIN_FACTOR_SIZE(Acosh, 2, 1)
STANDIN_FACTOR_SIZE(Axpy, 4, 1)
STANDIN_FACTOR_SIZE(Clamp, 1, 1)
STANDIN_FACTOR_SIZE(Cos, 8, 3)
STANDIN_FACTOR_SIZE(Digamma, standin::has_registers() ? 4 : 16, standin::has_registers() ? 0 : 7)
STANDIN_FACTOR_SIZE(Exp, 8, 3)
STANDIN_FACTOR_SIZE(Lgamma, 13, 8)
STANDIN_FACTOR_SIZE(Log, 0, 0)
STANDIN_FACTOR_SIZE(Log10, 0, 0)
STANDIN_FACTOR_SIZE(Log2, 2, 0)
STANDIN_FACTOR_SIZE(Sign, 3, 3)
STANDIN_FACTOR_SIZE(Sin, 8, 3)
STANDIN_FACTOR_SIZE(Xor, 1, 1)

STANDIN_MAX_MIN_SIZE(Axpy, 4, 0)
STANDIN_MAX_MIN_SIZE(Hypot, 0, 0)
STANDIN_NO_TEMPORARIES(GetLogMaxMinTmpSize)
STANDIN_NO_TEMPORARIES(GetLog10MaxMinTmpSize)

inline void GetAcoshMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool, uint32_t& max,
                                  uint32_t& min) {
    using namespace standin;
    if (elements(shape) == 0) return;
    const uint32_t count = by_type(type_size, 2, 1);
    min = count * repeat_bytes;
    max = std::max(count * elements(shape), repeat_bytes) * type_size;
}

inline void GetClampMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool, uint32_t& max,
                                  uint32_t& min) {
    using namespace standin;
    if (elements(shape) == 0) return;
    const uint32_t least = by_type(type_size, 128, 64);
    min = least;
    max = std::max(elements(shape), least);
}

inline bool GetExpMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                uint32_t& max, uint32_t& min) {
    using namespace standin;
    const uint32_t count = by_type(type_size, 4, reuse ? 2 : 3);
    size_temporaries(count, elements(shape) * float_bytes, max, min);
    return true;
}

inline void GetLog2MaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool, uint32_t& max,
                                 uint32_t& min) {
    using namespace standin;
    size_temporaries(type_size == half_bytes, shape, float_bytes, max, min);
}

inline void GetSignMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool, uint32_t& max,
                                 uint32_t& min) {
    standin::size_temporaries(3, standin::volume(shape) * type_size, max, min);
}

inline void GetXorMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool, uint32_t& max,
                                uint32_t& min) {
    standin::size_temporaries(1, standin::volume(shape) * type_size, max, min);
}

inline void GetSinMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                uint32_t& max, uint32_t& min) {
    using namespace standin;
    size_temporaries(sine_temporaries(type_size, reuse), volume(shape) * type_size, max, min);
}

inline void GetCosMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                uint32_t& max, uint32_t& min) {
    using namespace standin;
    size_temporaries(sine_temporaries(type_size, reuse), shape, type_size, max, min);
}

inline void GetSinMaxMinTmpSize(const SinConfig& config, const ge::Shape& shape, uint32_t, bool,
                                uint32_t& max, uint32_t& min) {
    standin::size_sine(config.algo == SinAlgo::RADIAN_REDUCTION, shape, max, min);
}

inline void GetCosMaxMinTmpSize(const CosConfig& config, const ge::Shape& shape, uint32_t, bool,
                                uint32_t& max, uint32_t& min) {
    standin::size_sine(config.algo == CosAlgo::RADIAN_REDUCTION, shape, max, min);
}

inline void GetSinTmpBufferFactorSize(const SinConfig& config, uint32_t type_size, uint32_t& count,
                                      uint32_t& extra) {
    standin::factor_sine(config.algo == SinAlgo::RADIAN_REDUCTION, type_size, count, extra);
}

inline void GetCosTmpBufferFactorSize(const CosConfig& config, uint32_t type_size, uint32_t& count,
                                      uint32_t& extra) {
    standin::factor_sine(config.algo == CosAlgo::RADIAN_REDUCTION, type_size, count, extra);
}

inline void GetLgammaMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                   uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (!has_registers()) {
        size_temporaries(by_type(type_size, 26, reuse ? 7 : 8), shape, type_size, max, min);
    } else if (elements(shape) > 0) {
        max = min = elements(shape) * float_bytes;
    }
}

inline void GetDigammaMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                    uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (!has_registers()) {
        size_temporaries(by_type(type_size, 16, reuse ? 6 : 7), shape, type_size, max, min);
    } else if (elements(shape) > 0) {
        size_temporaries(type_size == half_bytes ? 4 : 0, shape, type_size, max, min);
        min = max;
    }
}

inline void GetRoundMaxMinTmpSize(const platform_ascendc::PlatformAscendC& platform,
                                  const ge::Shape& shape, uint32_t type_size, bool, uint32_t& max,
                                  uint32_t& min) {
    using namespace standin;
    if (has_registers(platform)) return;
    size_temporaries(round_temporaries(platform, type_size), shape, type_size, max, min);
}

inline void GetRoundTmpBufferFactorSize(const platform_ascendc::PlatformAscendC& platform,
                                        uint32_t type_size, uint32_t& count, uint32_t& extra) {
    extra = 0;
    if (!standin::has_registers(platform)) count = standin::round_temporaries(platform, type_size);
}

inline void GetPowerTmpBufferFactorSize(bool base_is_tensor, bool exponent_is_tensor, bool is_int,
                                        uint32_t type_size, uint32_t& count, uint32_t& extra) {
    using namespace standin;
    if (has_registers()) {
        extra = 0;
        count = is_int ? 0 : by_type(type_size, 6, 3);
        return;
    }
    // A scalar operand takes one more tensor, and so does the 310P.
    const uint32_t more = !(base_is_tensor && exponent_is_tensor) + is_310p();
    extra = is_int ? 0 : repeat_bytes;
    count = is_int ? 6 + more : by_type(type_size, is_310p() ? 16 : 14, 4 + more);
}

inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool is_int,
                                  uint32_t type_size, bool, uint32_t& max, uint32_t& min) {
    using namespace standin;
    const uint32_t length = volume(is_power_scalar(base) ? exponent : base);
    if (has_registers()) {
        max = min = is_int ? 0 : 3 * length * float_bytes;
        return;
    }
    uint32_t count, extra;
    GetPowerTmpBufferFactorSize(!is_power_scalar(base), !is_power_scalar(exponent), is_int,
                                type_size, count, extra);
    const uint32_t least = by_type(type_size, repeat_bytes / 2, repeat_bytes);
    max = count * std::max(length * type_size, least) + extra;
    min = count * (is_int ? repeat_bytes : least) + extra;
}

inline void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool last_axis,
                                   bool, uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (shape.GetDimNum() != 2 || !is_half_or_float(type_size)) return;
    const uint32_t rows = dim(shape, 0), row_bytes = dim(shape, 1) * type_size;
    if (row_bytes == 0 || row_bytes % block_bytes != 0) return;
    if (!last_axis) {
        max = min = by_type(type_size, 2, 0) * rows * row_bytes;
        return;
    }
    // It transposes 16 rows at a time.
    min = by_type(type_size, 3, 2) * 16 * row_bytes;
    max = by_type(type_size, 3, 2) * round_up(rows, 16) * row_bytes;
}

// Only the 950 has these, and they need no memory.
#define STANDIN_IN_REGISTERS(Name) \
    inline void Get##Name##TmpBufferFactorSize(const platform_ascendc::PlatformAscendC& platform, \
                                               uint32_t, uint32_t& count, uint32_t& extra) { \
        if (standin::has_registers(platform)) count = extra = 0; \
    } \
    inline void Get##Name##MaxMinTmpSize(const platform_ascendc::PlatformAscendC& platform, \
                                         const ge::Shape&, uint32_t, bool, uint32_t& max, \
                                         uint32_t& min) { \
        if (standin::has_registers(platform)) max = min = 0; \
    }
STANDIN_IN_REGISTERS(Fma)
STANDIN_IN_REGISTERS(IsInf)
STANDIN_IN_REGISTERS(IsNan)
STANDIN_IN_REGISTERS(Rint)
#undef STANDIN_IN_REGISTERS

}  // namespace AscendC
