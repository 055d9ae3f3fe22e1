// A tensor as the host sees it: a description, and data only if the workload gives its values.
#pragma once

#include <memory>
#include <utility>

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

class TensorData {
public:
    TensorData(void* address = nullptr, std::nullptr_t manager = nullptr, size_t bytes = 0,
               TensorPlacement placement = kOnHost)
        : address_(address), placement_(placement) {}

    void* GetAddr() const { return address_; }
    TensorPlacement GetPlacement() const { return placement_; }

private:
    void* address_;
    TensorPlacement placement_;
};

// The shape is the first base because operators cast between a tensor and its shape.
// It owns nothing, as tests copy its bytes.
class Tensor : public StorageShape, public CompileTimeTensorDesc {
public:
    Tensor() = default;
    Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type);
    Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement,
           ge::DataType type, void* address, std::nullptr_t manager = nullptr);
    // A workload's. `data` has the elements' bytes, or is null if they are not known.
    Tensor(const char* name, const Shape& shape, ge::DataType type, ge::Format format, void* data);

    static std::unique_ptr<uint8_t[]> CreateFollowing(int64_t elements, ge::DataType type,
                                                      size_t& total_bytes);

    const StorageShape& GetShape() const { return *this; }
    StorageShape& GetShape() { return *this; }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
    TensorPlacement GetPlacement() const { return data_.GetPlacement(); }
    void SetPlacement(TensorPlacement placement) { data_ = {data_.GetAddr(), {}, 0, placement}; }
    void SetData(const TensorData& data) { data_ = data; }

    // Only a test makes a view, which has strides.
    const Stride& GetStride() const { return stride_; }
    Stride& MutableStride() { return stride_; }
    int64_t GetOffset() const { return offset_; }
    void SetOffset(int64_t offset) { offset_ = offset; }

    // Ends the request if a workload does not give the data.
    const void* GetAddr() const;
    void* GetAddr() { return const_cast<void*>(std::as_const(*this).GetAddr()); }

    template <class T>
    const T* GetData() const {
        return static_cast<const T*>(GetAddr());
    }

    template <class T>
    T* GetData() {
        return static_cast<T*>(GetAddr());
    }

private:
    const char* name_ = nullptr;  // of a workload's tensor
    TensorData data_;
    Stride stride_;
    int64_t offset_ = 0;
};

using TensorV2 = Tensor;

}  // namespace gert
