// The mask register, and the elements that a call reaches under it.
#include "repeats.h"

#include <algorithm>

namespace standin {
namespace {

bool is_counter_mode;
Mask mask_register(0);

int64_t repeat_span(int64_t elements, int bits, int64_t block_stride) {
    const int64_t bytes = ceil_div(elements * bits, 8), blocks = (bytes - 1) / BLOCK_BYTES;
    if (block_stride == 0) return std::min(bytes, BLOCK_BYTES);
    return bytes + blocks * (block_stride - 1) * BLOCK_BYTES;
}

int64_t highest_bit(uint64_t word) { return word ? 64 - __builtin_clzll(word) : 0; }

}  // namespace

int64_t Lanes::span(int bits, Strides strides) const {
    if (elements <= 0) return 0;
    const int64_t step = strides.repeat * BLOCK_BYTES;
    const int64_t last = (repeats - 1) * step + repeat_span(last_extent, bits, strides.block);
    if (repeats == 1 || extent == last_extent) return last;
    return std::max(last, (repeats - 2) * step + repeat_span(extent, bits, strides.block));
}

Lanes lanes_of(const char* call, int bits, bool sets_mask, Mask mask, int64_t repeats) {
    if (sets_mask) mask_register = mask;
    auto [low, high, is_bits] = mask_register;
    const int64_t full = REPEAT_BYTES * 8 / bits;
    if (is_counter_mode) {
        const int64_t elements = static_cast<uint32_t>(low);
        return {ceil_div(elements, full), full, (elements - 1) % full + 1, elements};
    }
    check_range(call, "number of repeats", repeats, AscendC::MAX_REPEAT_TIMES);
    repeats = static_cast<uint8_t>(repeats);
    if (!is_bits) {
        // The largest mask means all, whatever the type.
        if (sets_mask && low != AscendC::FULL_MASK_LEN) check_range(call, "mask", low, full);
        const int64_t active = std::min<uint64_t>(low, full);
        return {repeats, active, active, repeats * active};
    }
    if (full <= 64) high = 0;
    const int64_t extent = std::min(full, high ? 64 + highest_bit(high) : highest_bit(low));
    const int64_t active = __builtin_popcountll(low) + __builtin_popcountll(high);
    return {repeats, extent, extent, repeats * std::min(active, full)};
}

int64_t counted_elements(const char* call, bool sets_mask, int64_t count) {
    if (!sets_mask && is_counter_mode) return static_cast<uint32_t>(mask_register.low);
    // Before the 950, such a call works in counter mode, and leaves the normal one behind.
    if (sets_mask && __CCE_AICORE__ != 310) reset_mask();
    if (count < 0) check_range(call, "count", count, INT32_MAX);
    return std::max<int64_t>(count, 0);
}

void set_mask(Mask mask) { mask_register = mask; }

void set_counter_mode(bool is_on) { is_counter_mode = is_on; }

void reset_mask() {
    is_counter_mode = false;
    AscendC::ResetMask();
}

}  // namespace standin
