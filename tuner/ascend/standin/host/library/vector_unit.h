// The vector unit's measures and generations, in which the size helpers reckon.
#pragma once

#include <algorithm>
#include <cstdint>

#include "../../batch.h"

namespace standin {

inline constexpr uint32_t block_bytes = 32;
inline constexpr uint32_t repeat_bytes = 256;
inline constexpr uint32_t half_bytes = 2;
inline constexpr uint32_t float_bytes = 4;
inline constexpr uint32_t floats_per_block = block_bytes / float_bytes;
inline constexpr uint32_t floats_per_repeat = repeat_bytes / float_bytes;

constexpr uint32_t ceil_div(uint32_t n, uint32_t unit) { return (n + unit - 1) / unit; }
constexpr uint32_t round_up(uint32_t n, uint32_t unit) { return ceil_div(n, unit) * unit; }
constexpr uint32_t round_down(uint32_t n, uint32_t unit) { return n / unit * unit; }

constexpr bool is_half_or_float(uint32_t size) {
    return size == half_bytes || size == float_bytes;
}

// The greatest power of two up to n, and 1 for 0.
constexpr uint32_t power_of_two_in(uint32_t n) { return 1U << (31 - __builtin_clz(n | 1)); }

inline uint32_t elements(const ge::Shape& shape) { return shape.GetShapeSize(); }
inline uint32_t dim(const ge::Shape& shape, size_t axis) { return shape.GetDim(axis); }
inline uint32_t last_dim(const ge::Shape& shape) { return dim(shape, shape.GetDimNum() - 1); }

// The product of the dimensions. Unlike `elements`, it is 1 for a shape that has none.
inline uint32_t volume(const ge::Shape& shape) {
    return shape.GetDimNum() == 0 ? 1 : elements(shape);
}

// The size of a type that the 950 can order, and 0 for any other.
constexpr uint32_t number_bytes(ge::DataType type) {
    switch (type) {
        case ge::DT_INT8: case ge::DT_UINT8: return 1;
        case ge::DT_INT16: case ge::DT_UINT16: case ge::DT_FLOAT16: case ge::DT_BF16: return 2;
        case ge::DT_INT32: case ge::DT_UINT32: case ge::DT_FLOAT: return 4;
        case ge::DT_INT64: case ge::DT_UINT64: return 8;
        default: return 0;
    }
}

inline const platform_ascendc::PlatformAscendC& current_platform() {
    return *platform_ascendc::PlatformAscendCManager::GetInstance();
}

// The 950 computes in registers, and so needs less temporary memory.
inline bool has_registers(const platform_ascendc::PlatformAscendC& platform = current_platform()) {
    return platform.GetCurNpuArch() == NpuArch::DAV_3510;
}

inline bool is_310p(const platform_ascendc::PlatformAscendC& platform = current_platform()) {
    return platform.GetCurNpuArch() == NpuArch::DAV_2002;
}

}  // namespace standin
