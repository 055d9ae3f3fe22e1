// Shapes and strides, as the runtime's contexts give them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace standin {

// A number for each dimension.
class Dimensions {
public:
    static constexpr size_t kMaxDimNum = 25;

    Dimensions() = default;
    Dimensions(const std::initializer_list<int64_t>& values) {
        if (values.size() > kMaxDimNum) return;
        for (int64_t value : values) append(value);
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    const int64_t& operator[](size_t index) const { return values_[index]; }
    int64_t& operator[](size_t index) { return values_[index]; }

protected:
    int64_t get(size_t index) const { return index < kMaxDimNum ? values_[index] : INT64_MIN; }

    // As in CANN, the rank grows only to `index`, so it leaves the new value out.
    void set(size_t index, int64_t value) {
        if (index >= kMaxDimNum) return;
        values_[index] = value;
        if (rank_ < index) rank_ = index;
    }

    void append(int64_t value) {
        if (rank_ < kMaxDimNum) values_[rank_++] = value;
    }

    bool equals(const Dimensions& other) const {
        if (rank_ != other.rank_) return false;
        for (size_t i = 0; i < rank_; ++i) {
            if (values_[i] != other.values_[i]) return false;
        }
        return true;
    }

private:
    size_t rank_ = 0;
    int64_t values_[kMaxDimNum] = {};
};

}  // namespace standin

namespace gert {

struct Shape : standin::Dimensions {
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims) : Dimensions(dims) {}

    bool operator==(const Shape& other) const { return equals(other); }
    bool operator!=(const Shape& other) const { return !equals(other); }
    bool IsScalar() const { return GetDimNum() == 0; }
    void SetScalar() { SetDimNum(0); }
    int64_t GetDim(size_t index) const { return get(index); }
    void SetDim(size_t index, int64_t dim) { set(index, dim); }

    Shape& AppendDim(int64_t dim) {
        append(dim);
        return *this;
    }

    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t i = 0; i < GetDimNum(); ++i) {
            if (__builtin_mul_overflow(size, (*this)[i], &size)) return kInvalidDimValue;
        }
        return size;
    }
};

struct Stride : standin::Dimensions {
    static constexpr int64_t kInvalidStrideValue = INT64_MIN;

    Stride() = default;
    Stride(const std::initializer_list<int64_t>& strides) : Dimensions(strides) {}

    bool operator==(const Stride& other) const { return equals(other); }
    bool operator!=(const Stride& other) const { return !equals(other); }
    int64_t GetStride(size_t index) const { return get(index); }
    void SetStride(size_t index, int64_t stride) { set(index, stride); }

    Stride& AppendStride(int64_t stride) {
        append(stride);
        return *this;
    }
};

struct StorageShape {
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin,
                 const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }

    bool operator==(const StorageShape& other) const {
        return origin_ == other.origin_ && storage_ == other.storage_;
    }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_;
    Shape storage_;
};

template <class T>
class Range {
public:
    Range() = default;
    Range(T* min, T* max) : min_(min), max_(max) {}
    explicit Range(T* only) : Range(only, only) {}

    const T* GetMin() const { return min_; }
    const T* GetMax() const { return max_; }
    T* GetMin() { return min_; }
    T* GetMax() { return max_; }
    void SetMin(T* min) { min_ = min; }
    void SetMax(T* max) { max_ = max; }

private:
    T* min_ = nullptr;
    T* max_ = nullptr;
};

}  // namespace gert
