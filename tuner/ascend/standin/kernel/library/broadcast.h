// Broadcast, which stretches a tensor's dimensions of size 1 within the UB.
#pragma once

#include "../tensors.h"

namespace standin {

void count_broadcast(const Local& dst, const Local& src, const uint32_t* dst_shape,
                     const uint32_t* src_shape, int rank);

}  // namespace standin

namespace AscendC {

// With or without scratch space.
#define STANDIN_BROADCAST(Name)                                                               \
    template <class T, int32_t rank, int32_t axis, bool reusesSource = false>                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, \
              const uint32_t* srcShape, const LocalTensor<uint8_t>& = {}) {                   \
        standin::count_broadcast(dst, src, dstShape, srcShape, rank);                         \
    }
STANDIN_BROADCAST(Broadcast)
STANDIN_BROADCAST(BroadCast)
#undef STANDIN_BROADCAST

// The 950's form, for any number of dimensions.

struct BroadcastTiling {
    uint32_t oriRank = 0;
};

template <class T, auto... constants>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool,
                            BroadcastTiling& tiling) {
    tiling.oriRank = rank;
}

template <class T, auto... constants>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, BroadcastTiling* tiling) {
    standin::count_broadcast(dst, src, dstShape, srcShape, tiling->oriRank);
}

}  // namespace AscendC
