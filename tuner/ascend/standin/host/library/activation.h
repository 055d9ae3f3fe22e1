// The temporary memory of the activation functions, and of dropout.
#pragma once

#include "temporaries.h"

namespace AscendC {

STANDIN_TEMPORARIES(GeGLU, 4, 0)
STANDIN_MAX_MIN_SIZE(Sigmoid, 1, 1)
STANDIN_FACTOR_SIZE(SwiGLU, 6, 0)
STANDIN_NO_TEMPORARIES(GetSiluTmpSize)
STANDIN_NO_TEMPORARIES(GetSwishTmpSize)

inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, uint32_t& max,
                                   uint32_t& min, bool = false) {
    standin::size_temporaries(standin::by_type(type_size, 6, 0), shape, type_size, max, min);
}

inline void GetReGluMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                  uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (reuse) return;
    if (type_size == float_bytes) {
        max = min = repeat_bytes;
    } else {
        size_temporaries(6, volume(shape) * type_size, max, min);
    }
}

inline uint32_t GetGeluMinTmpSize(const ge::Shape&, uint32_t) { return 3 * standin::repeat_bytes; }

inline uint32_t GetGeluMaxTmpSize(const ge::Shape& shape, uint32_t) {
    return 3 * std::max(standin::volume(shape) * standin::float_bytes, standin::repeat_bytes);
}

inline void GetGeluMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, uint32_t& max,
                                 uint32_t& min) {
    max = GetGeluMaxTmpSize(shape, type_size);
    min = GetGeluMinTmpSize(shape, type_size);
}

inline uint32_t GetDropOutMinTmpSize(const ge::Shape&, uint32_t, bool) {
    return 2 * standin::repeat_bytes;
}

inline uint32_t GetDropOutMaxTmpSize(const ge::Shape& shape, uint32_t, bool) {
    return 2 * std::max(standin::volume(shape) * standin::float_bytes, standin::repeat_bytes);
}

inline void GetDropOutMaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool reuse,
                                    uint32_t& max, uint32_t& min) {
    max = GetDropOutMaxTmpSize(shape, type_size, reuse);
    min = GetDropOutMinTmpSize(shape, type_size, reuse);
}

}  // namespace AscendC
