// The control register, and the one that counts the bytes which Squeeze has kept.
#pragma once

#include "../data.h"
#include "arithmetic.h"

namespace standin {

// What has gone through Squeeze since ClearSpr. How much of it was kept depends on data.
inline struct Squeezed {
    int64_t elements, element_bytes;
} squeezed;

}  // namespace standin

namespace AscendC {

// Its bits choose how results round and overflow, which changes no work.
template <int8_t first, int8_t last>
int64_t GetCtrlSpr() { return 0; }
template <int8_t first, int8_t last>
void SetCtrlSpr(int64_t) {}
template <int8_t first, int8_t last>
void ResetCtrlSpr() {}

enum class SpecialPurposeReg { AR = 74 };

template <SpecialPurposeReg>
void ClearSpr() { standin::squeezed = {}; }

template <SpecialPurposeReg>
int64_t GetSpr() {
    return standin::made_up_count(standin::squeezed.elements) * standin::squeezed.element_bytes;
}

namespace Reg {

using AscendC::ClearSpr;
using AscendC::GetSpr;

template <class T = DefaultType, GatherMaskMode mode = GatherMaskMode::NO_STORE_REG, class U,
          int = U::REG_NUM>
void Squeeze(U&, const U&, MaskReg) {
    STANDIN_COUNT(light, U);
    if constexpr (mode == GatherMaskMode::STORE_REG) {
        standin::squeezed.element_bytes = sizeof(typename U::ActualT);
        standin::squeezed.elements += VECTOR_REG_WIDTH / sizeof(typename U::ActualT);
    }
}

template <class T = DefaultType, GatherMaskMode mode = GatherMaskMode::NO_STORE_REG, class U,
          int = U::REG_NUM>
void GatherMask(U& dst, const U& src, MaskReg mask) { Squeeze<T, mode>(dst, src, mask); }

}  // namespace Reg
}  // namespace AscendC
