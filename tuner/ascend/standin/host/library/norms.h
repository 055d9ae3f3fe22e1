// The temporary memory and the tiling of RmsNorm. The other norms are only declared.
#pragma once

#include "tiling_data.h"
#include "vector_unit.h"

namespace standin {

// The shape is [B, S, H].
inline bool in_rms_basic_blocks(const ge::Shape& shape) {
    const uint32_t rows = dim(shape, 0) * dim(shape, 1), row = dim(shape, 2);
    return rows % 8 == 0 && row % floats_per_repeat == 0 && row < 2048;
}

inline bool pads_rows(const ge::Shape& padded, const ge::Shape& shape, uint32_t type_size) {
    return padded.GetDimNum() == 3 && shape.GetDimNum() == 3 && dim(padded, 0) == dim(shape, 0) &&
           dim(padded, 1) == dim(shape, 1) && dim(padded, 2) >= dim(shape, 2) &&
           dim(shape, 2) > 0 && dim(padded, 2) * type_size % block_bytes == 0;
}

}  // namespace standin

namespace AscendC {

inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, uint32_t& max,
                                    uint32_t& min, bool basic = false) {
    using namespace standin;
    if (basic && !in_rms_basic_blocks(shape)) return false;
    const uint32_t rows = dim(shape, 0) * dim(shape, 1);
    const uint32_t row = (type_size == half_bytes ? 2 : 1) * dim(shape, 2);
    max = (rows * row + round_up(rows, block_bytes / type_size)) * float_bytes;
    min = (row + floats_per_block) * float_bytes;
    return true;
}

inline bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t space,
                                 uint32_t type_size, standin::RmsNormTilingResult result,
                                 bool basic = false) {
    using namespace standin;
    uint32_t max, min;
    if (!pads_rows(shape, original, type_size) ||
        !GetRmsNormMaxMinTmpSize(shape, type_size, max, min, basic) || space < min) {
        return false;
    }
    const uint32_t rows = dim(shape, 0) * dim(shape, 1), row = dim(shape, 2);
    const uint32_t row_floats = (type_size == float_bytes ? 1 : 2) * row;
    uint32_t round = 1;
    while ((round + 1) * row_floats + round_up(round + 1, 8) <= space / float_bytes) ++round;
    round = std::min(round, rows);
    if (!basic) {
        round = std::min(round, 255U);
    } else if (round > 8) {
        round = round_down(round, 8);
    }
    tiling::RmsNormTiling tiling;
    tiling.bLength = dim(shape, 0);
    tiling.sLength = dim(shape, 1);
    tiling.hLength = row;
    tiling.originalHLength = dim(original, 2);
    tiling.reciprocalOfHLength = 1.0 / static_cast<float>(tiling.originalHLength);
    tiling.mainBshLength = round * row;
    tiling.mainBsLength = round;
    tiling.mainBsLengthAlign = round_up(round, floats_per_block);
    tiling.loopRound = rows / round;
    tiling.tailBsLength = rows % round;
    tiling.tailBshLength = tiling.tailBsLength * row;
    tiling.inputTailPos = rows * row - tiling.tailBshLength;
    result.set(tiling);
    return true;
}

bool GetBatchNormMaxMinTmpSize(const ge::Shape&, const ge::Shape&, uint32_t, bool, uint32_t&,
                               uint32_t&, bool = false);
bool GetBatchNormNDTilingInfo(const ge::Shape&, const ge::Shape&, uint32_t, uint32_t, bool,
                              standin::BatchNormTilingResult, bool = false);
bool GetDeepNormMaxMinTmpSize(const ge::Shape&, uint32_t, bool, bool, uint32_t&, uint32_t&);
bool GetDeepNormTilingInfo(const ge::Shape&, const ge::Shape&, uint32_t, uint32_t, bool, bool,
                           standin::DeepNormTilingResult);
void GetGroupNormMaxMinTmpSize(const ge::Shape&, uint32_t, bool, uint32_t, uint32_t&, uint32_t&);
void GetGroupNormNDTilingInfo(const ge::Shape&, uint32_t, uint32_t, bool, uint32_t,
                              standin::GroupNormTilingResult);
void GetLayerNormGradMaxMinTmpSize(const ge::Shape&, uint32_t, bool, uint32_t&, uint32_t&);
void GetLayerNormGradNDTilingInfo(const ge::Shape&, uint32_t, uint32_t, bool,
                                  standin::LayerNormGradTilingResult);
void GetLayerNormGradBetaMaxMinTmpSize(const ge::Shape&, uint32_t, bool, uint32_t&, uint32_t&);
void GetLayerNormGradBetaNDTilingInfo(const ge::Shape&, uint32_t, uint32_t, bool,
                                      standin::LayerNormGradBetaTilingResult);

}  // namespace AscendC
