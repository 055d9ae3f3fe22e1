// A chip's facts, as the runtime's platform files give them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

// Libraries declare the enumeration themselves unless this is defined.
#define __SOC_SPEC_H__

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_1002 = 1002, DAV_1003 = 1003, DAV_1004 = 1004, DAV_1999 = 1999,
    DAV_2002 = 2002, DAV_2003 = 2003, DAV_2004 = 2004, DAV_2006 = 2006, DAV_2102 = 2102,
    DAV_2103 = 2103, DAV_2104 = 2104, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003 = 3003,
    DAV_3004 = 3004, DAV_3102 = 3102, DAV_3103 = 3103, DAV_3113 = 3113, DAV_3502 = 3502,
    DAV_3505 = 3505, DAV_3510 = 3510, DAV_3801 = 3801, DAV_5101 = 5101, DAV_5102 = 5102,
    DAV_5161 = 5161, DAV_5162 = 5162, DAV_9201 = 9201, DAV_9202 = 9202, DAV_9301 = 9301,
    DAV_RESV = 0xffff
};

namespace standin {

struct Platform {
    std::string chip;  // as AddConfig spells it
    std::string family;
    std::string soc;  // such as Ascend910B1, or empty if it is not known
    uint32_t vector_cores;
    uint32_t cube_cores;
    uint64_t ub_bytes;  // as PlatformAscendC tells it, without what is reserved
    uint64_t l2_bytes;
};

// What all the chips of a family share.
struct Family {
    const char* name;
    const char* short_soc_version;
    NpuArch architecture;
    bool split;  // whether the cube and the vector unit are separate cores
    uint64_t reserved_bytes;  // of the UB and of L1
    uint64_t l1_bytes;
    uint64_t l0_c_bytes;
    uint64_t fixpipe_bytes;
    uint64_t bias_table_bytes;
};

}  // namespace standin

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

// Of a known chip, asking for a fact that is not known here ends the request.
// One that a test makes has no family, and only the facts that the test sets.
class PlatFormInfos {
public:
    PlatFormInfos() = default;
    explicit PlatFormInfos(const standin::Platform& platform);

    bool Init() { return true; }
    void SetPlatformRes(const std::string& label, const std::map<std::string, std::string>& facts);
    void SetPlatformResWithLock(const std::string& label,
                                const std::map<std::string, std::string>& facts) {
        SetPlatformRes(label, facts);
    }

    bool GetPlatformRes(const std::string& label, const std::string& key, std::string& value);
    bool GetPlatformRes(const std::string& label, std::map<std::string, std::string>& values);
    bool GetPlatformResWithLock(const std::string& label, const std::string& key,
                                std::string& value);
    bool GetPlatformResWithLock(const std::string& label,
                                std::map<std::string, std::string>& values);
    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumWithLock() const { return GetCoreNum(); }
    uint32_t GetCoreNumByType(const std::string& type) const;
    void SetCoreNum(uint32_t cores) { cores_ = cores; }
    void SetCoreNumByCoreType(const std::string& type) { cores_ = GetCoreNumByType(type); }
    void GetLocalMemSize(LocalMemType memory, uint64_t& bytes) const;
    void GetLocalMemBw(LocalMemType memory, uint64_t& bandwidth) const;

    const standin::Platform& platform() const { return platform_; }
    const standin::Family& family() const { return *family_; }
    bool has_family() const { return family_; }
    const char* short_soc_version() const;
    // A fact that a test has set, or else zero.
    uint64_t number(const char* label, const char* key) const;

    // The platform of the call that is being planned, for code that has no context.
    static PlatFormInfos& current();

private:
    const char* given(const std::string& label, const std::string& key) const;

    std::map<std::string, std::map<std::string, std::string>> given_;
    standin::Platform platform_ = {};
    const standin::Family* family_ = nullptr;
    uint32_t cores_ = 0;
};

struct StrInfo {
    std::string short_soc_version;
};

struct SoCInfo {
    uint32_t ai_core_cnt;
    uint32_t vector_core_cnt;
    uint64_t l2_size;
};

struct AiCoreSpec {
    uint64_t l0_a_size;
    uint64_t l0_b_size;
    uint64_t l0_c_size;
    uint64_t l1_size;
    uint64_t ub_size;
};

struct PlatformInfo {
    StrInfo str_info;
    SoCInfo soc_info;
    AiCoreSpec ai_core_spec;
};

struct OptionalInfo {
    std::string soc_version;
};

class OptionalInfos {
public:
    bool Init() { return true; }
    void SetSocVersion(const std::string&) {}
};

class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance();
    static PlatformInfoManager& GeInstance() { return Instance(); }

    uint32_t InitializePlatformInfo() { return 0; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo&);
    uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos& info, OptionalInfos&);

    // A test may put its own facts in the map, and choose them.
    void SetOptionalCompilationInfo(const OptionalInfo& info) { chosen_ = info; }
    void SetOptionalCompilationInfo(const OptionalInfos&) {}
    std::map<std::string, PlatformInfo> platform_info_map_;

private:
    OptionalInfo chosen_;
};

}  // namespace fe
