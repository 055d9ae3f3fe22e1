// How a vector call covers its operands: by a count, or by a mask, repeats and strides.
#pragma once

#include "tensors.h"

namespace AscendC {

struct UnaryRepeatParams {
    uint16_t dstBlkStride, srcBlkStride;
    uint8_t dstRepStride, srcRepStride;
    uint32_t blockNumber = DEFAULT_BLK_NUM;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;

    constexpr UnaryRepeatParams(uint16_t dstBlock = 1, uint16_t srcBlock = 1,
                                uint8_t dstRepeat = 8, uint8_t srcRepeat = 8, bool = false)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat),
          srcRepStride(srcRepeat) {}
};

struct BinaryRepeatParams {
    uint8_t dstBlkStride, src0BlkStride, src1BlkStride, dstRepStride, src0RepStride, src1RepStride;
    uint32_t blockNumber = DEFAULT_BLK_NUM;
    bool repeatStrideMode = false, strideSizeMode = false;

    constexpr BinaryRepeatParams(uint8_t dstBlock = 1, uint8_t src0Block = 1,
                                 uint8_t src1Block = 1, uint8_t dstRepeat = 8,
                                 uint8_t src0Repeat = 8, uint8_t src1Repeat = 8)
        : dstBlkStride(dstBlock), src0BlkStride(src0Block), src1BlkStride(src1Block),
          dstRepStride(dstRepeat), src0RepStride(src0Repeat), src1RepStride(src1Repeat) {}
};

}  // namespace AscendC

namespace standin {

// A tensor, or else a scalar, whose value does not matter.
struct Operand {
    const Local* tensor = nullptr;

    Operand() = default;
    Operand(const Local& tensor) : tensor(&tensor) {}
    template <class T, std::enable_if_t<!std::is_base_of_v<Local, T>, int> = 0>
    Operand(const T&) {}
};

// A number of elements from the start of a repeat, or two words with a bit for each.
struct Mask {
    uint64_t low, high = 0;
    bool is_bits = false;

    Mask(int64_t elements) : low(elements) {}
    template <class Word>
    Mask(const Word* words) : low(words[0]), high(words[1]), is_bits(true) {}
};

// In blocks: from one block of a repeat to the next, and from one repeat to the next.
struct Strides {
    int64_t block = 1, repeat = 8;
};

// The elements that a call reaches.
struct Lanes {
    int64_t repeats;
    int64_t extent, last_extent;  // up to the last one of a repeat, and of the last repeat
    int64_t elements;

    // The bytes of an operand from its start to the last that is reached.
    int64_t span(int bits, Strides strides) const;
};

// `bits` is the width of the widest operand. Unless the call sets the mask, the last one holds.
Lanes lanes_of(const char* call, int bits, bool sets_mask, Mask mask, int64_t repeats);
int64_t counted_elements(const char* call, bool sets_mask, int64_t count);

void set_mask(Mask mask);
void set_counter_mode(bool is_on);
void reset_mask();

}  // namespace standin

inline void set_mask_count() { standin::set_counter_mode(true); }
inline void set_mask_norm() { standin::set_counter_mode(false); }
inline void set_vector_mask(uint64_t high, uint64_t low) {
    const uint64_t words[] = {low, high};
    standin::set_mask(words);
}

namespace AscendC {

inline void SetMaskCount() { set_mask_count(); }
inline void SetMaskNorm() { set_mask_norm(); }
inline void ResetMask() { set_vector_mask(FULL_MASK, FULL_MASK); }
template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) { set_vector_mask(high, low); }
template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(int32_t elements) { standin::set_mask(elements); }

struct AscendCUtils {
    template <class T, bool isSetMask = true>
    static void SetMask(uint64_t high, uint64_t low) { set_vector_mask(high, low); }
    template <class T, bool isSetMask = true>
    static void SetMask(int32_t elements) { standin::set_mask(elements); }
    template <class T>
    static void SetMaskCount() { set_mask_count(); }
    template <class T>
    static void SetMaskNorm() { set_mask_norm(); }
    static void ResetMask() { AscendC::ResetMask(); }
    static void SetOverflow(uint64_t) {}
    static constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }
    static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
    static constexpr int32_t GetC0Count(int32_t bytes) { return ONE_BLK_SIZE / bytes; }
};

}  // namespace AscendC
