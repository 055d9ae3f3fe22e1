// The temporary memory of AscendQuant, AscendDequant and AscendAntiQuant.
#pragma once

#include "vector_unit.h"

namespace AscendC {

inline void GetAscendQuantTmpBufferFactorSize(uint32_t& count, uint32_t& extra) {
    extra = 0;
    count = 2;
}

inline void GetAscendQuantMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& max,
                                        uint32_t& min) {
    using namespace standin;
    max = round_up(std::max(elements(shape) * half_bytes, 2 * repeat_bytes), block_bytes);
    min = 2 * repeat_bytes;
}

inline void GetAscendDequantTmpBufferFactorSize(const ge::Shape& shape, uint32_t& count,
                                                uint32_t& extra) {
    using namespace standin;
    const size_t rank = shape.GetDimNum();
    if (rank != 1 && rank != 2) {
        count = extra = 0;
        return;
    }
    extra = floats_per_block + floats_per_repeat + (rank == 2 ? last_dim(shape) : 0);
    count = rank == 2 ? 1 : 2;
}

inline void GetAscendDequantMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& max,
                                          uint32_t& min) {
    using namespace standin;
    if (shape.GetDimNum() != 1 && shape.GetDimNum() != 2) return;
    const uint32_t scales = last_dim(shape) + floats_per_block + floats_per_repeat;
    max = (elements(shape) + scales) * float_bytes;
    min = (last_dim(shape) + scales) * float_bytes;
}

inline void GetAscendAntiQuantTmpBufferFactorSize(const ge::Shape& shape, const ge::Shape& scale,
                                                  bool transposed, ge::DataType from,
                                                  ge::DataType to, uint32_t& count,
                                                  uint32_t& extra) {
    using namespace standin;
    const uint32_t scales = volume(scale);
    count = extra = 0;
    if (from == ge::DT_FLOAT4_E2M1 || from == ge::DT_FLOAT4_E1M2) {
        if (transposed) extra = round_up(scales, 32) * half_bytes;
    } else if (to != ge::DT_FLOAT16 && scales == 1) {
        count = 1;
    } else if (to != ge::DT_FLOAT16) {
        extra = (transposed ? 80 * scales : 2 * scales + 64 * dim(shape, 0)) * float_bytes;
    }
}

inline void GetAscendAntiQuantMaxMinTmpSize(const ge::Shape& shape, const ge::Shape& scale,
                                            bool transposed, ge::DataType from, ge::DataType to,
                                            uint32_t& max, uint32_t& min) {
    using namespace standin;
    uint32_t count, extra;
    GetAscendAntiQuantTmpBufferFactorSize(shape, scale, transposed, from, to, count, extra);
    max = count * volume(shape) * float_bytes + extra;
    min = count * 4 * repeat_bytes + extra;
}

inline uint32_t GetAscendAntiQuantMaxTmpSize(const ge::Shape& shape, const ge::Shape& scale,
                                             bool transposed, ge::DataType from, ge::DataType to) {
    uint32_t max, min;
    GetAscendAntiQuantMaxMinTmpSize(shape, scale, transposed, from, to, max, min);
    return max;
}

inline uint32_t GetAscendAntiQuantMinTmpSize(const ge::Shape& shape, const ge::Shape& scale,
                                             bool transposed, ge::DataType from, ge::DataType to) {
    uint32_t max, min;
    GetAscendAntiQuantMaxMinTmpSize(shape, scale, transposed, from, to, max, min);
    return min;
}

}  // namespace AscendC
