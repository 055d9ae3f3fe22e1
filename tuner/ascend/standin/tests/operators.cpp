// Gives tests an operator's functions, and keeps its calls for tuner/plan/ascendc/suites/inputs.py.
#include "operators.h"

#include <array>
#include <mutex>

#include "../host/json.h"
#include "gtest/values.h"

namespace standin::tests {
namespace {

using Functions = gert::OpImplKernelRegistry::OpImplFunctions;

constexpr size_t kMaxTypes = 8;  // that one case looks up
constexpr size_t kMaxDataBytes = 8 << 10;

struct Noted {
    std::string json;
    bool was_tiled;  // through the registry
};

struct Known {
    std::recursive_mutex mutex;
    std::vector<std::string> types;
    Functions functions[kMaxTypes];
    bool keeps_calls;
    std::map<const gert::TilingContext*, Noted> contexts;
    std::vector<std::string> calls;
};

Known& known() {
    static Known state{};
    return state;
}

std::string tensor_json(const gert::Tensor& tensor) {
    const gert::Shape& shape = tensor.GetStorageShape();
    const std::vector<int64_t> dims(&shape[0], &shape[0] + shape.GetDimNum());
    std::string hex;
    const auto* bytes = tensor.GetData<unsigned char>();
    for (size_t i = 0; bytes && i < tensor.GetSize() && tensor.GetSize() <= kMaxDataBytes; ++i) {
        hex += {"0123456789abcdef"[bytes[i] >> 4], "0123456789abcdef"[bytes[i] & 15]};
    }
    return json_object({{"shape", json_array(dims, text_of<int64_t>)},
                        {"dtype", standin::quoted(name_of(tensor.GetDataType()))},
                        {"format", standin::quoted(GetFormatName(tensor.GetStorageFormat()))},
                        {"data", standin::quoted(hex)},
                        {"is_view", text_of(tensor.GetStride().GetDimNum() > 0)}});
}

std::string side_json(const Side& side) {
    return json_object({{"counts", json_array(side.counts, text_of<uint32_t>)},
                        {"tensors", json_array(side.tensors, tensor_json)}});
}

// Python reads Infinity and NaN.
template <class T>
std::string value_json(const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
        return standin::quoted(value);
    } else if constexpr (is_list<T>) {
        return json_array(value, value_json<typename T::value_type>);
    } else if constexpr (std::is_same_v<T, float>) {
        if (std::isnan(value)) return "NaN";
        return std::isinf(value) ? (value < 0 ? "-Infinity" : "Infinity") : text_of(value);
    } else {
        return text_of(value);
    }
}

std::string attribute_json(const Attribute& attribute) {
    return std::visit([](const auto& value) { return value_json(value); }, attribute);
}

void keep(const std::string& type, const Noted& noted) {
    known().calls.push_back("[" + standin::quoted(type) + "," + noted.json + "]");
}

// A test takes a plain function, so each type of operator needs one of its own.
template <size_t number>
UINT32 tile(gert::TilingContext* context) {
    const std::lock_guard<std::recursive_mutex> lock(known().mutex);
    const std::string type = known().types[number];
    const UINT32 status = implementation_of(type).tiling(context);
    if (const auto noted = known().contexts.find(context); noted != known().contexts.end()) {
        noted->second.was_tiled = true;
        if (status == ge::GRAPH_SUCCESS) keep(type, noted->second);
    }
    return status;
}

template <size_t... numbers>
auto tilings(std::index_sequence<numbers...>) {
    return std::array{tile<numbers>...};
}

}  // namespace

Registry& Registry::GetInstance() {
    static Registry registry;
    return registry;
}

void keep_calls() { known().keeps_calls = true; }

void note_context(const gert::TilingContext& context, const Draft& draft) {
    if (!known().keeps_calls) return;
    const std::lock_guard<std::recursive_mutex> lock(known().mutex);
    known().contexts[&context] = {
        json_object({{"inputs", side_json(draft.inputs)},
                     {"outputs", side_json(draft.outputs)},
                     {"attributes", json_array(draft.attributes, attribute_json)}})};
}

// Where a test calls the tiling by its name, only the block dim tells that it gave a plan.
void forget_context(const gert::TilingContext& context) {
    const std::lock_guard<std::recursive_mutex> lock(known().mutex);
    const auto noted = known().contexts.extract(&context);
    if (noted && !noted.mapped().was_tiled && context.GetBlockDim()) keep("", noted.mapped());
}

std::string calls_json() {
    return json_array(known().calls, [](const std::string& call) { return call; });
}

}  // namespace standin::tests

namespace gert {

const OpImplKernelRegistry::OpImplFunctions* OpImplSpaceRegistryV2::GetOpImpl(
    const std::string& type) const {
    using namespace standin::tests;
    const std::lock_guard<std::recursive_mutex> lock(known().mutex);
    std::vector<std::string>& types = known().types;
    const size_t number = std::find(types.begin(), types.end(), type) - types.begin();
    if (number < types.size()) return &known().functions[number];
    const standin::Implementation& own = standin::implementation_of(type);
    if (!own.tiling && !own.infer_shape && !own.infer_data_type) {
        standin::unsupported("the operator " + type + ", which is not built with this one");
    }
    if (number == kMaxTypes) standin::unsupported("too many operators in one case");
    types.push_back(type);
    known().functions[number] = {
        own.tiling ? tilings(std::make_index_sequence<kMaxTypes>())[number] : nullptr,
        reinterpret_cast<OpImplKernelRegistry::KernelFunc>(own.tiling_parse), own.infer_shape,
        own.infer_data_type, own.simplified_key};
    return &known().functions[number];
}

const OpImplKernelRegistry::OpImplFunctions* OpImplSpaceRegistryV2::GetOpImpl(
    const char* type) const {
    return GetOpImpl(std::string(type));
}

DefaultOpImplSpaceRegistryV2& DefaultOpImplSpaceRegistryV2::GetInstance() {
    static DefaultOpImplSpaceRegistryV2 instance;
    return instance;
}

std::shared_ptr<OpImplSpaceRegistryV2> DefaultOpImplSpaceRegistryV2::GetSpaceRegistry() const {
    return std::make_shared<OpImplSpaceRegistryV2>();
}

}  // namespace gert
