// SoftMax, along the rows of a matrix in the UB.
#pragma once

#include "../tensors.h"
#include "tilings.h"

namespace AscendC {

// The rows and columns that the matrix takes up, and those that hold values.
struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

}  // namespace AscendC

namespace standin {

void count_softmax(const Local& dst, const Local& src, const SoftMaxTiling& tiling,
                   const AscendC::SoftMaxShapeInfo& shape);

}  // namespace standin

namespace AscendC {

// With or without scratch space, and with or without the rows' sums and maxima.
#define STANDIN_SOFTMAX(...)                                                          \
    template <class T, bool reusesSource = false, bool isBasicBlock = false>          \
    void SoftMax(const LocalTensor<T>& dst, __VA_ARGS__, const SoftMaxTiling& tiling, \
                 const SoftMaxShapeInfo& shape = {}) {                                \
        standin::count_softmax(dst, src, tiling, shape);                              \
    }
STANDIN_SOFTMAX(const LocalTensor<T>& src)
STANDIN_SOFTMAX(const LocalTensor<T>& src, const LocalTensor<uint8_t>&)
STANDIN_SOFTMAX(const standin::Local&, const standin::Local&, const LocalTensor<T>& src)
STANDIN_SOFTMAX(const standin::Local&, const standin::Local&, const LocalTensor<T>& src,
                const LocalTensor<uint8_t>&)
#undef STANDIN_SOFTMAX

}  // namespace AscendC
