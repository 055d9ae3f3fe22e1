// A dynamic parameter's list of tensors, and their shapes.
#pragma once

#include "tensors.h"

namespace AscendC {

template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t elements = 1;
        for (uint32_t axis = 0; axis < rank_; ++axis) elements *= shape_[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, elements);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint32_t rank_ = 0, index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

// The list is 64-bit words: the offset in bytes of the addresses; for each tensor, its rank and
// then its shape; and the addresses. The high half of the first rank is the number of tensors.
class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(const void* list, uint32_t = 0, uint32_t = 0) { Init(list); }

    void Init(const void* list, uint32_t = 0, uint32_t = 0) {
        words_ = static_cast<const uint64_t*>(list);
    }
    uint32_t GetSize() const { return words_[1] >> 32; }

    template <class T>
    T* GetDataPtr(uint32_t index) const {
        return reinterpret_cast<T*>(words_[first_address() + index]);
    }

    template <class T>
    void GetDesc(TensorDesc<T>& tensor, uint32_t index) const {
        const uint64_t* own = words_ + 1 + (first_address() - 1) / GetSize() * index;
        tensor.rank_ = static_cast<uint32_t>(own[0]);
        tensor.index_ = index;
        tensor.data_ = GetDataPtr<T>(index);
        if (tensor.shape_) __builtin_memcpy(tensor.shape_, own + 1, tensor.rank_ * sizeof *own);
    }

private:
    uint64_t first_address() const { return words_[0] / sizeof(uint64_t); }

    const uint64_t* words_ = nullptr;
};

}  // namespace AscendC
