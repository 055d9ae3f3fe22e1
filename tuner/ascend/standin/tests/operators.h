// How a test looks up an operator's functions, and the calls of them that gave a plan.
#pragma once

#include "../host/registry.h"
#include "builders.h"

namespace gert {

struct OpImplKernelRegistry {
    using TilingKernelFunc = OpImplRegisterV2::TilingKernelFunc;
    using KernelFunc = OpImplRegisterV2::KernelFunc;
    using InferShapeKernelFunc = OpImplRegisterV2::InferShapeKernelFunc;
    using InferDataTypeKernelFunc = OpImplRegisterV2::InferDataTypeKernelFunc;

    struct OpImplFunctions {
        TilingKernelFunc tiling;
        KernelFunc tiling_parse;
        InferShapeKernelFunc infer_shape;
        InferDataTypeKernelFunc infer_datatype;
        UINT32 (*gen_simplifiedkey)(TilingContext*, char*);
    };
    using OpImplFunctionsV2 = OpImplFunctions;
};

class OpImplSpaceRegistryV2 {
public:
    // Ends the case for an operator that is not built with this one.
    const OpImplKernelRegistry::OpImplFunctions* GetOpImpl(const char* type) const;
    const OpImplKernelRegistry::OpImplFunctions* GetOpImpl(const std::string& type) const;
};

class DefaultOpImplSpaceRegistryV2 {
public:
    static DefaultOpImplSpaceRegistryV2& GetInstance();
    std::shared_ptr<OpImplSpaceRegistryV2> GetSpaceRegistry() const;
    void SetSpaceRegistry(const std::shared_ptr<OpImplSpaceRegistryV2>&) {}
};

}  // namespace gert

namespace standin::tests {

struct Registry : gert::OpImplSpaceRegistryV2 {
    static Registry& GetInstance();
};

// Only on request, as it reads tensors' data, of which a test may give too little.
void keep_calls();
void note_context(const gert::TilingContext& context, const Draft& draft);
void forget_context(const gert::TilingContext& context);
std::string calls_json();

}  // namespace standin::tests
