// The core that is running: what it has done so far, and the limits that it broke.
#pragma once

#include <cstdint>

namespace standin {

constexpr int64_t BLOCK_BYTES = 32;
constexpr int64_t REPEAT_BYTES = 256;

// One core's part of the fields of tuner.Work. Vector work is in bytes, 4 to a float32 element.
struct Counters {
    int64_t bytes, written_bytes, atomic_bytes, single_buffered_bytes, transfers;
    int64_t scalar_reads, scalar_accesses, barriers, syncs;
    int64_t vector_calls, light_bytes, heavy_bytes;

    bool operator==(const Counters& other) const {
        return __builtin_memcmp(this, &other, sizeof other) == 0;
    }
};

struct Core {
    int64_t index;
    Counters counters;
    uint64_t accesses;   // a digest of the tensors that it reached and the lengths, in order
    uint64_t addresses;  // a digest of where that was, and of the limits that it broke
    int64_t made_up;     // how many of the values that it read were made up
    int64_t full_syncs;  // the syncs that end only when every core has come to them
    uint32_t flags_set;  // by CrossCoreSetFlag
    int vector_scopes;   // how deep it is in code for the 950's vector registers
    bool atomic;         // whether copies to global memory combine with what is there

    // About how long it took to run here.
    int64_t steps() const {
        return counters.vector_calls + counters.transfers + counters.scalar_accesses + made_up;
    }
};

extern Core core;

constexpr int64_t ceil_div(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t whole_blocks(int64_t bytes) {
    return ceil_div(bytes, BLOCK_BYTES) * BLOCK_BYTES;
}

constexpr uint64_t mixed(uint64_t digest, uint64_t value) {
    digest = (digest ^ value) * 0x9E3779B97F4A7C15;
    return digest ^ (digest >> 29);
}

// Heavy: logarithms, exponentials, divisions, roots and reductions.
enum class Weight { light, heavy };

// Counts `calls` vector instructions that together pass over `bytes` of their widest operand.
void count_vector(Weight weight, int64_t bytes, int64_t calls = 1);

enum class Limit { ub, buffer, tensor, alignment, limit, queue, result };

// Records a broken limit, and lets the kernel go on. The worst excess of each place is kept.
// `place` must not depend on the plan. The cause is formatted as by printf.
[[gnu::cold, gnu::format(printf, 5, 6)]] void violate(Limit kind, const char* place,
                                                      int64_t excess, bool writes,
                                                      const char* cause, ...);

// Records a violation unless `value`, the argument `what` of `call`, is from 0 to `most`.
void check_range(const char* call, const char* what, int64_t value, int64_t most);

// Ends the count, because the work cannot be known. `cause` reads like "it uses the cube".
[[noreturn]] void uncounted(const char* cause);
[[noreturn]] void uses_cube();
[[noreturn]] void depends_on_data();

}  // namespace standin
