// Keeps what operators register.
#include "registry.h"

namespace standin {

Implementation& implementation_of(const std::string& type) {
    static std::map<std::string, Implementation> implementations;
    return implementations[type];
}

}  // namespace standin

namespace gert {

OpImplRegisterV2::OpImplRegisterV2(const char* type)
    : target_(&standin::implementation_of(type)) {}

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function) {
    if (!target_->infer_shape) target_->infer_shape = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function) {
    if (!target_->infer_data_type) target_->infer_data_type = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput() {
    return InferDataType([](InferDataTypeContext* context) {
        for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
            context->SetOutputDataType(i, context->GetInputDataType(0));
        }
        return ge::GRAPH_SUCCESS;
    });
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t) {
    if (!target_->tiling) target_->tiling = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::GenSimplifiedKey(UINT32 (*function)(TilingContext*, char*)) {
    if (!target_->simplified_key) target_->simplified_key = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::parse_with(TilingParseFunc function,
                                               std::shared_ptr<void> (*create)()) {
    if (!target_->new_compile_info) {
        target_->tiling_parse = function;
        target_->new_compile_info = create;
    }
    return *this;
}

std::shared_ptr<void> OpImplRegisterV2::own(void* info, void (*destroy)(void*)) {
    return {info, destroy};
}

}  // namespace gert
