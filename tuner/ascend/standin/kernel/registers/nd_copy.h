// Copies of more than two dimensions: NDDMA, and the loop mode of the ordinary copies.
#pragma once

#include "../tensors.h"

namespace standin {

// One dimension of an NDDMA copy, in elements.
struct Dimension {
    int64_t size, global_stride, local_stride;
    int64_t padding;  // on both sides together, in the UB
};

void copy_dimensions(const Local& to, const Global& from, const Dimension* dimensions, int rank);

}  // namespace standin

namespace AscendC {

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;

    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;  // if set, those of every dimension
    bool ascOptimize = false;

    // What DataCopy takes, for the same reason as with a CastTrait.
    constexpr operator uint32_t() const { return uint32_t{loopLpSize} << 16 | loopRpSize; }
};

template <uint8_t rank>
struct NdDmaLoopInfo {
    uint64_t loopSrcStride[rank] = {};
    uint32_t loopDstStride[rank] = {}, loopSize[rank] = {};
    uint8_t loopLpSize[rank] = {}, loopRpSize[rank] = {};
};

template <class T, uint8_t rank>
struct NdDmaParams {
    NdDmaLoopInfo<rank> loopInfo;
    T constantValue;
};

inline constexpr NdDmaConfig kDefaultNdDmaConfig{}, kDefaultMultiCopyConfig{};

// The older names.
using MultiCopyConfig = NdDmaConfig;
template <uint8_t rank>
using MultiCopyLoopInfo = NdDmaLoopInfo<rank>;
template <class T, uint8_t rank>
using MultiCopyParams = NdDmaParams<T, rank>;

template <class T, uint8_t rank, uint32_t config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
              const NdDmaParams<T, rank>& params) {
    constexpr uint16_t all_left = config >> 16, all_right = config & 0xFFFF;
    const NdDmaLoopInfo<rank>& loops = params.loopInfo;
    standin::Dimension dimensions[rank];
    for (int n = 0; n < rank; ++n) {
        const int left = all_left == NdDmaConfig::unsetPad ? loops.loopLpSize[n] : all_left;
        const int right = all_right == NdDmaConfig::unsetPad ? loops.loopRpSize[n] : all_right;
        dimensions[n] = {loops.loopSize[n], static_cast<int64_t>(loops.loopSrcStride[n]),
                         loops.loopDstStride[n], left + right};
    }
    standin::copy_dimensions(dst, src, dimensions, rank);
}

inline void NdDmaDci() {}

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

// Strides are in bytes, from the start of one pass to the start of the next.
struct LoopModeParams {
    uint32_t loop1Size = 0, loop2Size = 0;
    uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

void SetLoopModePara(const LoopModeParams& params, DataCopyMVType direction);
void ResetLoopModePara(DataCopyMVType direction);

}  // namespace AscendC
