// A tensor as the host sees it: a description, and data only if the workload gives its values.
#pragma once

#include <string>

#include "shape.h"
#include "types.h"

namespace gert {

// No tensor here has dimensions to expand.
class ExpandDimsType {
public:
    uint64_t GetFullSize() const { return 0; }
    bool IsExpandIndex(uint64_t) const { return false; }
};

struct StorageFormat {
    StorageFormat() = default;
    StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType&)
        : origin_(origin), storage_(storage) {}

    ge::Format GetOriginFormat() const { return origin_; }
    ge::Format GetStorageFormat() const { return storage_; }
    ExpandDimsType GetExpandDimsType() const { return {}; }
    void SetOriginFormat(ge::Format format) { origin_ = format; }
    void SetStorageFormat(ge::Format format) { storage_ = format; }

    bool operator==(const StorageFormat& other) const {
        return origin_ == other.origin_ && storage_ == other.storage_;
    }
    bool operator!=(const StorageFormat& other) const { return !(*this == other); }

private:
    ge::Format origin_ = ge::FORMAT_ND;
    ge::Format storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    ExpandDimsType GetExpandDimsType() const { return {}; }
    bool IsExist() const { return true; }
    void SetDataType(ge::DataType type) { type_ = type; }
    void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
    void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }

private:
    ge::DataType type_ = ge::DT_UNDEFINED;
    StorageFormat format_;
};

enum TensorPlacement : int32_t {
    kOnDeviceHbm,
    kOnHost,
    kFollowing,
    kOnDeviceP2p,
    kTensorPlacementEnd
};

// The shape is the first base because operators cast between a tensor and its shape.
class Tensor : public StorageShape, public CompileTimeTensorDesc {
public:
    Tensor() = default;
    // `data` has the elements' bytes, or is empty if they are not known.
    Tensor(std::string name, const Shape& shape, ge::DataType type, ge::Format format,
           std::string data);

    const StorageShape& GetShape() const { return *this; }
    StorageShape& GetShape() { return *this; }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
    TensorPlacement GetPlacement() const { return data_.empty() ? kOnDeviceHbm : kOnHost; }

    // Ends the request if the data is not known.
    const void* GetAddr() const;

    template <class T>
    const T* GetData() const {
        return static_cast<const T*>(GetAddr());
    }

private:
    std::string name_;
    std::string data_;
};

using TensorV2 = Tensor;

}  // namespace gert
