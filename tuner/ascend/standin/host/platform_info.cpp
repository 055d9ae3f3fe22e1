// The facts of each family of chips.
#include "platform_info.h"

#include <cstdlib>
#include <string_view>

#include "../batch.h"

namespace fe {
namespace {

constexpr uint64_t KiB = 1 << 10;
constexpr uint32_t MiB = 1 << 20;
constexpr uint64_t kL0InputBytes = 64 * KiB;

constexpr standin::Family kFamilies[] = {
    {"a2", "Ascend910B", NpuArch::DAV_2201, true, 256, 512 * KiB, 128 * KiB, 2048, 1024},
    {"950", "Ascend950", NpuArch::DAV_3510, true, 0, 512 * KiB, 256 * KiB, 4096, 4096},
    {"310p", "Ascend310P", NpuArch::DAV_2002, false, 0, 1 * MiB, 256 * KiB, 0, 0},
};

// A line of the platform files, with its value for each of kFamilies, or null where it is absent.
struct Fact {
    std::string_view label;
    std::string_view key;
    const char* values[std::size(kFamilies)];
};

constexpr std::string_view kIntrinsics = "AICoreintrinsicDtypeMap";
constexpr Fact kFacts[] = {
    {"version", "AIC_version", {"AIC-C-220", "AIC-C-310", "AIC-M-200"}},
    {"SoCInfo", "core_type_list",
     {"CubeCore,VectorCore", "CubeCore,VectorCore", "AICore,VectorCore"}},
    {"SoCInfo", "cube_vector_combine", {"split", "split", nullptr}},
    {"SoCInfo", "support_bf16", {"1", "1", nullptr}},
    {"AICoreSpec", "cube_m_size", {"16", "16", "16"}},
    {"AICoreSpec", "cube_n_size", {"16", "16", "16"}},
    {"AICoreSpec", "cube_k_size", {"16", "16", "16"}},
    {"AICoreSpec", "vec_calc_size", {"128", "128", "128"}},
    {"AICoreSpec", "ubblock_size", {"32", "32", "32"}},
    {"AICoreSpec", "vector_reg_width", {nullptr, "256", nullptr}},
    {"AICoreMemoryRates", "l2_rate", {"110", "100", "114"}},
    {kIntrinsics, "Intrinsic_fix_pipe_l0c2out", {"f32,s32,f16", "f32,s32,f16", nullptr}},
    {kIntrinsics, "Intrinsic_fix_pipe_l0c2ub", {nullptr, "f32,s32,f16", nullptr}},
    {kIntrinsics, "Intrinsic_data_move_l0c2ub", {nullptr, nullptr, "f16,u16,s16,f32,s32,u32"}},
    {kIntrinsics, "Intrinsic_data_move_l12bt",
     {"u8,s8,f16,u16,s16,f32,s32,u32", "u8,s8,f16,bf16,u16,s16,f32,s32,u32", nullptr}},
    {kIntrinsics, "Intrinsic_data_move_l12ub",
     {nullptr, "u8,s8,f16,u16,s16,f32,s32,u32", "u8,s8,f16,u16,s16,f32,s32,u32"}},
    {kIntrinsics, "Intrinsic_data_move_out2l1_nd2nz",
     {"u8,s8,f16,bf16,u16,s16,f32,s32,u32", "hif8,f8,u8,s8,f16,bf16,u16,s16,f32,s32,u32",
      nullptr}},
    {kIntrinsics, "Intrinsic_mmad",
     {"u32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,f16f16u2,u8,s8,f162f16,f162f32,f16u2,u8s8,"
      "h322f32,f32f32f32,f322f32",
      "s8,f162f32,s4,bf162f32,f322f32,h322f32,s32s8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,"
      "s32s4s4,e4m3e4m3,e4m3e5m2,e5m2e4m3,e5m2e5m2",
      "s32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,s32s4s4,u8,s8,f162f16,"
      "f162f32,f16u2,u8s8,b8u2,s4,u32u8u8"}},
};

// What differs within a family, for the parts whose files have been read.
struct Part {
    std::string_view soc;
    const char* cube_freq;
    const char* ddr_rate;
};

constexpr Part kParts[] = {
    {"Ascend310P1", "1060", "17"},      {"Ascend910B3", "1800", "32"},
    {"Ascend910B4", "1500", "32"},      {"Ascend950PR_9579", "1650", "31"},
    {"Ascend950PR_9589", "1650", "31"}, {"Ascend950PR_9599", "1800", "31"},
    {"Ascend950DT_9591", "1800", "80"},
};

const standin::Family& family_named(const std::string& name) {
    for (const standin::Family& family : kFamilies) {
        if (family.name == name) return family;
    }
    standin::unsupported("the facts of the " + name + " family of chips, which are not known");
}

[[noreturn]] void unknown(const std::string& fact) {
    standin::unsupported("the platform's " + fact + ", which is not known");
}

uint64_t bytes_of(const PlatFormInfos& info, LocalMemType memory) {
    if (!info.has_family()) {
        switch (memory) {
            case LocalMemType::L0_A: return info.number("AICoreSpec", "l0_a_size");
            case LocalMemType::L0_B: return info.number("AICoreSpec", "l0_b_size");
            case LocalMemType::L0_C: return info.number("AICoreSpec", "l0_c_size");
            case LocalMemType::L1: return info.number("AICoreSpec", "l1_size");
            case LocalMemType::L2: return info.number("SoCInfo", "l2_size");
            case LocalMemType::UB: return info.number("AICoreSpec", "ub_size");
            default: return info.number("SoCInfo", "memory_size");
        }
    }
    switch (memory) {
        case LocalMemType::L0_A:
        case LocalMemType::L0_B: return kL0InputBytes;
        case LocalMemType::L0_C: return info.family().l0_c_bytes;
        case LocalMemType::L1: return info.family().l1_bytes;
        case LocalMemType::L2: return info.platform().l2_bytes;
        case LocalMemType::UB: return info.platform().ub_bytes + info.family().reserved_bytes;
        default: unknown("size of global memory");
    }
}

// The numbers among the facts. Zero stands for one that is absent.
std::map<std::string, uint64_t> numbers_under(const PlatFormInfos& info, std::string_view label) {
    const standin::Platform& platform = info.platform();
    const standin::Family& family = info.family();
    if (label == "version") return {{"NpuArch", static_cast<uint64_t>(family.architecture)}};
    if (label == "SoCInfo") {
        return {{"ai_core_cnt", platform.cube_cores},
                {"cube_core_cnt", family.split ? platform.cube_cores : 0},
                {"vector_core_cnt", platform.vector_cores},
                {"l2_size", platform.l2_bytes}};
    }
    if (label != "AICoreSpec") return {};
    return {{"l0_a_size", kL0InputBytes},       {"l0_b_size", kL0InputBytes},
            {"l0_c_size", family.l0_c_bytes},   {"l1_size", family.l1_bytes},
            {"fb0_size", family.fixpipe_bytes}, {"bt_size", family.bias_table_bytes},
            {"ub_size", bytes_of(info, LocalMemType::UB)}};
}

// Empty for a fact that is absent.
std::string fact_of(const PlatFormInfos& info, const std::string& label, const std::string& key) {
    for (const Fact& fact : kFacts) {
        if (fact.label != label || fact.key != key) continue;
        const char* value = fact.values[&info.family() - kFamilies];
        return value ? value : "";
    }
    for (const Part& part : kParts) {
        if (part.soc != info.platform().soc) continue;
        if (label == "AICoreSpec" && key == "cube_freq") return part.cube_freq;
        if (label == "AICoreMemoryRates" && key == "ddr_rate") return part.ddr_rate;
    }
    if (label == "version") {
        if (key == "Short_SoC_version") return info.short_soc_version();
        if (key == "SoC_version" && !info.platform().soc.empty()) return info.platform().soc;
    }
    const auto numbers = numbers_under(info, label);
    const auto found = numbers.find(key);
    if (found == numbers.end()) unknown(label + "." + key);
    return found->second ? std::to_string(found->second) : "";
}

}  // namespace

PlatFormInfos::PlatFormInfos(const standin::Platform& platform)
    : platform_(platform),
      family_(&family_named(platform.family)),
      cores_(family_->split ? platform.vector_cores : platform.cube_cores) {}

PlatFormInfos& PlatFormInfos::current() {
    static PlatFormInfos info;
    return info;
}

const char* PlatFormInfos::short_soc_version() const {
    if (!family_) return given("version", "Short_SoC_version") ?: "";
    return platform_.chip == "ascend910_93" ? "Ascend910_93" : family_->short_soc_version;
}

const char* PlatFormInfos::given(const std::string& label, const std::string& key) const {
    const auto facts = given_.find(label);
    if (facts == given_.end()) return nullptr;
    const auto fact = facts->second.find(key);
    return fact == facts->second.end() ? nullptr : fact->second.c_str();
}

uint64_t PlatFormInfos::number(const char* label, const char* key) const {
    return std::strtoull(given(label, key) ?: "", nullptr, 10);
}

void PlatFormInfos::SetPlatformRes(const std::string& label,
                                   const std::map<std::string, std::string>& facts) {
    if (family_) standin::unsupported("SetPlatformRes, to change a real chip's " + label);
    given_[label] = facts;
}

bool PlatFormInfos::GetPlatformRes(const std::string& label,
                                   std::map<std::string, std::string>& values) {
    if (family_) standin::unsupported("fe::PlatFormInfos::GetPlatformRes, for all of " + label);
    if (given_.count(label)) values = given_[label];
    return given_.count(label);
}

bool PlatFormInfos::GetPlatformResWithLock(const std::string& label,
                                           std::map<std::string, std::string>& values) {
    return GetPlatformRes(label, values);
}

bool PlatFormInfos::GetPlatformRes(const std::string& label, const std::string& key,
                                   std::string& value) {
    if (!family_) {
        const char* fact = given(label, key);
        if (fact) value = fact;
        return fact;
    }
    const std::string fact = fact_of(*this, label, key);
    if (!fact.empty()) value = fact;
    return !fact.empty();
}

bool PlatFormInfos::GetPlatformResWithLock(const std::string& label, const std::string& key,
                                           std::string& value) {
    return GetPlatformRes(label, key, value);
}

uint32_t PlatFormInfos::GetCoreNum() const { return cores_; }

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& type) const {
    const bool is_vector = type == "VectorCore" || type == "AIV";
    if (!family_) return number("SoCInfo", is_vector ? "vector_core_cnt" : "ai_core_cnt");
    return is_vector ? platform_.vector_cores : platform_.cube_cores;
}

void PlatFormInfos::GetLocalMemSize(LocalMemType memory, uint64_t& bytes) const {
    bytes = bytes_of(*this, memory);
}

// In bytes a cycle.
void PlatFormInfos::GetLocalMemBw(LocalMemType memory, uint64_t& bandwidth) const {
    const bool is_l2 = memory == LocalMemType::L2;
    if (!is_l2 && memory != LocalMemType::HBM) unknown("bandwidth of a core's own memory");
    const char *label = "AICoreMemoryRates", *key = is_l2 ? "l2_rate" : "ddr_rate";
    bandwidth = family_ ? std::stoull(fact_of(*this, label, key)) : number(label, key);
}

PlatformInfoManager& PlatformInfoManager::Instance() {
    static PlatformInfoManager manager;
    return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo&) {
    if (platform_info_map_.count(chosen_.soc_version)) {
        info = platform_info_map_[chosen_.soc_version];
        return 0;
    }
    const PlatFormInfos& current = PlatFormInfos::current();
    const standin::Platform& platform = current.platform();
    info.str_info = {current.short_soc_version()};
    info.soc_info = {platform.cube_cores, platform.vector_cores, platform.l2_bytes};
    info.ai_core_spec = {kL0InputBytes, kL0InputBytes, current.family().l0_c_bytes,
                         current.family().l1_bytes, bytes_of(current, LocalMemType::UB)};
    return 0;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatFormInfos& info,
                                                               OptionalInfos&) {
    info = PlatFormInfos::current();
    return 0;
}

}  // namespace fe
