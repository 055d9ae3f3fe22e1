#pragma once
#include <algorithm>
#include <cstddef>

// The side of a tile, in elements.
constexpr std::size_t kBlock = 1024;

inline void Transpose(const float* in, float* out, std::size_t n) {
    for (std::size_t top = 0; top < n; top += kBlock) {
        for (std::size_t left = 0; left < n; left += kBlock) {
            const std::size_t bottom = std::min(top + kBlock, n);
            const std::size_t right = std::min(left + kBlock, n);
            for (std::size_t row = top; row < bottom; ++row) {
                for (std::size_t column = left; column < right; ++column) {
                    out[column * n + row] = in[row * n + column];
                }
            }
        }
    }
}
