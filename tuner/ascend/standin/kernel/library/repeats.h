// How the library's loops are counted on each chip.
#pragma once

#include "../core.h"

namespace standin {

// The 950's library is written with registers, and the others' with calls on tensors.
constexpr bool HAS_REGISTERS = __NPU_ARCH__ == 3510;

// A register is as long as a repeat of a call on tensors.
constexpr int64_t repeats_in(int64_t bytes) { return ceil_div(bytes, REPEAT_BYTES); }
constexpr int64_t blocks_in(int64_t bytes) { return ceil_div(bytes, BLOCK_BYTES); }

// On the 950 it is all one vector function. On other chips it takes `calls` calls.
inline void count_repeats(int64_t light, int64_t heavy, int64_t calls) {
    count_vector(Weight::light, light * REPEAT_BYTES, HAS_REGISTERS ? 1 : calls);
    count_vector(Weight::heavy, heavy * REPEAT_BYTES, 0);
}

}  // namespace standin
