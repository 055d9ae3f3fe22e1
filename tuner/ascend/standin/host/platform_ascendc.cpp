// What Ascend C derives from the platform's facts.
#include "platform_ascendc.h"

#include "logging.h"

namespace platform_ascendc {

// As in CANN, an A3 chip is an ASCEND910B.
SocVersion PlatformAscendC::GetSocVersion() const {
    switch (GetCurNpuArch()) {
        case NpuArch::DAV_2002: return SocVersion::ASCEND310P;
        case NpuArch::DAV_2201: return SocVersion::ASCEND910B;
        case NpuArch::DAV_3510: return SocVersion::ASCEND950;
        default: return SocVersion::RESERVED_VERSION;
    }
}

uint32_t PlatformAscendC::GetCoreNumAiv() const {
    return info_->family().split ? info_->platform().vector_cores : GetCoreNumAic();
}

uint32_t PlatformAscendC::GetCoreNumVector() const {
    return info_->family().split ? 0 : info_->platform().vector_cores;
}

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores,
                                            uint32_t vector_cores) const {
    if (cube_cores == 0 || cube_cores > vector_cores) return slices;
    const uint32_t per_block = vector_cores / cube_cores;
    const uint32_t blocks = (slices + per_block - 1) / per_block;
    if (per_block != 2 || blocks <= cube_cores) return blocks;
    standin::log_error("%u blocks are more than the %u cube cores", blocks, cube_cores);
    return 0;
}

void PlatformAscendC::GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
    const standin::Family& family = info_->family();
    switch (memory) {
        case CoreMemType::UB: bytes = info_->platform().ub_bytes - reserved_; break;
        case CoreMemType::L1: bytes = family.l1_bytes - family.reserved_bytes; break;
        case CoreMemType::FB: bytes = family.fixpipe_bytes; break;
        case CoreMemType::BT: bytes = family.bias_table_bytes; break;
        default: info_->GetLocalMemSize(static_cast<fe::LocalMemType>(memory), bytes);
    }
}

void PlatformAscendC::GetCoreMemBw(CoreMemType memory, uint64_t& bandwidth) const {
    info_->GetLocalMemBw(static_cast<fe::LocalMemType>(memory), bandwidth);
}

uint32_t PlatformAscendC::GetResCubeGroupWorkSpaceSize() const {
    return GetSocVersion() == SocVersion::ASCEND910B ? 1 << 20 : UINT32_MAX;
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*) {
    static PlatformAscendC platform(&fe::PlatFormInfos::current());
    return &platform;
}

}  // namespace platform_ascendc
