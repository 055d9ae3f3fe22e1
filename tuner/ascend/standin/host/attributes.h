// An operator's attributes, and the lists that they hold.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "types.h"

namespace gert {

// A view of elements whose type the reader must know.
class ContinuousVector {
public:
    ContinuousVector(void* data, size_t size) : data_(data), size_(size), capacity_(size) {}

    // An empty one, followed by its room.
    template <class T>
    static std::unique_ptr<uint8_t[]> Create(size_t capacity) {
        return create(capacity, sizeof(T));
    }

    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return capacity_; }
    ge::graphStatus SetSize(size_t size);
    const void* GetData() const { return data_; }
    void* MutableData() { return data_; }

private:
    static std::unique_ptr<uint8_t[]> create(size_t capacity, size_t element_bytes);

    void* data_;
    size_t size_;
    size_t capacity_;
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector {
public:
    explicit ContinuousVectorVector(std::vector<ContinuousVector> lists)
        : lists_(std::move(lists)) {}

    size_t GetSize() const { return lists_.size(); }
    const ContinuousVector* Get(size_t index) const { return &lists_.at(index); }

private:
    std::vector<ContinuousVector> lists_;
};

class RuntimeAttrs {
public:
    size_t GetAttrNum() const { return values_.size(); }

    template <class T>
    const T* GetAttrPointer(size_t index) const {
        return static_cast<const T*>(at(index));
    }

    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }

    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }
    const ContinuousVectorVector* GetListListInt(size_t index) const {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }

    void append(bool value);
    void append(int64_t value);
    void append(float value);
    void append(const std::string& value);
    void append(const std::vector<bool>& values);
    void append(const std::vector<int64_t>& values);
    void append(const std::vector<float>& values);
    void append(const std::vector<std::vector<int64_t>>& lists);
    void extend(const RuntimeAttrs& others);

private:
    const void* at(size_t index) const;
    void* keep(const void* bytes, size_t size);
    template <class T>
    ContinuousVector keep_list(const std::vector<T>& values);
    template <class View>
    void append_view(View view);

    std::vector<const void*> values_;
    std::vector<std::shared_ptr<void>> storage_;
};

}  // namespace gert
