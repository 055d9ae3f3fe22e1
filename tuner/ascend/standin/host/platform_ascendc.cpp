// What Ascend C derives from the platform's facts.
#include "platform_ascendc.h"

#include <string_view>

#include "logging.h"

namespace platform_ascendc {
namespace {

// As in CANN, an A3 chip is an ASCEND910B.
constexpr std::pair<std::string_view, SocVersion> kVersions[] = {
    {"Ascend910B", SocVersion::ASCEND910B},  {"Ascend910_93", SocVersion::ASCEND910B},
    {"Ascend950", SocVersion::ASCEND950},    {"Ascend910_95", SocVersion::ASCEND950},
    {"Ascend310P", SocVersion::ASCEND310P},  {"Ascend910", SocVersion::ASCEND910},
    {"Ascend310B", SocVersion::ASCEND310B},  {"Ascend310", SocVersion::ASCEND310},
    {"Ascend350", SocVersion::ASCEND350},    {"MC62", SocVersion::MC62},
    {"KirinX90", SocVersion::KIRINX90},      {"Kirin9030", SocVersion::KIRIN9030},
};

// A test's platform has one count for both kinds of core, unless it lists them apart.
uint32_t given_cores(fe::PlatFormInfos& info, const char* key) {
    std::string kinds;
    info.GetPlatformRes("SoCInfo", "core_type_list", kinds);
    return info.number("SoCInfo", kinds == "CubeCore,VectorCore" ? key : "ai_core_cnt");
}

}  // namespace

SocVersion PlatformAscendC::GetSocVersion() const {
    const std::string_view own = info_->short_soc_version();
    for (const auto& [name, version] : kVersions) {
        if (name == own) return version;
    }
    return SocVersion::RESERVED_VERSION;
}

NpuArch PlatformAscendC::GetCurNpuArch() const {
    if (info_->has_family()) return info_->family().architecture;
    const uint64_t number = info_->number("version", "NpuArch");
    return number ? static_cast<NpuArch>(number) : NpuArch::DAV_RESV;
}

uint32_t PlatformAscendC::GetCoreNumAic() const {
    if (!info_->has_family()) return given_cores(*info_, "cube_core_cnt");
    return info_->platform().cube_cores;
}

uint32_t PlatformAscendC::GetCoreNumAiv() const {
    if (!info_->has_family()) return given_cores(*info_, "vector_core_cnt");
    return info_->family().split ? info_->platform().vector_cores : GetCoreNumAic();
}

uint32_t PlatformAscendC::GetCoreNumVector() const {
    return GetSocVersion() == SocVersion::ASCEND310P ? info_->GetCoreNumByType("VectorCore") : 0;
}

uint32_t PlatformAscendC::GetVecRegLen() const {
    return info_->has_family() ? 256 : info_->number("AICoreSpec", "vector_reg_width");
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const {
    switch (GetCurNpuArch()) {
        case NpuArch::DAV_RESV: return UINT32_MAX;
        case NpuArch::DAV_2201:
        case NpuArch::DAV_3510: return 16 << 20;
        default: return 2 << 20;
    }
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
    const bool is_known = info_->has_family();
    if (memory == CoreMemType::FB) {
        bytes = is_known ? info_->family().fixpipe_bytes : info_->number("AICoreSpec", "fb0_size");
    } else if (memory == CoreMemType::BT) {
        bytes = is_known ? info_->family().bias_table_bytes : info_->number("AICoreSpec", "bt_size");
    } else {
        info_->GetLocalMemSize(static_cast<fe::LocalMemType>(memory), bytes);
    }
    const bool has_reserve = memory == CoreMemType::UB || memory == CoreMemType::L1;
    if (has_reserve && GetSocVersion() == SocVersion::ASCEND910B) bytes -= 256;
    if (memory == CoreMemType::UB) bytes -= reserved_;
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
