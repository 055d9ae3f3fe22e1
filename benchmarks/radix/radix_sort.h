// A radix sort of 32-bit keys, from the lowest digit up.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

// A wider digit saves passes over the keys, and costs a larger table in each.
constexpr int kDigitBits = 8;

// As if it were in a library: no caller's constant is folded into it.
__attribute__((noipa)) inline void sort_by_digit(const uint32_t* from, uint32_t* to, size_t count,
                                                 int shift, int bits, uint32_t* table) {
    const uint32_t digits = 1u << bits;
    std::memset(table, 0, digits * sizeof *table);
    for (size_t i = 0; i < count; ++i) ++table[from[i] >> shift & (digits - 1)];
    for (uint32_t digit = 0, start = 0; digit < digits; ++digit) {
        start += std::exchange(table[digit], start);
    }
    for (size_t i = 0; i < count; ++i) to[table[from[i] >> shift & (digits - 1)]++] = from[i];
}

// `table` has room for 65,536 counts. It returns where the sorted keys are.
inline uint32_t* radix_sort(uint32_t* keys, uint32_t* spare, size_t count, uint32_t* table) {
    const int bits = kDigitBits;
    for (int shift = 0; shift < 32; shift += bits) {
        sort_by_digit(keys, spare, count, shift, bits, table);
        std::swap(keys, spare);
    }
    return keys;
}
