// The base library's shape inference for a reduction.
#pragma once

#include "../log/log.h"
#include "util/shape_util.h"

namespace standin {

template <class T>
ge::graphStatus reduce_shape(const gert::Shape& input, const T* axes, int32_t count, bool keeps,
                             gert::Shape& output) {
    const int64_t rank = input.GetDimNum();
    uint64_t reduced = 0;  // a bit an axis
    for (int32_t i = 0; i < count && (rank > 0 || keeps); ++i) {
        const int64_t axis = axes[i], bound = rank > 0 ? rank : 1;
        OP_CHECK_IF(!Ops::Base::CheckAxisBounds(bound, axis),
                    OP_LOGE("", "a rank of %" PRId64 " has no axis %" PRId64, rank, axis),
                    return ge::GRAPH_FAILED);
        reduced |= uint64_t{1} << (axis < 0 ? axis + bound : axis);
    }
    gert::Shape result;
    for (int64_t axis = 0; axis < rank; ++axis) {
        const bool is_reduced = reduced >> axis & 1;
        if (keeps || !is_reduced) result.AppendDim(is_reduced ? 1 : input.GetDim(axis));
    }
    output = result;
    return ge::GRAPH_SUCCESS;
}

}  // namespace standin

namespace Ops::Base {

template <class T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* input, const T* axes, int32_t count,
                                       gert::Shape* output) {
    return standin::reduce_shape(*input, axes, count, true, *output);
}

template <class T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* input, const T* axes, int32_t count,
                                          gert::Shape* output) {
    return standin::reduce_shape(*input, axes, count, false, *output);
}

template <class T>
ge::graphStatus ReduceDims(const gert::Shape* input, const gert::Tensor* axes, int32_t count,
                           bool keeps, gert::Shape* output) {
    return standin::reduce_shape(*input, count ? axes->GetData<T>() : nullptr, count, keeps,
                                 *output);
}

// The second input holds the axes, and the first attribute says whether they stay, with length 1.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    const gert::Shape* input = context->GetInputShape(0);
    const gert::Tensor* axes = context->GetInputTensor(1);
    const bool* keeps = context->GetAttrs()->GetAttrPointer<bool>(0);
    gert::Shape* output = context->GetOutputShape(0);
    if (!input || !axes || !keeps || !output) return ge::GRAPH_FAILED;
    const int32_t count = axes->GetShapeSize();
    if (count == 0 || axes->GetDataType() == ge::DT_INT32) {
        return ReduceDims<int32_t>(input, axes, count, *keeps, output);
    }
    OP_CHECK_IF(axes->GetDataType() != ge::DT_INT64,
                OP_LOGE(context, "the axes must be int32 or int64"), return ge::GRAPH_FAILED);
    return ReduceDims<int64_t>(input, axes, count, *keeps, output);
}

}  // namespace Ops::Base
