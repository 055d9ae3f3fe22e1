// The usual rule of an element-wise function: some temporary tensors, each as large as the input.
#pragma once

#include "vector_unit.h"

namespace standin {

constexpr uint32_t by_type(uint32_t type_size, uint32_t for_half, uint32_t for_float) {
    return type_size == float_bytes ? for_float : for_half;
}

// At the least, the function works on one repeat at a time.
inline void size_temporaries(uint32_t count, uint32_t bytes, uint32_t& max, uint32_t& min) {
    min = count * repeat_bytes;
    max = count * std::max(bytes, repeat_bytes);
}

// The same for a function that rejects an empty input.
inline void size_temporaries(uint32_t count, const ge::Shape& shape, uint32_t type_size,
                             uint32_t& max, uint32_t& min) {
    if (elements(shape) > 0) size_temporaries(count, elements(shape) * type_size, max, min);
}

}  // namespace standin

#define STANDIN_FACTOR_SIZE(Name, for_half, for_float) \
    inline void Get##Name##TmpBufferFactorSize(uint32_t type_size, uint32_t& count, \
                                               uint32_t& extra) { \
        extra = 0; \
        count = standin::by_type(type_size, for_half, for_float); \
    }

#define STANDIN_MAX_MIN_SIZE(Name, for_half, for_float) \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t type_size, bool, \
                                         uint32_t& max, uint32_t& min) { \
        const uint32_t count = standin::by_type(type_size, for_half, for_float); \
        standin::size_temporaries(count, shape, type_size, max, min); \
    }

#define STANDIN_TEMPORARIES(Name, for_half, for_float) \
    STANDIN_FACTOR_SIZE(Name, for_half, for_float) \
    STANDIN_MAX_MIN_SIZE(Name, for_half, for_float)

#define STANDIN_NO_TEMPORARIES(Function) \
    inline void Function(const ge::Shape&, uint32_t, bool, uint32_t& max, uint32_t& min) { \
        max = min = 0; \
    }
