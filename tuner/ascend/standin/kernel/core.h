// The core that is running: what it has done so far, and the limits that it broke.
#pragma once

#include <cstdint>

namespace standin {

constexpr int64_t BLOCK_BYTES = 32;
constexpr int64_t REPEAT_BYTES = 256;

// One core's part of the fields of tuner.Work. Vector work is in bytes, 4 to a float32 element.
struct Counters {
    int64_t bytes, written_bytes, atomic_bytes, single_buffered_bytes, transfers;
    int64_t scalar_reads, barriers, syncs;
    int64_t vector_calls, light_bytes, heavy_bytes;
};

struct Core {
    int64_t index;
    Counters counters;
    uint64_t addresses;  // a digest of where in global memory it went, in order
    int64_t made_up;     // how many of the values that it read were made up
    bool atomic;         // whether copies to global memory combine with what is there
};

extern Core core;

// Heavy: logarithms, exponentials, divisions, roots and reductions.
enum class Weight { light, heavy };

// Counts `calls` vector instructions that together pass over `bytes` of their widest operand.
void count_vector(Weight weight, int64_t bytes, int64_t calls = 1);

enum class Limit { ub, buffer, tensor, alignment, limit, queue };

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

}  // namespace standin
