// A call's tensors: finding them, and reading their data.
#include "node.h"

#include "../batch.h"

namespace gert {

Tensor::Tensor(std::string name, const Shape& shape, ge::DataType type, ge::Format format,
               std::string data)
    : name_(std::move(name)), data_(std::move(data)) {
    MutableOriginShape() = MutableStorageShape() = shape;
    SetDataType(type);
    SetOriginFormat(format);
    SetStorageFormat(format);
}

const void* Tensor::GetAddr() const {
    if (!data_.empty()) return data_.data();
    if (GetShapeSize() == 0) return nullptr;
    standin::unsupported("the data of " + name_ + "; give that tensor's `values`");
}

}  // namespace gert

namespace standin {

void Arguments::end_parameter() {
    size_t start = 0;
    if (!parameters.empty()) {
        start = parameters.back().GetInstanceStart() + parameters.back().GetInstanceNum();
    }
    parameters.emplace_back(start, tensors.size() - start);
}

const gert::AnchorInstanceInfo* Arguments::parameter(size_t index) const {
    return index < parameters.size() ? &parameters[index] : nullptr;
}

const gert::Tensor* Arguments::at(size_t index) const {
    return index < tensors.size() ? &tensors[index] : nullptr;
}

const gert::Tensor* Arguments::of(size_t index, size_t instance) const {
    const gert::AnchorInstanceInfo* place = parameter(index);
    if (!place || instance >= place->GetInstanceNum()) return nullptr;
    return at(place->GetInstanceStart() + instance);
}

}  // namespace standin
