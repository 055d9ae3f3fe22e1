// A call's tensors: finding them, and reading their data.
#include "node.h"

#include "../batch.h"

namespace gert {

Tensor::Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type)
    : StorageShape(shape) {
    SetDataType(type);
    SetOriginFormat(format.GetOriginFormat());
    SetStorageFormat(format.GetStorageFormat());
}

Tensor::Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement,
               ge::DataType type, void* address, std::nullptr_t)
    : Tensor(shape, format, type) {
    data_ = {address, nullptr, 0, placement};
}

Tensor::Tensor(const char* name, const Shape& shape, ge::DataType type, ge::Format format,
               void* data)
    : Tensor({}, {format, format, {}}, data ? kOnHost : kOnDeviceHbm, type, data) {
    name_ = name;
    MutableOriginShape() = MutableStorageShape() = shape;
}

std::unique_ptr<uint8_t[]> Tensor::CreateFollowing(int64_t elements, ge::DataType type,
                                                   size_t& total_bytes) {
    total_bytes = sizeof(Tensor) + ge::GetSizeInBytes(elements, type);
    auto bytes = std::make_unique<uint8_t[]>(total_bytes);
    new (bytes.get()) Tensor({}, {}, kFollowing, type, nullptr);
    return bytes;
}

const void* Tensor::GetAddr() const {
    if (GetPlacement() == kFollowing) return this + 1;
    if (data_.GetAddr() || !name_ || GetShapeSize() == 0) return data_.GetAddr();
    standin::unsupported(std::string("the data of ") + name_ + "; give that tensor's `values`");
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
