// An operator's definition: its parameters, its attributes, and the chips that it is built for.
#pragma once

#include <list>
#include <map>

#include "graph.h"
#include "registry.h"

namespace optiling {

using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&,
                                                  ge::AscendString&);

class OpCheckFuncHelper {
public:
    OpCheckFuncHelper(const ge::AscendString&, const ge::AscendString&, OP_CHECK_FUNC) {}
};

}  // namespace optiling

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope { ALL, TILING };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class HcclServerType { AICPU, AICORE, CCU, MAX };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType {
    UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16
};

struct ScalarVar {
    ScalarVar(ScalarType, double) {}
};

class OpParamDef {
public:
    explicit OpParamDef(const char* name);

    OpParamDef& ParamType(Option kind);
    OpParamDef& DataType(const std::vector<ge::DataType>& types);
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& types);
    OpParamDef& Format(const std::vector<ge::Format>& formats);
    OpParamDef& FormatList(const std::vector<ge::Format>& formats);
    OpParamDef& Follow(const char* parameter, FollowType what = FollowType::ALL);
    OpParamDef& To(ge::DataType type);
    OpParamDef& To(const char* parameter);

    STANDIN_IGNORED(UnknownShapeFormat, const std::vector<ge::Format>&)
    STANDIN_IGNORED(DataTypeForBinQuery, const std::vector<ge::DataType>&)
    STANDIN_IGNORED(FormatForBinQuery, const std::vector<ge::Format>&)
    STANDIN_IGNORED(ValueDepend, Option, DependScope = DependScope::ALL)
    STANDIN_IGNORED(AutoContiguous)
    STANDIN_IGNORED(IgnoreContiguous)
    STANDIN_IGNORED(Scalar)
    STANDIN_IGNORED(ScalarList)
    STANDIN_IGNORED(OutputShapeDependOnCompute)
    STANDIN_IGNORED(InitValue, uint64_t)
    STANDIN_IGNORED(InitValue, const ScalarVar&)
    STANDIN_IGNORED(InitValue, const std::vector<ScalarVar>&)
    STANDIN_IGNORED(Version, uint32_t)
    STANDIN_IGNORED(Comment, const char*)

    const std::string& name() const { return name_; }
    std::string json() const;

private:
    OpParamDef& set(const char* key, std::string json);

    std::string name_;
    std::map<std::string, std::string> fields_;  // as JSON
};

class OpAttrDef {
public:
    explicit OpAttrDef(const char* name);

    OpAttrDef& AttrType(Option kind);
    OpAttrDef& Bool();
    OpAttrDef& Bool(bool value);
    OpAttrDef& Int();
    OpAttrDef& Int(int64_t value);
    OpAttrDef& Float();
    OpAttrDef& Float(float value);
    OpAttrDef& String();
    OpAttrDef& String(const char* value);
    OpAttrDef& ListBool();
    OpAttrDef& ListBool(const std::vector<bool>& values);
    OpAttrDef& ListInt();
    OpAttrDef& ListInt(const std::vector<int64_t>& values);
    OpAttrDef& ListFloat();
    OpAttrDef& ListFloat(const std::vector<float>& values);
    OpAttrDef& ListListInt();
    OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& lists);

    STANDIN_IGNORED(Version, uint32_t)
    STANDIN_IGNORED(Comment, const char*)

    const std::string& name() const { return name_; }
    std::string json() const;

private:
    OpAttrDef& typed(const char* type, const char* zero);
    OpAttrDef& by_default(std::string json);

    std::string name_;
    bool required_ = true;
    const char* type_ = "int";
    const char* zero_ = "0";  // the default of an optional attribute that names none
    std::string default_;
};

// The parameters that are the operator's own, or that one chip changes.
class OpAICoreConfig {
public:
    OpAICoreConfig(const char* chip = nullptr);
    OpAICoreConfig(const OpAICoreConfig&);
    OpAICoreConfig& operator=(const OpAICoreConfig&);
    ~OpAICoreConfig();

    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);

    STANDIN_IGNORED(DynamicCompileStaticFlag, bool)
    STANDIN_IGNORED(DynamicFormatFlag, bool)
    STANDIN_IGNORED(DynamicRankSupportFlag, bool)
    STANDIN_IGNORED(DynamicShapeSupportFlag, bool)
    STANDIN_IGNORED(NeedCheckSupportFlag, bool)
    STANDIN_IGNORED(PrecisionReduceFlag, bool)

    std::string json() const;

private:
    std::list<OpParamDef> inputs_;
    std::list<OpParamDef> outputs_;
    std::map<std::string, std::string> options_;
};

class OpAICoreDef {
public:
    explicit OpAICoreDef(const char* type) : registration_(type) {}

    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function);
    OpAICoreDef& AddConfig(const char* chip);
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config);

    STANDIN_IGNORED(SetCheckSupport, optiling::OP_CHECK_FUNC)
    STANDIN_IGNORED(SetOpSelectFormat, optiling::OP_CHECK_FUNC)
    STANDIN_IGNORED(SetOpSupportInfo, optiling::OP_CHECK_FUNC)
    STANDIN_IGNORED(SetOpSpecInfo, optiling::OP_CHECK_FUNC)
    STANDIN_IGNORED(SetParamGeneralize, optiling::PARAM_GENERALIZE_FUNC)
    STANDIN_IGNORED(LaunchWithZeroEleOutputTensors, bool)

    // Definitions pass these on to an OpCheckFuncHelper.
    optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
    optiling::OP_CHECK_FUNC GetOpSelectFormat() const { return nullptr; }

    std::string json() const;

private:
    gert::OpImplRegisterV2 registration_;
    std::map<std::string, OpAICoreConfig> configs_;
};

struct OpAICPUDef {
    STANDIN_IGNORED(Engine, const char*)
    STANDIN_IGNORED(ComputeCost, const char*)
    STANDIN_IGNORED(OpKernelLib, const char*)
    STANDIN_IGNORED(KernelSo, const char*)
    STANDIN_IGNORED(FunctionName, const char*)
    STANDIN_IGNORED(FlagPartial, bool)
    STANDIN_IGNORED(FlagAsync, bool)
    STANDIN_IGNORED(UserDefined, bool)
    STANDIN_IGNORED(ExtendCfgInfo, const char*, const char*)
};

struct OpMC2Def {
    STANDIN_IGNORED(HcclGroup, const char*)
    STANDIN_IGNORED(HcclGroup, const std::vector<const char*>&)
    STANDIN_IGNORED(HcclServerType, enum HcclServerType, const char* = nullptr)
};

class OpDef {
public:
    explicit OpDef(const char* type);
    ~OpDef();

    OpParamDef& Input(const char* name) { return parameters_.Input(name); }
    OpParamDef& Output(const char* name) { return parameters_.Output(name); }
    OpAttrDef& Attr(const char* name);
    OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function);
    OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function);
    OpAICoreDef& AICore() { return core_; }
    OpAICPUDef& AICPU() { return cpu_; }
    OpAICPUDef& HostCPU() { return cpu_; }
    OpMC2Def& MC2() { return communication_; }

    STANDIN_IGNORED(SetInferShapeRange, gert::OpImplRegisterV2::InferShapeRangeKernelFunc)
    STANDIN_IGNORED(FormatMatchMode, FormatCheckOption)
    STANDIN_IGNORED(Comment, CommentSection, const char*)
    STANDIN_IGNORED(EnableFallBack)

    std::string json() const;

private:
    std::string type_;
    gert::OpImplRegisterV2 registration_;
    OpAICoreConfig parameters_;
    std::list<OpAttrDef> attributes_;
    OpAICoreDef core_;
    OpAICPUDef cpu_;
    OpMC2Def communication_;
};

}  // namespace ops

namespace standin {

// Constructs a definition, which registers the functions that it names, and then visits it.
using Define = void (*)(void (*visit)(const ops::OpDef&));

// A definition may use any of its file's variables, so it is constructed only once they all are.
bool add_definition(Define define);
bool add_config(const char* type, const char* chip, ops::OpAICoreConfig (*config)());

void register_defined_functions();
std::string definitions_json();

}  // namespace standin

#define OP_ADD(type, ...)                                                    \
    static const bool standin_definition_##type = ::standin::add_definition( \
        [](void (*visit)(const ::ops::OpDef&)) { visit(type(#type)); })

#define REGISTER_OP_AICORE_CONFIG(type, chip, config) \
    static const bool standin_config_##type##_##chip = ::standin::add_config(#type, #chip, config)
