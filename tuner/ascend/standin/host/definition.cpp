// Collects definitions, and writes them as they were declared.
#include "definition.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "json.h"

namespace {

using standin::json_array;
using standin::json_object;

struct AddedConfig {
    std::string type;
    const char* chip;
    ops::OpAICoreConfig (*config)();
};

template <class T>
std::vector<T>& added() {
    static std::vector<T> items;
    return items;
}

std::string to_json(bool value) { return value ? "true" : "false"; }
std::string to_json(int64_t value) { return std::to_string(value); }
std::string to_json(ge::DataType type) { return standin::quoted(standin::name_of(type)); }
std::string to_json(ge::Format format) { return standin::quoted(ge::GetFormatName(format)); }

// With the fewest digits that give the same float.
std::string to_json(float value) {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
    char text[32];
    int decimals = 0;
    do {
        std::snprintf(text, sizeof text, "%.*e", decimals++, value);
    } while (std::strtof(text, nullptr) != value);
    return text;
}

template <class T>
std::string to_json(const std::vector<T>& values) {
    return json_array(values, [](const T& value) { return to_json(value); });
}

template <class T>
std::string to_json(const std::list<T>& items) {
    return json_array(items, [](const T& item) { return item.json(); });
}

template <class T>
T& find_or_add(std::list<T>& items, const char* name) {
    for (T& item : items) {
        if (item.name() == name) return item;
    }
    return items.emplace_back(name);
}

}  // namespace

namespace ops {

OpParamDef::OpParamDef(const char* name) : name_(name) {
    set("name", standin::quoted(name)).ParamType(REQUIRED);
}

OpParamDef& OpParamDef::set(const char* key, std::string json) {
    fields_[key] = std::move(json);
    return *this;
}

OpParamDef& OpParamDef::ParamType(Option kind) {
    const char* name = kind == REQUIRED ? "required" : kind == DYNAMIC ? "dynamic" : "optional";
    return set("kind", standin::quoted(name));
}

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& types) {
    return set("dtypes", json_object({{"by_position", to_json(types)}}));
}

OpParamDef& OpParamDef::DataTypeList(const std::vector<ge::DataType>& types) {
    return set("dtypes", json_object({{"any_of", to_json(types)}}));
}

OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& formats) {
    return set("formats", json_object({{"by_position", to_json(formats)}}));
}

OpParamDef& OpParamDef::FormatList(const std::vector<ge::Format>& formats) {
    return set("formats", json_object({{"any_of", to_json(formats)}}));
}

OpParamDef& OpParamDef::Follow(const char* parameter, FollowType what) {
    const std::string follows = json_object({{"follows", standin::quoted(parameter)}});
    if (what == FollowType::ALL || what == FollowType::DTYPE) set("dtypes", follows);
    if (what == FollowType::ALL || what == FollowType::FORMAT) set("formats", follows);
    return *this;
}

OpParamDef& OpParamDef::To(ge::DataType type) { return DataTypeList({type}); }
OpParamDef& OpParamDef::To(const char* parameter) { return Follow(parameter, FollowType::DTYPE); }

std::string OpParamDef::json() const {
    return json_object(fields_, [](const std::string& value) { return value; });
}

OpAttrDef::OpAttrDef(const char* name) : name_(name) {}

OpAttrDef& OpAttrDef::AttrType(Option kind) {
    required_ = kind == REQUIRED;
    return *this;
}

OpAttrDef& OpAttrDef::typed(const char* type, const char* zero) {
    type_ = type;
    zero_ = zero;
    return *this;
}

OpAttrDef& OpAttrDef::by_default(std::string json) {
    default_ = std::move(json);
    return *this;
}

OpAttrDef& OpAttrDef::Bool() { return typed("bool", "false"); }
OpAttrDef& OpAttrDef::Int() { return typed("int", "0"); }
OpAttrDef& OpAttrDef::Float() { return typed("float", "0.0"); }
OpAttrDef& OpAttrDef::String() { return typed("string", "\"\""); }
OpAttrDef& OpAttrDef::ListBool() { return typed("list_bool", "[]"); }
OpAttrDef& OpAttrDef::ListInt() { return typed("list_int", "[]"); }
OpAttrDef& OpAttrDef::ListFloat() { return typed("list_float", "[]"); }
OpAttrDef& OpAttrDef::ListListInt() { return typed("list_list_int", "[]"); }

OpAttrDef& OpAttrDef::Bool(bool value) { return Bool().by_default(to_json(value)); }
OpAttrDef& OpAttrDef::Int(int64_t value) { return Int().by_default(to_json(value)); }
OpAttrDef& OpAttrDef::Float(float value) { return Float().by_default(to_json(value)); }

OpAttrDef& OpAttrDef::String(const char* value) {
    return String().by_default(standin::quoted(value ? value : ""));
}

OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& values) {
    return ListBool().by_default(to_json(values));
}

OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& values) {
    return ListInt().by_default(to_json(values));
}

OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& values) {
    return ListFloat().by_default(to_json(values));
}

OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& lists) {
    return ListListInt().by_default(to_json(lists));
}

std::string OpAttrDef::json() const {
    const char* unnamed = required_ ? "null" : zero_;
    return json_object({{"name", standin::quoted(name_)},
                        {"type", standin::quoted(type_)},
                        {"required", to_json(required_)},
                        {"default", default_.empty() ? unnamed : default_}});
}

OpAICoreConfig::OpAICoreConfig(const char*) {}
OpAICoreConfig::OpAICoreConfig(const OpAICoreConfig&) = default;
OpAICoreConfig& OpAICoreConfig::operator=(const OpAICoreConfig&) = default;
OpAICoreConfig::~OpAICoreConfig() = default;

OpParamDef& OpAICoreConfig::Input(const char* name) { return find_or_add(inputs_, name); }
OpParamDef& OpAICoreConfig::Output(const char* name) { return find_or_add(outputs_, name); }

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
    options_[key] = value;
    return *this;
}

std::string OpAICoreConfig::json() const {
    return json_object({{"inputs", to_json(inputs_)},
                        {"outputs", to_json(outputs_)},
                        {"options", json_object(options_, standin::quoted)}});
}

OpAICoreDef& OpAICoreDef::SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
    registration_.Tiling(function);
    return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* chip) { return AddConfig(chip, {}); }

OpAICoreDef& OpAICoreDef::AddConfig(const char* chip, const OpAICoreConfig& config) {
    configs_[chip] = config;
    return *this;
}

std::string OpAICoreDef::json() const {
    return json_object(configs_, [](const OpAICoreConfig& config) { return config.json(); });
}

OpDef::OpDef(const char* type) : type_(type), registration_(type), core_(type) {
    for (const AddedConfig& config : added<AddedConfig>()) {
        if (config.type == type) core_.AddConfig(config.chip, config.config());
    }
}

OpDef::~OpDef() = default;

OpAttrDef& OpDef::Attr(const char* name) { return find_or_add(attributes_, name); }

OpDef& OpDef::SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
    registration_.InferShape(function);
    return *this;
}

OpDef& OpDef::SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
    registration_.InferDataType(function);
    return *this;
}

std::string OpDef::json() const {
    return json_object({{"type", standin::quoted(type_)},
                        {"parameters", parameters_.json()},
                        {"attributes", to_json(attributes_)},
                        {"configs", core_.json()}});
}

}  // namespace ops

namespace standin {

bool add_definition(Define define) {
    added<Define>().push_back(define);
    return true;
}

bool add_config(const char* type, const char* chip, ops::OpAICoreConfig (*config)()) {
    added<AddedConfig>().push_back({type, chip, config});
    return true;
}

void register_defined_functions() {
    for (Define define : added<Define>()) define([](const ops::OpDef&) {});
}

std::string definitions_json() {
    static std::string json;
    return json_array(added<Define>(), [](Define define) {
        define([](const ops::OpDef& definition) { json = definition.json(); });
        return json;
    });
}

}  // namespace standin
