// The temporary memory and the tiling of LayerNorm, and of its steps: Welford's and Normalize.
#pragma once

#include "tiling_data.h"
#include "vector_unit.h"

namespace standin {

constexpr uint32_t bytes_of_floats(uint32_t count) {
    return round_up(count * float_bytes, block_bytes);
}

constexpr uint32_t padded_row(uint32_t length, uint32_t type_size) {
    return round_up(length, block_bytes / type_size);
}

constexpr uint32_t layer_norm_temporaries(uint32_t type_size, bool reuse) {
    return reuse && type_size == float_bytes ? 2 : 3;
}

// Shares the space, after `reserved` floats, among temporaries of whole rows. False if none fits.
template <class Tiling>
bool tile_in_rounds(Tiling& tiling, uint32_t rows, uint32_t row, uint32_t temporaries,
                    uint32_t reserved, uint32_t space) {
    tiling.tmpBufSize = space / float_bytes;
    tiling.inputXSize = rows * row;
    const uint32_t share = (tiling.tmpBufSize - reserved) / temporaries;
    const uint32_t round = std::min(round_down(share, row), tiling.inputXSize);
    if (round == 0) return false;
    tiling.meanVarSize = rows;
    tiling.numberOfTmpBuf = temporaries;
    tiling.varianceTmpTensorSize = round_up(rows, floats_per_block);
    tiling.oneTmpSize = tiling.inputRoundSize = round;
    tiling.firstTmpStartPos = reserved;
    tiling.secondTmpStartPos = reserved + round;
    tiling.loopRound = tiling.inputXSize / round;
    tiling.inputTailSize = tiling.inputXSize % round;
    tiling.inputTailPos = tiling.inputXSize - tiling.inputTailSize;
    tiling.meanVarRoundSize = round / row;
    tiling.meanVarTailSize = tiling.inputTailSize / row;
    tiling.meanVarTailPos = rows - tiling.meanVarTailSize;
    return true;
}

// The 950 sums a row by folding it in halves, from the greatest power of two in it.
inline void tile_in_folds(AscendC::tiling::LayerNormSeparateTiling& tiling, uint32_t row) {
    const uint32_t head = std::max(power_of_two_in(row), floats_per_repeat);
    const float whole = head < row ? 2 * head : head;
    tiling.rLength = row;
    tiling.rHeadLength = head;
    tiling.oneTmpSize = __builtin_ctz(head);
    tiling.k2Rec = 1 / whole;
    tiling.k2RRec = whole / row;
}

}  // namespace standin

namespace AscendC {

inline void GetWelfordUpdateMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, uint32_t,
                                          bool reuse, bool, uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (has_registers()) {
        max = min = 0;
    } else if (shape.GetDimNum() == 2) {
        min = (type_size == half_bytes ? 3 : reuse ? 1 : 2) * repeat_bytes;
        max = ceil_div(elements(shape), floats_per_repeat) * min;
    }
}

inline void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t, bool, uint32_t& max,
                                            uint32_t& min) {
    using namespace standin;
    const uint32_t row = last_dim(shape);
    if (has_registers()) {
        max = min = (row + round_up(power_of_two_in(row) / floats_per_repeat, 128)) * float_bytes;
    } else if (shape.GetDimNum() == 1 && row > 0 && row % floats_per_block == 0) {
        min = 4 * repeat_bytes;
        max = 2 * (repeat_bytes + std::max(row * float_bytes, repeat_bytes));
    }
}

inline void GetNormalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t gamma_size,
                                      uint32_t type_size, bool, bool computes_rstd,
                                      bool only_output, uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (!computes_rstd || only_output || gamma_size == 0 || type_size == 0) return;
    if (has_registers()) {
        max = min = 0;
        return;
    }
    const uint32_t rows = dim(shape, 0), row = padded_row(dim(shape, 1), type_size);
    const uint32_t least_rows = gamma_size == float_bytes ? 2 : 4;
    max = 2 * (bytes_of_floats(row) + bytes_of_floats(round_up(rows, 8) * row));
    min = std::max(bytes_of_floats(rows), least_rows * bytes_of_floats(row));
}

// The form that gives the variance. The shape is [B, S, padded H, H].
inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                      uint32_t& max, uint32_t& min) {
    using namespace standin;
    const uint32_t rows = dim(shape, 0) * dim(shape, 1), row = dim(shape, 2);
    const uint32_t count = layer_norm_temporaries(type_size, reuse);
    max = count * bytes_of_floats(rows * row) + 2 * bytes_of_floats(rows);
    min = count * bytes_of_floats(row) + 2 * bytes_of_floats(rows);
}

inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t space, uint32_t type_size,
                                     bool reuse, standin::LayerNormTilingResult result) {
    using namespace standin;
    const uint32_t rows = dim(shape, 0) * dim(shape, 1), row = dim(shape, 2);
    const uint32_t means = round_up(rows, floats_per_block);
    const uint32_t reserved = type_size == float_bytes ? 0 : 2 * means;
    const uint32_t count = layer_norm_temporaries(type_size, reuse);
    auto tiling = result.get();
    if (row == 0 || !tile_in_rounds(tiling, rows, row, count, reserved, space)) return;
    tiling.bLength = dim(shape, 0);
    tiling.sLength = dim(shape, 1);
    tiling.hLength = row;
    tiling.originalHLength = dim(shape, 3);
    tiling.meanTmpTensorPos = 0;
    tiling.meanTmpTensorSize = tiling.varianceTmpTensorPos = means;
    tiling.thirdTmpStartPos = tiling.secondTmpStartPos + tiling.oneTmpSize;
    tiling.bshCurLength = tiling.inputRoundSize;
    tiling.bsCurLength = tiling.meanVarRoundSize;
    tiling.lastDimValueBack = 1.0F / tiling.originalHLength;
    result.set(tiling);
}

inline void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t space, uint32_t type_size,
                                      bool reuse, standin::LayerNormTilingResult result) {
    GetLayerNormNDTilingInfo(shape, space, type_size, reuse, result);
}

// The form that gives the reciprocal of the standard deviation. The shape is [A, R].
inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                      bool computes_rstd, bool only_output, uint32_t& max,
                                      uint32_t& min) {
    using namespace standin;
    if (type_size == 0 || only_output) return;
    const uint32_t rows = dim(shape, 0);
    if (has_registers()) {
        const uint32_t sums = round_up(ceil_div(last_dim(shape), floats_per_repeat), 128);
        max = min = (sums + (computes_rstd ? 1 : 2) * rows) * float_bytes;
        return;
    }
    // The real one then reads sizes that Normalize never set.
    if (!computes_rstd) unsupported("GetLayerNormMaxMinTmpSize without isComputeRstd");
    uint32_t most = 0, least = 0;
    GetNormalizeMaxMinTmpSize(shape, type_size, type_size, reuse, true, false, most, least);
    max = most + bytes_of_floats(rows);
    min = least + bytes_of_floats(rows);
}

inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t space, uint32_t type_size,
                                     bool, bool, standin::LayerNormSeparateTilingResult result) {
    using namespace standin;
    if (type_size == 0) return;
    auto tiling = result.get();
    if (has_registers()) {
        tile_in_folds(tiling, last_dim(shape));
    } else {
        const uint32_t rows = dim(shape, 0), row = padded_row(dim(shape, 1), type_size);
        if (!tile_in_rounds(tiling, rows, row, 2, round_up(rows, floats_per_block), space)) return;
        tiling.aLength = rows;
        tiling.rLength = dim(shape, 1);
        tiling.varianceTmpTensorPos = 0;
        tiling.arCurLength = tiling.inputRoundSize;
        tiling.aCurLength = tiling.meanVarRoundSize;
        tiling.rValueBack = 1.0F / tiling.rLength;
    }
    result.set(tiling);
}

}  // namespace AscendC
