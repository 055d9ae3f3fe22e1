// DataCopy and DataCopyPad, and the calls that fill global memory.
#pragma once

#include "repeats.h"
#include "tensors.h"

namespace AscendC {

// In blocks of 32 bytes for DataCopy. For DataCopyPad, only the stride in the UB is.
struct DataCopyParams {
    uint16_t blockCount, blockLen;
    union { uint16_t srcStride, srcGap; };
    union { uint16_t dstStride, dstGap; };

    constexpr DataCopyParams(uint16_t count = 1, uint16_t length = 0, uint16_t source = 0,
                             uint16_t target = 0)
        : blockCount(count), blockLen(length), srcStride(source), dstStride(target) {}
};

struct DataCopyExtParams {
    using Stride = std::conditional_t<__CCE_AICORE__ == 310, int64_t, uint32_t>;

    uint16_t blockCount;
    uint32_t blockLen;
    Stride srcStride, dstStride;
    uint32_t rsv = 0;

    constexpr DataCopyExtParams(uint16_t count = 1, uint32_t length = 0, Stride source = 0,
                                Stride target = 0, uint32_t = 0)
        : blockCount(count), blockLen(length), srcStride(source), dstStride(target) {}
};

struct DataCopyPadParams {
    bool isPad;
    uint8_t leftPadding, rightPadding;
    uint64_t paddingValue;

    constexpr DataCopyPadParams(bool pads = false, uint8_t left = 0, uint8_t right = 0,
                                uint64_t value = 0)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}
};

template <class T>
struct DataCopyPadExtParams {
    bool isPad;
    uint8_t leftPadding, rightPadding;
    T paddingValue;

    constexpr DataCopyPadExtParams(bool pads = false, uint8_t left = 0, uint8_t right = 0,
                                   T value = T())
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}
};

enum class PaddingMode : uint8_t { Normal, Compact };
enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL,
    BLOCK_MODE_DEPTHWISE,
};

// Its modes are for the cube's memory.
struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
};

}  // namespace AscendC

namespace standin {

void copy_blocks(const Local& to, const Global& from, const AscendC::DataCopyParams& blocks);
void copy_blocks(const Global& to, const Local& from, const AscendC::DataCopyParams& blocks);
void copy_blocks(const Local& to, const Local& from, const AscendC::DataCopyParams& blocks);
AscendC::DataCopyParams blocks_of(int64_t elements, int bits);

void copy_padded(const Local& to, const Global& from, const AscendC::DataCopyExtParams& rows,
                 int left, int right, AscendC::PaddingMode mode);
void copy_padded(const Global& to, const Local& from, const AscendC::DataCopyExtParams& rows,
                 AscendC::PaddingMode mode);

inline AscendC::DataCopyExtParams extended(const AscendC::DataCopyParams& rows) {
    return {rows.blockCount, rows.blockLen, rows.srcStride, rows.dstStride};
}

void fill_global(const Global& tensor, int64_t elements);

}  // namespace standin

namespace AscendC {

#define STANDIN_DATA_COPY(To, From)                                                             \
    template <class T = void, class U = void>                                                   \
    void DataCopy(const standin::To& to, const standin::From& from,                             \
                  const DataCopyParams& blocks, const DataCopyEnhancedParams& = {}) {           \
        standin::copy_blocks(to, from, blocks);                                                 \
    }                                                                                           \
    template <class T = void, class U = void>                                                   \
    void DataCopy(const standin::To& to, const standin::From& from, uint32_t count) {           \
        standin::copy_blocks(to, from, standin::blocks_of(count, from.bits));                   \
    }
STANDIN_DATA_COPY(Local, Global)
STANDIN_DATA_COPY(Global, Local)
STANDIN_DATA_COPY(Local, Local)
#undef STANDIN_DATA_COPY

template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& to, const standin::Global& from,
                 const DataCopyExtParams& rows, const DataCopyPadExtParams<T>& pad) {
    standin::copy_padded(to, from, rows, pad.leftPadding, pad.rightPadding, mode);
}

template <class T = void, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const standin::Local& to, const standin::Global& from, const DataCopyParams& rows,
                 const DataCopyPadParams& pad) {
    standin::copy_padded(to, from, standin::extended(rows), pad.leftPadding, pad.rightPadding,
                         mode);
}

template <class T = void, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const standin::Global& to, const standin::Local& from,
                 const DataCopyExtParams& rows) {
    standin::copy_padded(to, from, rows, mode);
}

// Its first parameter makes this the better match for four values in braces.
template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& to, const standin::Local& from,
                 const DataCopyParams& rows) {
    standin::copy_padded(to, from, standin::extended(rows), mode);
}

// The implementation's own calls, which kernels use to copy a type as another.
template <class T, class Pad>
void DataCopyPadGm2UBImpl(T* to, const T* from, const DataCopyExtParams& rows, const Pad& pad) {
    standin::copy_padded(standin::local_at(to, standin::bits_of<T>), {(uint8_t*)from}, rows,
                         pad.leftPadding, pad.rightPadding, PaddingMode::Normal);
}
template <class T>
void DataCopyPadUB2GMImpl(T* to, const T* from, const DataCopyExtParams& rows) {
    standin::copy_padded({(uint8_t*)to}, standin::local_at(from), rows, PaddingMode::Normal);
}

template <class T = void, TPosition = TPosition::MAX>
void SetPadValue(standin::Operand) {}

template <class T = void>
void InitOutput(const standin::Global& tensor, uint32_t elements, standin::Operand = {}) {
    standin::fill_global(tensor, elements);
}
template <class T = void>
void InitGlobalMemory(const standin::Global& tensor, uint64_t elements, standin::Operand) {
    standin::fill_global(tensor, elements);
}
template <class T = void>
void Fill(const standin::Global& tensor, uint64_t elements, standin::Operand) {
    standin::fill_global(tensor, elements);
}

}  // namespace AscendC
