// The base library's half. It holds bits; its conversions, which are not IEEE's, fail by name.
#pragma once

#include <cstdint>

namespace Ops::Base {

struct tagFp16 {
    tagFp16() = default;
    tagFp16(uint16_t bits) : val(bits) {}
    template <class T> tagFp16(const T& number) { *this = static_cast<float>(number); }

    tagFp16& operator=(const float& number);
    operator float() const;
    float toFloat() const;
    double toDouble() const;
    int IsInf() const;

    uint16_t val = 0;
};

using fp16_t = tagFp16;

}  // namespace Ops::Base
