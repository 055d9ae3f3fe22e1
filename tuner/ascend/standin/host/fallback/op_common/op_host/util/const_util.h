// The base library's readers of an input's integers.
#pragma once

#include "../../log/log.h"

namespace Ops::Base {

using namespace ge;

template <class Element, class T>
bool GetValueToInteger(const gert::Tensor* tensor, T& value) {
    const Element* data = tensor->GetData<Element>();
    OP_CHECK_IF(!data || tensor->GetSize() == 0, OP_LOGE("", "an input has no values"),
                return false);
    value = static_cast<T>(*data);
    return true;
}

template <class Element>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
    const Element* data = tensor->GetData<Element>();
    OP_CHECK_IF(!data, OP_LOGE("", "an input has no values"), return false);
    shape.SetDimNum(0);
    for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) shape.AppendDim(data[i]);
    return true;
}

}  // namespace Ops::Base

namespace standin {

// Calls `read` with a value of the tensor's type, if that is a wide integer.
template <class Read>
bool read_integers(const gert::Tensor* tensor, Read read) {
    switch (tensor ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32: return read(int32_t{});
        case ge::DT_INT64: return read(int64_t{});
        case ge::DT_UINT32: return read(uint32_t{});
        case ge::DT_UINT64: return read(uint64_t{});
        default: return false;
    }
}

}  // namespace standin

namespace Ops::Base {

template <class Context, class T>
bool GetConstInt(const Context* context, int64_t input, T& value) {
    const gert::Tensor* tensor = context->GetInputTensor(input);
    return standin::read_integers(
        tensor, [&](auto type) { return GetValueToInteger<decltype(type)>(tensor, value); });
}

template <class Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape) {
    const gert::Tensor* tensor = context->GetInputTensor(input);
    return standin::read_integers(
        tensor, [&](auto type) { return GetValueToShape<decltype(type)>(tensor, shape); });
}

}  // namespace Ops::Base
