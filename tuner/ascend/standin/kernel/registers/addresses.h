// Where in the UB a load or a store of a register goes, and the checks of that.
#pragma once

#include "types.h"

namespace standin {

// Only where a load starts is checked: it takes a whole register, however little of it is wanted.
void load_register(const void* address, int alignment);
void store_register(const void* address, int64_t bytes, int alignment);

template <class T>
const void* offset_by(T* address, AscendC::Reg::AddrReg offset) {
    return (const uint8_t*)address + offset.bytes;
}

// The address of a call with a stride, which either follows the access or comes before it.
template <auto... options, class T>
const void* step(T*& address, int64_t bytes) {
    using AscendC::Reg::PostLiteral;
    constexpr PostLiteral mode = option(PostLiteral::POST_MODE_UPDATE, options...);
    const uint8_t* const start = (const uint8_t*)address;
    if constexpr (mode == PostLiteral::POST_MODE_NORMAL) return start + bytes;
    address = (T*)(start + bytes);
    return start;
}

}  // namespace standin

namespace AscendC::Reg {

// An index and a stride, in elements, for each of up to four nested loops.
template <class T>
AddrReg CreateAddrReg(uint16_t i, uint32_t i_stride, uint16_t j = 0, uint32_t j_stride = 0,
                      uint16_t k = 0, uint32_t k_stride = 0, uint16_t l = 0,
                      uint32_t l_stride = 0) {
    return {(i * i_stride + j * j_stride + k * k_stride + l * l_stride) * uint32_t{sizeof(T)}};
}

template <MemType before, MemType after>
void LocalMemBar() {}

}  // namespace AscendC::Reg

// Makes `Old` another name of every form of `New`.
#define STANDIN_OLDER_NAME(Old, New)                                                        \
    template <class T = DefaultType, auto... options, class... Arguments>                   \
    auto Old(Arguments&&... arguments) -> decltype(Reg::New<T, options...>(arguments...)) { \
        Reg::New<T, options...>(arguments...);                                              \
    }
