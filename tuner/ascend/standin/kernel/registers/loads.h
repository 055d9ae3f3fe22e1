// Loads of registers from the UB. They overlap with arithmetic, so they are checked, not counted.
#pragma once

#include "addresses.h"
#include "arithmetic.h"

namespace AscendC::Reg {

enum class LoadDist {
    DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8 = 6, DIST_US_B16, DIST_DS_B8,
    DIST_DS_B16, DIST_BDINTLV, DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_UNPACK_B8, DIST_UNPACK_B16,
    DIST_BLK, DIST_E2B_B16, DIST_E2B_B32, DIST_UNPACK_B32, DIST_DINTLV_B32, DIST_UNPACK4_B8,
    DIST_SPLT4CHN_B8, DIST_SPLT2CHN_B8, DIST_SPLT2CHN_B16,
};

}  // namespace AscendC::Reg

namespace standin {

constexpr int alignment_of(AscendC::Reg::LoadDist distribution) {
    using AscendC::Reg::LoadDist;
    switch (distribution) {
        case LoadDist::DIST_BRC_B8: return 1;
        case LoadDist::DIST_BRC_B16: return 2;
        case LoadDist::DIST_BRC_B32: return 4;
        case LoadDist::DIST_E2B_B16: return 16;
        default: return BLOCK_BYTES;
    }
}

template <auto... options>
constexpr int load_alignment = alignment_of(option(AscendC::Reg::LoadDist::DIST_NORM, options...));

// A mask takes a block in the UB, or half of one if each bit there stands for two.
template <auto... options>
constexpr int mask_bytes =
    option(AscendC::Reg::MaskDist::DIST_NORM, options...) == AscendC::Reg::MaskDist::DIST_PACK
        ? BLOCK_BYTES / 2
        : BLOCK_BYTES;

}  // namespace standin

namespace AscendC::Reg {

// Into one register.

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void LoadAlign(U&, P* address, AddrReg offset = {}) {
    standin::load_register(standin::offset_by(address, offset),
                           standin::load_alignment<options...>);
}

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void LoadAlign(U&, P*& address, int32_t stride) {
    standin::load_register(standin::step<options...>(address, stride * int64_t{sizeof(P)}),
                           standin::load_alignment<options...>);
}

// Into two, which take the elements in turn.

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void LoadAlign(U& even, U&, P* address, AddrReg offset = {}) {
    LoadAlign<T, options...>(even, address, offset);
}

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void LoadAlign(U& even, U&, P*& address, int32_t stride) {
    LoadAlign<T, options...>(even, address, stride);
}

// Of blocks that lie apart. Strides are in blocks.

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void LoadAlign(U&, P* address, uint32_t, MaskReg) {
    standin::load_register(address, standin::BLOCK_BYTES);
}

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void LoadAlign(U&, P*& address, uint32_t, uint32_t stride, MaskReg) {
    standin::load_register(standin::step<options...>(address, stride * standin::BLOCK_BYTES),
                           standin::BLOCK_BYTES);
}

// Of a mask.

template <class T = DefaultType, auto... options, class P>
void LoadAlign(MaskReg& mask, P* address, AddrReg offset = {}) {
    mask = {};
    standin::load_register(standin::offset_by(address, offset), standin::mask_bytes<options...>);
}

template <class T = DefaultType, auto... options, class P>
void LoadAlign(MaskReg& mask, P*& address, int32_t bytes) {
    LoadAlign<T, options...>(mask, standin::step<options...>(address, bytes));
}

// From any element.

template <class T = DefaultType, class P>
void LoadUnAlignPre(UnalignReg&, P*, AddrReg = {}) {}

template <class T = DefaultType, class U, class P, int = U::REG_NUM>
void Load(U&, P* address) { standin::load_register(address, 1); }

template <class T = DefaultType, class U, class P, int = U::REG_NUM>
void LoadUnAlign(U& dst, UnalignReg&, P* address) { Load(dst, address); }

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void LoadUnAlign(U& dst, UnalignReg&, P*& address, uint32_t stride) {
    Load(dst, standin::step<options...>(address, int32_t(stride) * int64_t{sizeof(P)}));
}

template <class T = DefaultType, class U, class P, int = U::REG_NUM>
void LoadUnAlign(U& dst, UnalignReg&, P* address, AddrReg offset, uint32_t) {
    Load(dst, standin::offset_by(address, offset));
}

// By indices, which are data. So only the base is checked, and this counts as an instruction.
#define STANDIN_GATHER(Name)                                                                \
    template <class T = DefaultType, class S = DefaultType, class I = DefaultType, class U, \
              class V, class P, int = U::REG_NUM>                                           \
    void Name(U& dst, P* base, const V&, MaskReg) {                                         \
        Load(dst, base);                                                                    \
        STANDIN_COUNT(light, U);                                                            \
    }
STANDIN_GATHER(Gather)
STANDIN_GATHER(GatherB)
STANDIN_GATHER(DataCopyGather)
STANDIN_GATHER(DataCopyGatherB)
#undef STANDIN_GATHER

STANDIN_OLDER_NAME(DataCopy, LoadAlign)
STANDIN_OLDER_NAME(DataCopyUnAlignPre, LoadUnAlignPre)
STANDIN_OLDER_NAME(DataCopyUnAlign, LoadUnAlign)

}  // namespace AscendC::Reg
