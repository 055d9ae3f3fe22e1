// A radix sort of 32-bit keys, from the lowest digit up.
#pragma once
#include <algorithm>
#include <cstddef>
#include <cstdint>

// A wider digit saves passes over the keys, and costs a larger table in each.
constexpr int kDigitBits = 8;

// `table` has room for 65,536 counts. It returns where the sorted keys are.
inline uint32_t* radix_sort(uint32_t* keys, uint32_t* spare, size_t count, uint32_t* table) {
    const int bits = kDigitBits;
    const uint32_t digits = 1u << bits;
    for (int shift = 0; shift < 32; shift += bits) {
        std::fill(table, table + digits, 0u);
        for (size_t i = 0; i < count; ++i) ++table[keys[i] >> shift & (digits - 1)];
        uint32_t start = 0;
        for (uint32_t digit = 0; digit < digits; ++digit) {
            const uint32_t length = table[digit];
            table[digit] = start;
            start += length;
        }
        for (size_t i = 0; i < count; ++i) spare[table[keys[i] >> shift & (digits - 1)]++] = keys[i];
        std::swap(keys, spare);
    }
    return keys;
}
