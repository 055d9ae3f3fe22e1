// The temporary memory and the tiling of TopK.
#pragma once

#include "sort.h"
#include "tiling_data.h"

namespace AscendC {

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };

struct TopKConfig {
    TopKAlgo algo = TopKAlgo::MERGE_SORT;
    TopKOrder order = TopKOrder::UNSET;
    bool sorted = true;
};

}  // namespace AscendC

namespace standin {

inline constexpr uint32_t index_bytes = 4;
inline constexpr uint32_t top_k_mask_bytes = 64;

// A mask of up to `most` set bits, `stride` apart.
constexpr uint32_t spaced_bits(int32_t count, int32_t most, int32_t stride) {
    uint32_t mask = 0;
    for (int32_t i = 0; i < count && i < most; ++i) mask |= 1U << (i * stride);
    return mask;
}

// The k best of each row. Offsets and sizes in the tiling count elements of the input's type.
struct TopK {
    using Tiling = AscendC::tiling::TopkTiling;

    uint32_t sorted(uint32_t length) const { return length * (sorted_bytes / type_size); }
    uint32_t indices(uint32_t length) const { return length * index_bytes / type_size; }

    void align_k(Tiling& tiling) const {
        tiling.kAlignFourBytes = round_up(k, 8);
        tiling.kAlignTwoBytes = round_up(k, 16);
        tiling.maskOffset = rows * round_up(k, block_bytes / type_size);
    }

    void merge_queues(Tiling& tiling, uint32_t element) const {
        tiling.mrgSortRepeat = row / 4;
        tiling.mrgSortSrc1offset = element;
        tiling.mrgSortSrc2offset = 2 * element;
        tiling.mrgSortSrc3offset = 3 * element;
        tiling.copyUbToUbBlockCount = row * element * type_size / block_bytes;
    }

    void tile_long_rows(Tiling& tiling, bool registers) const {
        align_k(tiling);
        tiling.allDataSize = rows * row;
        tiling.innerDataSize = sorted(row);
        tiling.sortRepeat = row / 32;
        tiling.maskVreducev2FourBytes = 2 * k;
        tiling.maskVreducev2TwoBytes = 4 * k;
        tiling.tmpLocalSize = 2 * sorted(row);
        if (!has_index) {
            tiling.srcIndexOffset = tiling.tmpLocalSize;
            tiling.tmpLocalSize += indices(row);
        }
        if (registers) return;
        merge_queues(tiling, sorted(1));
        tiling.mrgSortTwoQueueSrc1Offset = sorted(1);
        tiling.mrgFourQueueTailPara1 = 2 * row;
        tiling.mrgFourQueueTailPara2 = float_bytes / type_size;
    }

    void tile_short_rows(Tiling& tiling, bool registers) const {
        tiling.allDataSize = rows * row;
        tiling.innerDataSize = tiling.tmpLocalSize = sorted(rows * row);
        tiling.maskOffset = rows * k;
        if (!registers) {
            tiling.kAlignFourBytes = round_up(k, 8);
            tiling.topkMrgSrc1MaskSizeOffset = tiling.innerDataSize + (largest ? 0 : rows * row);
            tiling.tmpLocalSize = tiling.topkMrgSrc1MaskSizeOffset + top_k_mask_bytes / type_size;
            if (!has_index) tiling.topkNSmallSrcIndexOffset = tiling.tmpLocalSize;
            mask_pairs(tiling);
        }
        if (!has_index) tiling.tmpLocalSize += indices(rows * row);
    }

    // These pick the values and the indices out of the first k sorted pairs.
    void mask_pairs(Tiling& tiling) const {
        tiling.vreduceIdxMask0 = spaced_bits(k, 16, 2) << 1;
        if (k > 16) tiling.vreduceIdxMask1 = spaced_bits(k - 16, 16, 2) << 1;
        if (type_size == float_bytes) {
            tiling.vreduceValMask0 = spaced_bits(k, 16, 2);
            if (k > 16) tiling.vreduceValMask1 = spaced_bits(k - 16, 16, 2);
            return;
        }
        uint16_t* const masks[] = {
            &tiling.vreducehalfValMask0, &tiling.vreducehalfValMask1, &tiling.vreducehalfValMask2,
            &tiling.vreducehalfValMask3, &tiling.vreducehalfValMask4, &tiling.vreducehalfValMask5,
            &tiling.vreducehalfValMask6, &tiling.vreducehalfValMask7,
        };
        for (int32_t i = 0; i < 8; ++i) *masks[i] = spaced_bits(k - 4 * i, 4, 4);
    }

    void tile_long_proposals(Tiling& tiling) const {
        align_k(tiling);
        merge_queues(tiling, proposal_values);
        tiling.innerDataSize = row * proposal_values;
        tiling.srcIndexOffset = 2 * tiling.innerDataSize;
        tiling.tmpLocalSize = tiling.srcIndexOffset + indices(row);
        tiling.sortRepeat = row / 16;
    }

    void tile_short_proposals(Tiling& tiling) const {
        const uint32_t all = rows * row, values = all * proposal_values;
        const bool half = type_size == half_bytes;
        tiling.allDataSize = all;
        tiling.innerDataSize = values;
        tiling.tmpLocalSize = 2 * values;
        tiling.topkNSmallSrcIndexOffset = values + all;
        tiling.srcIndexOffset = values + (half ? 2 : 1) * all;
        tiling.maskOffset = rows * k;
        tiling.sortRepeat = all / 16;
        tiling.copyUbToUbBlockCount = values * type_size / block_bytes;
        tiling.mrgSortTwoQueueSrc1Offset = 16 * proposal_values;
        tiling.mrgSortSrc1offset = row * proposal_values;
        tiling.vreduceIdxMask0 = spaced_bits(k, 32, 1);
        tiling.vreduceValMask0 = spaced_bits(k, half ? 16 : 32, 1);
        if (half && k > 16) tiling.vreduceValMask1 = spaced_bits(k - 16, 16, 1);
    }

    int32_t row;
    int32_t rows;
    int32_t k;
    uint32_t type_size;
    bool has_index;
    bool largest;
};

}  // namespace standin

namespace AscendC {

inline bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC& platform, int32_t row,
                                 int32_t rows, bool, bool has_index, TopKMode mode, bool largest,
                                 uint32_t type_size, uint32_t& max, uint32_t& min) {
    using namespace standin;
    const bool is_long = mode == TopKMode::TOPK_NORMAL;
    const uint32_t new_index = has_index ? 0 : index_bytes;
    if (is_310p(platform)) {
        const uint32_t each = 2 * proposal_values * type_size;
        max = min = is_long ? row * (each + index_bytes) : rows * row * each;
    } else if (is_long) {
        max = min = row * (2 * sorted_bytes + new_index);
    } else if (has_registers(platform)) {
        max = min = rows * row * (sorted_bytes + new_index);
    } else {
        const uint32_t negated = largest ? 0 : float_bytes;
        max = min = rows * row * (sorted_bytes + new_index + negated) + top_k_mask_bytes;
    }
    return true;
}

// The 950's radix select.
inline bool GetTopKMaxMinTmpSize(int32_t row, int32_t rows, int32_t k, bool reuse, bool has_index,
                                 TopKMode mode, bool largest, ge::DataType type,
                                 const TopKConfig& config, uint32_t& max, uint32_t& min) {
    using namespace standin;
    const uint32_t size = number_bytes(type);
    if (!has_registers() || row % 32 != 0 || k < 1 || k > row || size == 0) return false;
    const bool is_unsigned = type == ge::DT_UINT8 || type == ge::DT_UINT16 ||
                             type == ge::DT_UINT32 || type == ge::DT_UINT64;
    uint32_t bytes = size * (size == 8 ? std::max(row, 256) : row);
    bytes += std::max(row * index_bytes, radix_bucket_bytes);
    if (!reuse && !(is_unsigned && largest)) bytes += row * size;
    if (!has_index) bytes += (mode == TopKMode::TOPK_NORMAL ? 1 : rows) * row * index_bytes;
    if (config.sorted) bytes += radix_sort_bytes(k, size, index_bytes, false, false);
    max = min = bytes;
    return true;
}

inline bool TopKTilingFunc(const platform_ascendc::PlatformAscendC& platform, int32_t row,
                           int32_t rows, int32_t k, uint32_t type_size, bool has_index,
                           TopKMode mode, bool largest, standin::TopkTilingResult result) {
    using namespace standin;
    const bool is_long = mode == TopKMode::TOPK_NORMAL;
    if (!is_half_or_float(type_size) || (!is_long && (k < 1 || k > 32))) {
        unsupported("TopKTilingFunc with a type or a k that TopK does not take");
    }
    const TopK top{row, rows, k, type_size, has_index, largest};
    auto tiling = result.get();
    if (is_310p(platform)) {
        is_long ? top.tile_long_proposals(tiling) : top.tile_short_proposals(tiling);
    } else if (is_long) {
        top.tile_long_rows(tiling, has_registers(platform));
    } else {
        top.tile_short_rows(tiling, has_registers(platform));
    }
    result.set(tiling);
    return true;
}

}  // namespace AscendC
