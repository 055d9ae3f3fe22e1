// The base library's shape inference for a broadcast. A workload's dimensions are all known.
#pragma once

#include "../log/log.h"

namespace Ops::Base {

inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second,
                           gert::Shape* output) {
    const bool is_longer = first->GetDimNum() > second->GetDimNum();
    const gert::Shape& shorter = is_longer ? *second : *first;
    gert::Shape result = is_longer ? *first : *second;
    const size_t lead = result.GetDimNum() - shorter.GetDimNum();
    for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
        const int64_t length = shorter.GetDim(axis), other = result.GetDim(lead + axis);
        if (length == 1 || length == other) continue;
        OP_CHECK_IF(other != 1,
                    OP_LOGE("", "shapes %s and %s do not broadcast", ToString(*first).c_str(),
                            ToString(*second).c_str()),
                    return false);
        result.SetDim(lead + axis, length);
    }
    *output = result;
    return true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* output) {
    if (shapes.empty()) return false;
    *output = *shapes[0];
    for (size_t i = 1; i < shapes.size(); ++i) {
        if (!BroadcastShape(output, shapes[i], output)) return false;
    }
    return true;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
    gert::Shape* output = context->GetOutputShape(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, output);
    *output = gert::Shape();
    for (size_t i = 0; i < inputs; ++i) {
        const gert::Shape* input = context->GetInputShape(i);
        OP_CHECK_NULL_WITH_CONTEXT(context, input);
        if (!BroadcastShape(output, input, output)) return ge::GRAPH_FAILED;
    }
    return inputs > 0 ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
    return InferShape4Broadcast(context, 2);
}

}  // namespace Ops::Base
