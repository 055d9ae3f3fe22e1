// A platform's facts, from the JSON in which tests describe one.
#include "fakers.h"

namespace standin::tests {
namespace {

// The value of a member, without quotes. The object is flat, so a search for the name finds it.
bool find_member(std::string_view json, const std::string& name, std::string& value) {
    size_t at = json.find("\"hardware_info\"");
    if (at == json.npos || (at = json.rfind('"' + name + '"', json.find('}', at))) == json.npos) {
        return false;
    }
    at = json.find_first_not_of(" \t\r\n:", at + name.size() + 2);
    const bool is_text = json.at(at) == '"';
    at += is_text;
    value = json.substr(at, json.find_first_of(is_text ? "\"" : ",} \t\r\n", at) - at);
    return true;
}

void copy_members(const char* json, const Facts& names, Facts& facts) {
    std::string value;
    for (const auto& [member, key] : names) {
        if (find_member(json, member, value)) facts[key] = value;
    }
}

}  // namespace

void read_hardware_info(const char* json, Facts& soc, Facts& core, Facts& intrinsics) {
    soc["core_type_list"] = "AICore";
    copy_members(json,
                 {{"CORE_NUM", "ai_core_cnt"}, {"L2_SIZE", "l2_size"},
                  {"cube_core_cnt", "cube_core_cnt"}, {"vector_core_cnt", "vector_core_cnt"},
                  {"core_type_list", "core_type_list"}},
                 soc);
    copy_members(json,
                 {{"UB_SIZE", "ub_size"}, {"L1_SIZE", "l1_size"}, {"L0A_SIZE", "l0_a_size"},
                  {"L0B_SIZE", "l0_b_size"}, {"L0C_SIZE", "l0_c_size"}, {"BT_SIZE", "bt_size"},
                  {"load3d_constraints", "load3d_constraints"}, {"lut_type", "lut_type"}},
                 core);
    const Facts dtypes = {{"conv_ub_to_ub", "float16"},      {"matmul_ub_to_ub", "float16"},
                          {"data_move_l0c2ub", "float16"},   {"data_move_l12bt", "bf16"},
                          {"data_move_l12ub", "float16"},    {"data_move_out2l1_nd2nz", "float16"},
                          {"fix_pipe_l0c2out", "float16"},   {"mmad", "s8s4"}};
    std::string has;
    for (const auto& [name, dtype] : dtypes) {
        const std::string key = "Intrinsic_" + name;
        if (find_member(json, key, has) && has == "true") intrinsics[key] = dtype;
    }
}

void read_hardware_info(const char* json, Facts& soc, Facts& core, Facts& intrinsics,
                        Facts& version) {
    read_hardware_info(json, soc, core, intrinsics);
    copy_members(json, {{"socVersion", "Short_SoC_version"}}, version);
    version["NpuArch"] = version_of(version["Short_SoC_version"])["NpuArch"];
}

// Tests that name no known chip expect an architecture that is none of them.
Facts version_of(const std::string& name) {
    Facts architectures = {{"Ascend910", "1001"},    {"Ascend310", "2002"},
                           {"Ascend310P", "2002"},   {"Ascend910B", "2201"},
                           {"Ascend910_93", "2201"}, {"ASCEND910_93", "2201"},
                           {"Ascend950", "3510"}};
    architectures.emplace(name, "2001");
    return {{"Short_SoC_version", name}, {"NpuArch", architectures[name]}};
}

}  // namespace standin::tests
