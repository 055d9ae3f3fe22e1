// Numbers on the host: the dtypes' bits, and seeded inputs.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "fail.h"

namespace harness {

using Values = std::vector<float>;

struct Dtype {
    aclDataType code;
    size_t bytes;
    // A few roundings of the dtype. For float32, the error of the vector unit's Ln and Exp.
    float tolerance;

    // To the nearest, ties to even. The value must be in the dtype's range.
    void store(float value, char* to) const {
        uint32_t bits;
        std::memcpy(&bits, &value, 4);
        if (code == ACL_FLOAT) return void(std::memcpy(to, &bits, 4));
        const uint16_t narrow = code == ACL_BF16 ? shifted(bits, 16) : half(value, bits);
        std::memcpy(to, &narrow, 2);
    }

    float load(const char* from) const {
        float value;
        if (code == ACL_FLOAT) return std::memcpy(&value, from, 4), value;
        uint16_t narrow;
        std::memcpy(&narrow, from, 2);
        const uint32_t bits = code == ACL_BF16 ? uint32_t{narrow} << 16 : (narrow & 0x7fffu) << 13;
        std::memcpy(&value, &bits, 4);
        if (code == ACL_BF16) return value;
        if ((narrow & 0x7c00) == 0x7c00) value = narrow & 0x3ff ? NAN : INFINITY;
        // The factor moves the exponent's bias from 15 to 127.
        return value * (narrow & 0x8000 ? -0x1p112f : 0x1p112f);
    }

    float round(float value) const {
        char stored[4];
        store(value, stored);
        return load(stored);
    }

  private:
    static uint32_t shifted(uint32_t bits, int by) {
        return (bits + (1u << (by - 1)) - 1 + (bits >> by & 1)) >> by;
    }

    static uint32_t half(float value, uint32_t bits) {
        const uint32_t sign = bits >> 16 & 0x8000;
        if (std::fabs(value) < 0x1p-14f) return sign | std::lrint(std::fabs(value) * 0x1p24f);
        return sign | (shifted(bits & 0x7fffffff, 13) - (112u << 10));
    }
};

constexpr Dtype FLOAT32{ACL_FLOAT, 4, 1e-4f};
constexpr Dtype FLOAT16{ACL_FLOAT16, 2, 0x1p-9f};
constexpr Dtype BFLOAT16{ACL_BF16, 2, 0x1p-6f};

inline Dtype dtype(const std::string& name) {
    if (name == "float32") return FLOAT32;
    if (name == "float16") return FLOAT16;
    if (name == "bfloat16") return BFLOAT16;
    fail("dtype: '%s' is not float32, float16 or bfloat16", name.c_str());
}

// The seed is fixed, so every candidate is checked and timed on the same data.
class Random {
  public:
    int64_t below(uint32_t limit) { return uint64_t{next()} * limit >> 32; }
    float between(float low, float high) { return low + (high - low) * (next() * 0x1p-32f); }
    float sign() { return below(2) ? 1 : -1; }

  private:
    uint32_t next() {
        state_ = state_ * 6364136223846793005u + 1442695040888963407u;
        return state_ >> 32;
    }

    uint64_t state_ = 0x9e3779b97f4a7c15u;
};

}  // namespace harness
