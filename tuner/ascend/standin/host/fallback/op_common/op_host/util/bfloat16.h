// The base library's bfloat16: the upper half of a float.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

namespace Ops::Base {

struct bfloat16 {
    bfloat16() = default;

    // To the nearest, and a tie to even.
    bfloat16(float number) {
        uint32_t bits;
        std::memcpy(&bits, &number, sizeof bits);
        value = std::isnan(number) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }

    explicit operator float() const {
        const uint32_t bits = uint32_t{value} << 16;
        float number;
        std::memcpy(&number, &bits, sizeof number);
        return number;
    }

    uint16_t value = 0;
};

}  // namespace Ops::Base
