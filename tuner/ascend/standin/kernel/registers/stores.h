// Stores of registers to the UB. Like loads, they are checked and not counted.
#pragma once

#include "loads.h"

namespace AscendC::Reg {

enum class StoreDist {
    DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16,
    DIST_FIRST_ELEMENT_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_INTLV_B8, DIST_INTLV_B16,
    DIST_PACK_B64, DIST_INTLV_B32, DIST_PACK4_B32, DIST_MRG4CHN_B8, DIST_MRG2CHN_B8,
    DIST_MRG2CHN_B16, DIST_NORM,
};

}  // namespace AscendC::Reg

namespace standin {

// Checks a store of `registers` registers under one mask.
void store_distributed(const void* address, AscendC::Reg::StoreDist distribution, int registers,
                       AscendC::Reg::MaskReg mask);

// Checks a store of each block that the mask reaches, `stride` blocks after the last.
void store_blocks(const void* address, uint32_t stride, AscendC::Reg::MaskReg mask);

template <auto... options>
constexpr auto store_distribution = option(AscendC::Reg::StoreDist::DIST_NORM, options...);

}  // namespace standin

namespace AscendC::Reg {

// From one register.

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void StoreAlign(P* address, const U&, MaskReg mask) {
    standin::store_distributed(address, standin::store_distribution<options...>, U::REG_NUM, mask);
}

template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void StoreAlign(P* address, const U& src, AddrReg offset, MaskReg mask) {
    StoreAlign<T, options...>(standin::offset_by(address, offset), src, mask);
}

template <class T = DefaultType, PostLiteral mode, auto... options, class U, class P,
          int = U::REG_NUM>
void StoreAlign(P*& address, const U& src, int32_t stride, MaskReg mask) {
    const void* start = standin::step<mode>(address, stride * int64_t{sizeof(P)});
    StoreAlign<T, options...>(start, src, mask);
}

// From two, which give the elements in turn.

template <class T = DefaultType, StoreDist distribution, class U, class P, int = U::REG_NUM>
void StoreAlign(P* address, const U&, const U&, AddrReg offset, MaskReg mask) {
    standin::store_distributed(standin::offset_by(address, offset), distribution, 2, mask);
}

template <class T = DefaultType, StoreDist distribution, class U, class P, int = U::REG_NUM>
void StoreAlign(P* address, const U&, const U&, MaskReg mask) {
    standin::store_distributed(address, distribution, 2, mask);
}

// To blocks that lie apart. Strides are in blocks.

template <class T = DefaultType, DataCopyMode, class U, class P, int = U::REG_NUM>
void StoreAlign(P* address, const U&, uint32_t block_stride, MaskReg mask) {
    standin::store_blocks(address, block_stride, mask);
}

template <class T = DefaultType, DataCopyMode, PostLiteral mode, class U, class P,
          int = U::REG_NUM>
void StoreAlign(P*& address, const U&, uint32_t block_stride, uint32_t stride, MaskReg mask) {
    const void* start = standin::step<mode>(address, stride * standin::BLOCK_BYTES);
    standin::store_blocks(start, block_stride, mask);
}

// Of a mask.

template <class T = DefaultType, auto... options, class P>
void StoreAlign(P* address, MaskReg, AddrReg offset = {}) {
    constexpr int bytes = standin::mask_bytes<options...>;
    standin::store_register(standin::offset_by(address, offset), bytes, bytes);
}

template <class T = DefaultType, auto... options, class P>
void StoreAlign(P*& address, MaskReg mask, int32_t bytes) {
    StoreAlign<T, options...>(standin::step<options...>(address, bytes), mask);
}

// To any element.

template <class T = DefaultType, class U, class P, int = U::REG_NUM>
void Store(P* address, const U&, uint32_t count = U::REG_NUM * VECTOR_REG_WIDTH / sizeof(P)) {
    standin::store_register(address, count * sizeof(P), 1);
}

template <class T = DefaultType, PostLiteral mode = PostLiteral::POST_MODE_UPDATE, class U,
          class P, int = U::REG_NUM>
void StoreUnAlign(P*& address, const U& src, UnalignReg&, uint32_t count) {
    Store(address, src, count);
    if constexpr (mode == PostLiteral::POST_MODE_UPDATE) address += count;
}

// A bit for each element of a register.
template <class T = DefaultType, class P>
void StoreUnAlign(P*& address, MaskReg, UnalignReg&) {
    constexpr int bytes = VECTOR_REG_WIDTH / sizeof(P) / 8;
    standin::store_register(standin::step(address, bytes), bytes, 1);
}

// How much these store is in a special register or an address register, so it is not checked.
template <class T = DefaultType, auto... options, class U, class P, int = U::REG_NUM>
void StoreUnAlign(P*, const U&, UnalignReg&, AddrReg = {}) {}

// Writes out what the stores before it have held back.
template <class T = DefaultType, auto... options, class P>
void StoreUnAlignPost(P*, UnalignReg&, AddrReg = {}) {}

template <class T = DefaultType, auto... options, class P>
void StoreUnAlignPost(P*& address, UnalignReg&, int32_t stride) {
    standin::step<options...>(address, stride * int64_t{sizeof(P)});
}

// By indices, which are data.
template <class T = DefaultType, class I = DefaultType, class U, class V, class P,
          int = U::REG_NUM>
void Scatter(P*, const U&, const V&, MaskReg) { STANDIN_COUNT(light, U); }

template <class T = DefaultType, class I = DefaultType, class U, class V, class P>
void DataCopyScatter(P*, const U&, const V&, MaskReg) { STANDIN_COUNT(light, U); }

STANDIN_OLDER_NAME(DataCopy, StoreAlign)
STANDIN_OLDER_NAME(DataCopyUnAlign, StoreUnAlign)
STANDIN_OLDER_NAME(DataCopyUnAlignPost, StoreUnAlignPost)

}  // namespace AscendC::Reg
