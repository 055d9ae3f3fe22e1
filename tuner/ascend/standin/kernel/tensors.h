// LocalTensor and GlobalTensor: typed views that hold an address and no data.
#pragma once

#include "data.h"
#include "global_memory.h"
#include "local_memory.h"
#include "modes.h"

namespace standin {

// What `tensor(index)` gives: it reads when it is converted, and writes when it is assigned to.
template <class T, class Tensor>
struct Element {
    Tensor tensor;
    uint64_t index;

    // The API gives a reference, so what converts a T must convert this, in one step.
    struct Nothing {};
    using Widened = std::conditional_t<is_float<T> && std::is_class_v<T>, float, Nothing>;

    operator T() const { return tensor.GetValue(index); }
    operator Widened() const { return tensor.GetValue(index); }
    template <class U, std::enable_if_t<std::is_scalar_v<U>, int> = 0>
    explicit operator U() const { return (U)tensor.GetValue(index); }
    T operator=(T value) const { return tensor.SetValue(index, value), value; }
    T operator=(const Element& other) const { return *this = T(other); }
    T operator+=(T value) const { return *this = T(*this) + value; }
    T operator-=(T value) const { return *this = T(*this) - value; }
    T operator*=(T value) const { return *this = T(*this) * value; }
    T operator/=(T value) const { return *this = T(*this) / value; }
};

}  // namespace standin

namespace AscendC {

constexpr int K_MAX_DIM = 8;

struct ShapeInfo {
    uint8_t shapeDim = 0, originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {}, originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() = default;
    ShapeInfo(uint8_t rank, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, sizes, rank, sizes, format) {}
    ShapeInfo(uint8_t rank, const uint32_t sizes[], uint8_t originalRank,
              const uint32_t originalSizes[], DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        for (int n = 0; n < rank; ++n) shape[n] = sizes[n];
        for (int n = 0; n < originalRank; ++n) originalShape[n] = originalSizes[n];
    }
};

using TBufHandle = uint8_t*;
using TTagType = int32_t;

struct TBuffAddr {
    uint32_t dataLen = 0, bufferAddr = 0;
    TBufHandle bufferHandle = nullptr;
    uint8_t logicPos = static_cast<uint8_t>(TPosition::VECCALC);
};

template <class T>
using PrimT = T;

template <class T>
class LocalTensor : public standin::Local {
    static constexpr int BITS = standin::bits_of<std::remove_cv_t<T>>;

public:
    using PrimType = T;

    LocalTensor() : Local{0, nullptr, 0, BITS} {}
    explicit LocalTensor(const Local& view) : Local{view.offset, view.buffer, view.bytes, BITS} {}
    LocalTensor(TPosition position, uint32_t address, uint32_t elements)
        : Local(standin::placed(position, address, int64_t{elements} * BITS / 8, BITS)) {}

    // The device adds in 32 bits, so an index that has wrapped steps back.
    LocalTensor operator[](uint32_t index) const {
        int64_t step = int64_t{static_cast<int32_t>(index)} * BITS / 8;
        return LocalTensor(Local{offset + step, buffer, bytes - step});
    }
    template <class U>
    LocalTensor<U> ReinterpretCast() const { return LocalTensor<U>(*this); }

    T GetValue(uint32_t index) const {
        std::remove_cv_t<T> value;
        return standin::load(*this, index, &value) ? value : standin::made_up<decltype(value)>();
    }
    template <class U = T>
    void SetValue(uint32_t index, U value) const {
        T converted = static_cast<T>(value);
        standin::store(*this, index, &converted);
    }
    standin::Element<T, LocalTensor> operator()(uint32_t index) const { return {*this, index}; }

    uint64_t GetPhyAddr(uint32_t index = 0) const {
        return standin::local_address(buffer, offset + int64_t{index} * BITS / 8);
    }
    uint32_t GetSize() const { return bytes * 8 / BITS; }
    uint32_t GetLength() const { return bytes; }
    int32_t GetPosition() const { return static_cast<int32_t>(TPosition::VECCALC); }
    void SetSize(uint32_t elements) { bytes = bytes_of(elements); }
    void SetBufferLen(uint32_t length) { bytes = length; }
    void SetAddr(const TBuffAddr& address) {
        *this = LocalTensor(standin::placed(TPosition(address.logicPos), address.bufferAddr,
                                            address.dataLen, BITS));
    }
    template <class U>
    void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t index) {
        *this = LocalTensor(source[index]);
    }

    // A tensor does not carry these along, so they can be set but not read.
    void SetShapeInfo(const ShapeInfo&) {}
    void SetUserTag(TTagType) {}
    ShapeInfo GetShapeInfo() const { standin::uncounted("it calls GetShapeInfo"); }
    TTagType GetUserTag() const { standin::uncounted("it calls GetUserTag"); }
};

template <class T>
class GlobalTensor : public standin::Global {
    static constexpr int BITS = standin::bits_of<std::remove_cv_t<T>>;

public:
    using PrimType = T;

    GlobalTensor() : Global{nullptr, 0, BITS} {}
    explicit GlobalTensor(const Global& view) : Global{view.address, view.elements, BITS} {}

    void SetGlobalBuffer(const T* pointer, uint64_t size = 0) {
        address = (uint8_t*)pointer;
        elements = size;
    }
    GlobalTensor operator[](uint64_t index) const {
        return GlobalTensor(Global{(uint8_t*)GetPhyAddr(index), elements - index});
    }
    template <class U>
    GlobalTensor<U> ReinterpretCast() const {
        return GlobalTensor<U>(Global{address, elements * BITS / standin::bits_of<U>});
    }

    T GetValue(uint64_t index) const {
        std::remove_cv_t<T> value;
        return standin::load(*this, index, &value) ? value : standin::made_up<decltype(value)>();
    }
    void SetValue(uint64_t index, T value) const { standin::store(*this, index, &value); }
    standin::Element<T, GlobalTensor> operator()(uint64_t index) const { return {*this, index}; }

    T* GetPhyAddr(uint64_t index = 0) const {
        return (T*)(address + static_cast<int64_t>(index) * BITS / 8);
    }
    uint64_t GetSize() const { return elements; }
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode) {}
    void SetShapeInfo(const ShapeInfo&) {}
    ShapeInfo GetShapeInfo() const { standin::uncounted("it calls GetShapeInfo"); }
};

template <Hardware = Hardware::UB>
class LocalMemAllocator {
public:
    template <TPosition position, class T>
    LocalTensor<T> Alloc(uint32_t elements) {
        LocalTensor<T> tensor(position, next_, elements);
        next_ += (tensor.bytes + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE * ONE_BLK_SIZE;
        return tensor;
    }
    template <TPosition position, class T, uint32_t elements>
    LocalTensor<T> Alloc() { return Alloc<position, T>(elements); }
    template <class T>
    LocalTensor<T> Alloc(uint32_t elements) { return Alloc<TPosition::VECCALC, T>(elements); }
    template <class T, uint32_t elements>
    LocalTensor<T> Alloc() { return Alloc<T>(elements); }
    uint32_t GetCurAddr() const { return next_; }

private:
    uint32_t next_ = 0;
};

}  // namespace AscendC
