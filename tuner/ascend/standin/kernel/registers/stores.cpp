// How far each kind of store reaches.
#include "stores.h"

namespace standin {

void store_distributed(const void* address, AscendC::Reg::StoreDist distribution, int registers,
                       AscendC::Reg::MaskReg mask) {
    using AscendC::Reg::StoreDist;
    const int64_t bytes = registers * mask.leading;
    switch (distribution) {
        case StoreDist::DIST_FIRST_ELEMENT_B8: return store_register(address, 1, 1);
        case StoreDist::DIST_FIRST_ELEMENT_B16: return store_register(address, 2, 2);
        case StoreDist::DIST_FIRST_ELEMENT_B32: return store_register(address, 4, 4);
        case StoreDist::DIST_PACK_B16:
        case StoreDist::DIST_PACK_B32:
        case StoreDist::DIST_PACK_B64:
        case StoreDist::DIST_MRG2CHN_B8:
        case StoreDist::DIST_MRG2CHN_B16: return store_register(address, bytes / 2, BLOCK_BYTES);
        case StoreDist::DIST_PACK4_B32:
        case StoreDist::DIST_MRG4CHN_B8: return store_register(address, bytes / 4, BLOCK_BYTES);
        default: return store_register(address, bytes, BLOCK_BYTES);
    }
}

void store_blocks(const void* address, uint32_t stride, AscendC::Reg::MaskReg mask) {
    const int64_t blocks = ceil_div(mask.leading, BLOCK_BYTES);
    if (blocks) store_register(address, ((blocks - 1) * stride + 1) * BLOCK_BYTES, BLOCK_BYTES);
}

}  // namespace standin
