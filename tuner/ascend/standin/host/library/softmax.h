// The temporary memory and the tiling of softmax, its gradient and its flash forms.
#pragma once

#include "tiling_data.h"
#include "vector_unit.h"

namespace standin {

// An input as m rows of k elements. What a row or the whole needs is counted in floats.
struct SoftMaxRows {
    SoftMaxRows(const ge::Shape& shape, uint32_t type_size, uint32_t sum_size)
        : valid(elements(shape) > 0 && is_half_or_float(type_size) && is_half_or_float(sum_size)),
          half(type_size == half_bytes),
          k(valid ? last_dim(shape) : 0),
          m(valid ? elements(shape) / k : 0),
          block(valid ? block_bytes / sum_size : 0) {}

    SoftMaxRows(const ge::Shape& shape, uint32_t size) : SoftMaxRows(shape, size, size) {}

    uint32_t bytes(uint32_t floats) const { return valid ? floats * float_bytes : 0; }

    uint32_t plain_row() const { return block + k + floats_per_repeat; }
    uint32_t flash_row(bool update) const { return update ? 4 * block + 2 * k : plain_row(); }
    uint32_t flash_v3_row() const { return 5 * block + 2 * k + floats_per_repeat; }

    uint32_t grad_row(bool front) const {
        if (half) return plain_row() + block + 2 * k;
        return plain_row() + (front ? 0 : block);
    }

    uint32_t flash_v2_row(bool basic, bool has_special_length = true) const {
        if (!basic) return half ? plain_row() + block : block + floats_per_repeat;
        const uint32_t repeats = has_special_length && k == 1024 ? 2 : 1;
        return block + (half ? k : 0) + repeats * floats_per_repeat;
    }

    // On the 950, which takes all rows at once.
    uint32_t at_once(uint32_t row, uint32_t spare = floats_per_block) const {
        return std::max(m * row, m * (spare + k) + 4 * floats_per_repeat + round_up(m, 8));
    }

    uint32_t flash_v2_update_at_once() const {
        if (!half) return round_up(m, floats_per_repeat) + m * 2 * block;
        const uint32_t blocks = block == floats_per_block ? 3 : 2;
        return 2 * round_up(m, floats_per_repeat) + m * (blocks * block + k);
    }

    bool in_basic_blocks() const { return m % 8 == 0 && k % floats_per_repeat == 0; }

    uint32_t fitting(uint32_t space, uint32_t row) const {
        return std::min(space / float_bytes / row, m);
    }

    uint32_t aligned(uint32_t rows, uint32_t unit = 8) const {
        return rows < m && rows > unit ? round_down(rows, unit) : rows;
    }

    // An instruction repeats at most 255 times.
    uint32_t within_repeats(uint32_t rows) const {
        while (rows * k >= 256 * floats_per_repeat) rows /= 2;
        return rows;
    }

    // Basic blocks leave no tail.
    uint32_t dividing(uint32_t rows) const {
        if (rows <= 8 || !in_basic_blocks()) return rows;
        rows = round_down(rows, 8);
        while (m % rows != 0) rows -= 8;
        return within_repeats(rows);
    }

    template <class Result>
    void split(uint32_t rows, Result result) const {
        auto tiling = result.get();
        tiling.srcM = tiling.outMaxM = m;
        tiling.srcK = tiling.splitK = k;
        tiling.outMaxK = tiling.reduceK = block;
        tiling.splitM = tiling.reduceM = rows;
        tiling.srcSize = m * k;
        tiling.outMaxSize = m * block;
        tiling.splitSize = rows * k;
        tiling.reduceSize = rows * block;
        if (rows > 0) tiling.rangeM = m / rows;
        tiling.tailM = rows > 0 ? m % rows : 0;
        tiling.tailSplitSize = tiling.tailM * k;
        tiling.tailReduceSize = tiling.tailM * block;
        result.set(tiling);
    }

    template <class Result>
    void tile(uint32_t space, uint32_t row, Result result) const {
        if (valid) split(dividing(aligned(fitting(space, row))), result);
    }

    const bool valid;
    const bool half;
    const uint32_t k;
    const uint32_t m;
    const uint32_t block;  // elements in a block of the sums
};

}  // namespace standin

namespace AscendC {

inline uint32_t GetSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t type_size, bool) {
    const standin::SoftMaxRows rows(shape, type_size);
    const uint32_t row = rows.plain_row();
    return rows.bytes(standin::has_registers() ? rows.at_once(row) : rows.m * row);
}

inline uint32_t GetSoftMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool) {
    const standin::SoftMaxRows rows(shape, type_size);
    if (standin::has_registers()) return rows.bytes(rows.at_once(rows.block + rows.k));
    return rows.bytes(rows.plain_row());
}

inline void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t type_size, uint32_t space,
                              standin::SoftMaxTilingResult result) {
    const standin::SoftMaxRows rows(shape, type_size);
    rows.tile(space, rows.plain_row(), result);
}

inline uint32_t GetLogSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse) {
    return GetSoftMaxMaxTmpSize(shape, type_size, reuse);
}

inline uint32_t GetLogSoftMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse) {
    return GetSoftMaxMinTmpSize(shape, type_size, reuse);
}

inline void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t type_size, uint32_t space,
                                 standin::LogSoftMaxTilingResult result) {
    const standin::SoftMaxRows rows(shape, type_size);
    // The real one divides by zero.
    if (rows.fitting(space, rows.plain_row()) == 0) {
        standin::unsupported("LogSoftMaxTilingFunc with no space for a row");
    }
    rows.tile(space, rows.plain_row(), result);
}

inline uint32_t GetSoftMaxGradMaxTmpSize(const ge::Shape& shape, uint32_t type_size, bool front,
                                         bool) {
    const standin::SoftMaxRows rows(shape, type_size);
    return rows.bytes(rows.m * rows.grad_row(front));
}

inline uint32_t GetSoftMaxGradMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool front,
                                         bool) {
    using namespace standin;
    const SoftMaxRows rows(shape, type_size);
    if (has_registers()) return rows.bytes((front ? 1 : 2) * round_up(rows.m, floats_per_repeat));
    return rows.bytes(rows.grad_row(front));
}

inline void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t type_size, uint32_t space,
                                  standin::SoftMaxTilingResult result, bool front = false) {
    const standin::SoftMaxRows rows(shape, type_size);
    rows.tile(space, rows.grad_row(front), result);
}

inline uint32_t GetSoftMaxFlashMaxTmpSize(const ge::Shape& shape, uint32_t type_size, bool update,
                                          bool reuse) {
    if (!update) return GetSoftMaxMaxTmpSize(shape, type_size, reuse);
    const standin::SoftMaxRows rows(shape, type_size);
    return rows.bytes(rows.m * rows.flash_row(!standin::has_registers()));
}

inline uint32_t GetSoftMaxFlashMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool update,
                                          bool reuse) {
    if (!update) return GetSoftMaxMinTmpSize(shape, type_size, reuse);
    const standin::SoftMaxRows rows(shape, type_size);
    if (standin::has_registers()) return rows.bytes(rows.m * (rows.block + rows.k));
    return rows.bytes(rows.flash_row(update));
}

inline void SoftMaxFlashTilingFunc(const ge::Shape& shape, uint32_t type_size, uint32_t space,
                                   standin::SoftMaxTilingResult result, bool update = false) {
    const standin::SoftMaxRows rows(shape, type_size);
    rows.tile(space, rows.flash_row(update), result);
}

inline uint32_t GetSoftMaxFlashV2MaxTmpSize(const ge::Shape& shape, uint32_t type_size,
                                            uint32_t sum_size, bool update, bool basic = false,
                                            bool = false) {
    const standin::SoftMaxRows rows(shape, type_size, sum_size);
    basic = basic && rows.in_basic_blocks();
    if (!standin::has_registers()) {
        const uint32_t count = basic ? rows.within_repeats(rows.m) : rows.m;
        return rows.bytes(count * rows.flash_v2_row(basic));
    }
    if (!update) return rows.bytes(rows.at_once(rows.plain_row()));
    if (rows.m <= 2) return rows.bytes(rows.flash_v2_update_at_once());
    return rows.bytes(rows.m * rows.flash_v2_row(basic, false));
}

inline uint32_t GetSoftMaxFlashV2MinTmpSize(const ge::Shape& shape, uint32_t type_size,
                                            uint32_t sum_size, bool update, bool basic = false,
                                            bool broadcasts = false) {
    using namespace standin;
    const SoftMaxRows rows(shape, type_size, sum_size);
    if (!rows.valid) return 0;
    if (has_registers()) {
        if (update) return rows.bytes(rows.flash_v2_update_at_once());
        return rows.bytes(rows.at_once(rows.block + rows.k, basic ? 4 : floats_per_block));
    }
    basic = basic && rows.k % floats_per_repeat == 0;
    const uint32_t count = broadcasts ? std::min(block_bytes / type_size, rows.m) : basic ? 8 : 1;
    return rows.bytes(count * rows.flash_v2_row(basic));
}

inline void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t type_size, uint32_t sum_size,
                                     uint32_t space, standin::SoftMaxTilingResult result, bool,
                                     bool basic = false, bool broadcasts = false) {
    const standin::SoftMaxRows rows(shape, type_size, sum_size);
    if (!rows.valid) return;
    basic = basic && rows.in_basic_blocks();
    uint32_t count = rows.fitting(space, rows.flash_v2_row(basic));
    if (basic) count = rows.dividing(count);
    rows.split(rows.aligned(count, broadcasts && rows.half ? 16 : 8), result);
}

inline void GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape& shape, uint32_t type_size,
                                           uint32_t sum_size, uint32_t& max, uint32_t& min,
                                           bool update, bool = false) {
    using namespace standin;
    const SoftMaxRows rows(shape, type_size, sum_size);
    if (!rows.half) return;
    if (has_registers()) {
        max = min = rows.bytes(rows.m * (floats_per_repeat + rows.k + (update ? rows.block : 0)));
    } else {
        min = rows.bytes(rows.flash_v3_row());
        max = rows.m * min;
    }
}

inline void SoftMaxFlashV3TilingFunc(const ge::Shape& shape, uint32_t type_size, uint32_t sum_size,
                                     uint32_t space, standin::SoftMaxTilingResult result, bool,
                                     bool = false) {
    const standin::SoftMaxRows rows(shape, type_size, sum_size);
    if (rows.half) rows.split(rows.aligned(rows.fitting(space, rows.flash_v3_row())), result);
}

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& tiling, uint32_t type_size = 2) {
    using namespace standin;
    return type_size > 0 && tiling.tailM == 0 && tiling.srcK >= repeat_bytes / type_size &&
           tiling.srcK < 2048 && tiling.srcK % floats_per_repeat == 0;
}

inline bool IsBasicBlockInSoftMax(standin::data::SoftMaxTiling& data, uint32_t type_size = 2) {
    return IsBasicBlockInSoftMax(standin::SoftMaxTilingResult(data).get(), type_size);
}

}  // namespace AscendC
