// The temporary memory of the functions that place elements: Broadcast, Select, Arange and Pad.
#pragma once

#include "tiling_data.h"
#include "vector_unit.h"

namespace standin {

inline bool can_broadcast(const ge::Shape& from, const ge::Shape& to) {
    if (from.GetDimNum() != to.GetDimNum() || elements(from) == 0) return false;
    for (size_t axis = 0; axis < to.GetDimNum(); ++axis) {
        if (dim(from, axis) != dim(to, axis) && dim(from, axis) != 1) return false;
    }
    return true;
}

// One of Select's sources is a scalar. It takes at most `most` elements at a time.
inline uint32_t select_bytes(const ge::Shape& first, const ge::Shape& second,
                             const ge::Shape& mask, uint32_t mask_size, bool reuse,
                             uint32_t most) {
    const ge::Shape& source = volume(first) == 1 ? second : first;
    const uint32_t halves = round_up(std::min(elements(source), most), 32);
    const bool trims = !reuse && last_dim(mask) > 1 && last_dim(mask) != last_dim(source);
    const uint32_t trimmed = trims ? round_up(elements(source) * mask_size, block_bytes) : 0;
    return std::max(halves * half_bytes + 512, 1024U) + trimmed;
}

}  // namespace standin

namespace AscendC {

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC& platform,
                                      const ge::Shape& from, const ge::Shape& to,
                                      uint32_t type_size, bool, uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (type_size == 0 || !can_broadcast(from, to)) return;
    if (!has_registers(platform) && to.GetDimNum() > 2) return;
    // Bytes are broadcast as halves.
    const uint32_t halves = round_up(elements(from), 16) + round_up(elements(to), 16);
    const uint32_t cast = type_size == 1 ? halves * half_bytes : 0;
    if (elements(from) == elements(to) || elements(from) == 1) {
        max = min = type_size == 1 ? cast + block_bytes : 0;
        return;
    }
    if (has_registers(platform)) return;
    const uint32_t size = std::max(type_size, half_bytes), block = block_bytes / size;
    const uint32_t rows = dim(to, 0), row = dim(to, 1);
    if (dim(from, 1) != 1) {
        if (row % block == 0) max = min = cast + block_bytes;
    } else if (!is_310p(platform)) {
        const uint32_t padded = row % block == 0 ? 0 : round_up(row, block) * size;
        min = cast + block * (block_bytes + padded);
        max = cast + round_up(rows, 8) * block_bytes + rows * padded;
    } else if (rows % block == 0) {
        min = cast + block_bytes + ceil_div(row, 8) * block_bytes;
        max = cast + block_bytes + rows * row * size;
    }
}

#define STANDIN_SELECT(Name) \
    inline uint32_t Get##Name##MaxTmpSize(const ge::Shape& first, const ge::Shape& second, \
                                          uint32_t, const ge::Shape& mask, uint32_t mask_size, \
                                          bool reuse) { \
        return standin::select_bytes(first, second, mask, mask_size, reuse, UINT32_MAX); \
    } \
    inline uint32_t Get##Name##MinTmpSize(const ge::Shape& first, const ge::Shape& second, \
                                          uint32_t, const ge::Shape& mask, uint32_t mask_size, \
                                          bool reuse) { \
        return standin::select_bytes(first, second, mask, mask_size, reuse, 4096); \
    } \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& first, const ge::Shape& second, \
                                         uint32_t size, const ge::Shape& mask, \
                                         uint32_t mask_size, bool reuse, uint32_t& max, \
                                         uint32_t& min) { \
        max = Get##Name##MaxTmpSize(first, second, size, mask, mask_size, reuse); \
        min = Get##Name##MinTmpSize(first, second, size, mask, mask_size, reuse); \
    }
STANDIN_SELECT(Select)
STANDIN_SELECT(SelectWithBytesMask)
#undef STANDIN_SELECT

inline void GetArangeMaxMinTmpSize(uint32_t& max, uint32_t& min) { max = min = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& max, uint32_t& min) { max = min = 0; }

void GetPadMaxMinTmpSize(const ge::Shape&, uint32_t, uint32_t&, uint32_t&);
void PadTilingFunc(const ge::Shape&, const ge::Shape&, uint32_t, uint32_t,
                   standin::PadTilingResult);
void GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape&, uint32_t,
                           uint32_t&, uint32_t&);
void UnPadTilingFunc(const ge::Shape&, uint32_t, uint32_t, standin::UnPadTilingResult);

}  // namespace AscendC
