// Reads a call, and runs the operator's functions on it in the runtime's order.
#include "call.h"

#include <malloc.h>

#include "definition.h"
#include "logging.h"
#include "tiling_key.h"

namespace standin {
namespace {

[[gnu::noinline]] void dirty_memory(gert::TilingData& data) {
    constexpr unsigned char kByte = 0xa5;
    volatile unsigned char stack[64 << 10];
    for (auto& byte : stack) byte = kByte;
    std::memset(data.GetData(), kByte, data.GetCapacity());
#ifdef M_PERTURB
    mallopt(M_PERTURB, kByte);
#endif
}

template <class Read>
auto read_list(Reader& request, Read read) {
    std::vector<decltype(read())> items(request.natural());
    for (auto&& item : items) item = read();
    return items;
}

std::string bytes_of_hex(const std::string& hex) {
    std::string bytes;
    for (size_t i = 0; i < hex.size(); i += 2) {
        bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
    }
    return bytes;
}

gert::Tensor read_tensor(Reader& request, const std::string& name, Call& call) {
    const std::string dtype = request.text();
    const std::string format = request.text();
    gert::Shape shape;
    size_t rank = request.natural();
    if (rank > shape.kMaxDimNum) unsupported("at most 25 dimensions in " + name);
    while (rank--) shape.AppendDim(request.integer());
    const std::string hex = request.text();
    void* data = hex.empty() ? nullptr : call.kept.emplace_back(bytes_of_hex(hex)).data();
    gert::Tensor tensor(name.c_str(), shape, data_type_named(dtype),
                        ge::TypeUtils::SerialStringToFormat(format), data);
    if (name_of(tensor.GetDataType()) != dtype) unsupported("a known dtype, not " + dtype);
    if (GetFormatName(tensor.GetStorageFormat()) != format) {
        unsupported("a known format, not " + format);
    }
    return tensor;
}

void read_arguments(Reader& request, Arguments& arguments, Call& call) {
    const size_t parameters = request.natural();
    arguments.parameters.reserve(parameters);
    arguments.tensors.reserve(parameters);
    for (size_t i = 0; i < parameters; ++i) {
        const std::string& name = call.kept.emplace_back(request.text());
        for (size_t left = request.natural(); left > 0; --left) {
            arguments.tensors.push_back(read_tensor(request, name, call));
        }
        arguments.end_parameter();
    }
}

void read_attribute(Reader& request, gert::RuntimeAttrs& attributes) {
    const auto boolean = [&] { return request.integer() != 0; };
    const auto integer = [&] { return request.integer(); };
    const auto real = [&] { return static_cast<float>(request.real()); };
    const auto integers = [&] { return read_list(request, integer); };
    const std::string type = request.text();
    if (type == "bool") return attributes.append(boolean());
    if (type == "int") return attributes.append(integer());
    if (type == "float") return attributes.append(real());
    if (type == "string") return attributes.append(request.text());
    if (type == "list_bool") return attributes.append(read_list(request, boolean));
    if (type == "list_int") return attributes.append(integers());
    if (type == "list_float") return attributes.append(read_list(request, real));
    if (type == "list_list_int") return attributes.append(read_list(request, integers));
    unsupported("a known type of attribute, not " + type);
}

bool is_known(const gert::Shape& shape) {
    for (size_t i = 0; i < shape.GetDimNum(); ++i) {
        if (shape[i] < 0) return false;
    }
    return true;
}

bool infer_shapes(const Implementation& implementation, gert::ComputeNodeInfo& node) {
    if (!implementation.infer_shape) return true;
    gert::InferShapeContext context(node);
    if (implementation.infer_shape(&context) != ge::GRAPH_SUCCESS) return false;
    for (const auto& [index, shape] : context.inferred()) {
        // A shape that only the kernel's results decide is left as it was given.
        if (!is_known(shape)) continue;
        gert::Tensor& output = node.outputs.tensors[index];
        output.MutableOriginShape() = output.MutableStorageShape() = shape;
    }
    return true;
}

bool infer_data_types(const Implementation& implementation, gert::ComputeNodeInfo& node) {
    if (!implementation.infer_data_type) return true;
    gert::InferDataTypeContext context(node);
    return implementation.infer_data_type(&context) == ge::GRAPH_SUCCESS;
}

// Runs one of the operator's functions, and returns why it failed if it did.
template <class Step>
std::optional<std::string> refusal_by(const char* function, Step succeeds) {
    take_first_error();
    if (succeeds()) return std::nullopt;
    const std::string error = take_first_error();
    return error.empty() ? std::string("the ") + function + " failed, and logged no error" : error;
}

}  // namespace

Platform read_platform(Reader& request) {
    return {request.text(), request.text(), request.text(),
            static_cast<uint32_t>(request.natural()), static_cast<uint32_t>(request.natural()),
            request.natural(), request.natural()};
}

Call read_call(Reader& request) {
    Call call;
    call.node.type = request.text();
    call.platform = read_platform(request);
    read_arguments(request, call.node.inputs, call);
    read_arguments(request, call.node.outputs, call);
    for (size_t left = request.natural(); left > 0; --left) {
        read_attribute(request, call.node.attributes);
    }
    call.infers_outputs = request.natural();
    return call;
}

std::optional<std::string> make_plan(Call& call, Plan& plan, bool dirty) {
    [[maybe_unused]] static const bool registered = (register_defined_functions(), true);
    gert::ComputeNodeInfo& node = call.node;
    const Implementation& implementation = implementation_of(node.type);
    if (!implementation.tiling) {
        unsupported("a function that is registered for " + node.type + " on " +
                    call.platform.chip + ", and no source has one");
    }
    node.attributes.extend(implementation.private_attributes);
    fe::PlatFormInfos& platform = fe::PlatFormInfos::current() = fe::PlatFormInfos(call.platform);

    std::shared_ptr<void> compile_info;
    const auto parse = [&] {
        if (!implementation.tiling_parse) return true;
        compile_info = implementation.new_compile_info();
        gert::TilingParseContext context(node, &platform, compile_info.get());
        return implementation.tiling_parse(&context) == ge::GRAPH_SUCCESS;
    };
    const auto infer = [&] {
        return !call.infers_outputs || node.outputs.tensors.empty() ||
               (infer_data_types(implementation, node) && infer_shapes(implementation, node));
    };
    const auto tile = [&] {
        gert::TilingContext context(node, &platform, compile_info.get(), plan);
        if (dirty) dirty_memory(*plan.data);
        return implementation.tiling(&context) == ge::GRAPH_SUCCESS &&
               plan.tiling_key != kInvalidTilingKey;
    };
    if (auto refusal = refusal_by("TilingParse function", parse)) return refusal;
    if (auto refusal = refusal_by("inference of outputs", infer)) return refusal;
    return refusal_by("tiling function", tile);
}

}  // namespace standin
