// LerpClamp's output has the shape and the dtype of its first input.

#include "register/op_impl_registry.h"

namespace ops {

static ge::graphStatus InferLerpClampShape(gert::InferShapeContext* context) {
    const gert::Shape* start = context->GetInputShape(0);
    gert::Shape* y = context->GetOutputShape(0);
    if (start == nullptr || y == nullptr) {
        return ge::GRAPH_FAILED;
    }
    *y = *start;
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferLerpClampDataType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

IMPL_OP_INFERSHAPE(LerpClamp)
    .InferShape(InferLerpClampShape)
    .InferDataType(InferLerpClampDataType);

}  // namespace ops
