// The made-up values of each fill.
#include "data.h"

#include <algorithm>
#include <cmath>

#include "core.h"

namespace standin {
namespace {

Fill current_fill;
int64_t most_made_up;
void (*on_too_many)();

// From 0 to `count` - 1, and the same whenever a core is run again.
int64_t scattered(int64_t position, int64_t count) {
    return mixed(mixed(1, position), core.index) % count;
}

int64_t next_position() {
    if (++core.made_up > most_made_up) on_too_many();
    return core.made_up;
}

}  // namespace

void fill_with(Fill fill, int64_t most, void (*too_many)()) {
    current_fill = fill, most_made_up = most, on_too_many = too_many;
}

double made_up_real() {
    const int64_t position = next_position();
    switch (current_fill) {
        case Fill::varying: return (scattered(position, 64) - 31.5) / 8;
        case Fill::falling: return -1.25 - position / 4.0;
        case Fill::rising: return position / 4.0;
        case Fill::small: return 1e-4;
        case Fill::large: return INFINITY;
        case Fill::missing: return NAN;
        case Fill::zero: return 0;
        default: return 0.75;
    }
}

int64_t made_up_integer() {
    const int64_t position = next_position();
    switch (current_fill) {
        case Fill::varying: return scattered(position, 8);
        case Fill::falling: return -position;
        case Fill::rising: return position;
        case Fill::missing: return -100;
        case Fill::small: return 0;
        case Fill::large: return 30011;
        default: return 1;
    }
}

int64_t made_up_count(int64_t most) {
    return current_fill == Fill::large ? (next_position(), most)
                                       : std::clamp<int64_t>(made_up_integer(), 0, most);
}

void make_up_words(void* memory, int64_t bytes) {
    const int64_t position = next_position();
    for (int64_t at = 0; at < bytes; at += sizeof(uint32_t)) {
        uint32_t word = 1;
        // These two have their sign and size as any integer or float of 16 or 32 bits.
        if (current_fill == Fill::falling) word = 0xBFC0BFC0;
        if (current_fill == Fill::large) word = 0x47004700;
        if (current_fill == Fill::small) word = 0;
        if (current_fill == Fill::varying) word = scattered(position + at, 8);
        __builtin_memcpy(static_cast<char*>(memory) + at, &word, std::min<int64_t>(4, bytes - at));
    }
}

}  // namespace standin
