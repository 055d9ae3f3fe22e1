// The functions that are registered for each type of operator.
#pragma once

#include <memory>
#include <set>

#include "inference_context.h"
#include "tiling_context.h"

// A chained method that has no bearing on a plan, with the parameters that CANN's has.
#define STANDIN_IGNORED(method, ...) \
    auto& method(__VA_ARGS__) { return *this; }

namespace standin {

// Where two files register the same function for a type, the first stands.
struct Implementation {
    UINT32 (*infer_shape)(gert::InferShapeContext*) = nullptr;
    UINT32 (*infer_data_type)(gert::InferDataTypeContext*) = nullptr;
    UINT32 (*tiling)(gert::TilingContext*) = nullptr;
    UINT32 (*tiling_parse)(gert::TilingParseContext*) = nullptr;
    UINT32 (*simplified_key)(gert::TilingContext*, char*) = nullptr;
    std::shared_ptr<void> (*new_compile_info)() = nullptr;
    std::set<std::string> private_names;
    gert::RuntimeAttrs private_attributes;  // they follow the definition's
};

Implementation& implementation_of(const std::string& type);

}  // namespace standin

namespace gert {

class InferFormatContext;
class OpExecuteContext;

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    using InferShapeKernelFunc = UINT32 (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = UINT32 (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = UINT32 (*)(InferDataTypeContext*);
    using TilingKernelFunc = UINT32 (*)(TilingContext*);
    using TilingParseFunc = UINT32 (*)(TilingParseContext*);
    using KernelFunc = UINT32 (*)(KernelContext*);

    explicit OpImplRegisterV2(const char* type);

    OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t max_data_size = 0);
    OpImplRegisterV2& GenSimplifiedKey(UINT32 (*function)(TilingContext*, char*));

    template <class CompileInfo>
    OpImplRegisterV2& TilingParse(TilingParseFunc function) {
        return parse_with(function, [] {
            const auto destroy = [](void* info) { delete static_cast<CompileInfo*>(info); };
            return own(new CompileInfo(), destroy);
        });
    }

    template <class CompileInfo>
    OpImplRegisterV2& TilingParse(KernelFunc function) {
        return TilingParse<CompileInfo>(reinterpret_cast<TilingParseFunc>(function));
    }

    OpImplRegisterV2& PrivateAttr(const char* name, const char* value) {
        return PrivateAttr(name, std::string(value));
    }

    template <class T>
    OpImplRegisterV2& PrivateAttr(const char* name, const T& value) {
        if (target_->private_names.insert(name).second) target_->private_attributes.append(value);
        return *this;
    }

    using Indices = std::initializer_list<int32_t>;
    STANDIN_IGNORED(InputsDataDependency, Indices)
    STANDIN_IGNORED(TilingInputsDataDependency, Indices, std::vector<TilingPlacement> = {})
    STANDIN_IGNORED(HostInputs, Indices)
    STANDIN_IGNORED(NullableOutputs, Indices)
    STANDIN_IGNORED(OutputShapeDependOnCompute, Indices)
    STANDIN_IGNORED(InferShapeRange, InferShapeRangeKernelFunc)
    STANDIN_IGNORED(InferFormat, UINT32 (*)(InferFormatContext*))
    STANDIN_IGNORED(OpExecuteFunc, UINT32 (*)(OpExecuteContext*))
    STANDIN_IGNORED(ExceptionDumpParseFunc, ...)
    STANDIN_IGNORED(CalcOpParam, ...)
    STANDIN_IGNORED(GenerateTask, ...)
    STANDIN_IGNORED(CheckSupport, ...)
    STANDIN_IGNORED(OpSelectFormat, ...)

private:
    static std::shared_ptr<void> own(void* info, void (*destroy)(void*));
    OpImplRegisterV2& parse_with(TilingParseFunc function, std::shared_ptr<void> (*create)());

    standin::Implementation* target_;
};

}  // namespace gert

#define STANDIN_PASTE(a, b) a##b
#define STANDIN_NUMBERED(name, number) STANDIN_PASTE(name, number)

#define IMPL_OP(type)                                                                        \
    static ::gert::OpImplRegisterV2 STANDIN_NUMBERED(standin_implementation_, __COUNTER__) = \
        ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP

// Tiling on the device runs the same function.
#define DEVICE_IMPL_OP_OPTILING IMPL_OP
