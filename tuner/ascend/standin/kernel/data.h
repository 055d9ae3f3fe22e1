// The values that stand for tensor data. A kernel that reads any is run again with others.
#pragma once

#include <cstdint>

#include "scalars.h"

namespace standin {

// Each notes that the kernel has read data.
double made_up_real();
int64_t made_up_integer();
int64_t made_up_count(int64_t most);  // from 0 to `most`, such as how many elements a mask keeps

template <class T>
T made_up() {
    if constexpr (is_float<T>) {
        return static_cast<T>(made_up_real());
    } else if constexpr (std::is_arithmetic_v<T>) {
        return static_cast<T>(made_up_integer());
    } else {
        T value;
        __builtin_memset(static_cast<void*>(&value), int(made_up_integer()), sizeof value);
        return value;
    }
}

// `falling` is negative, and `missing` is what marks a gap: NaN, or the usual label to ignore.
enum class Fill { ordinary, varying, falling, rising, small, large, missing, zero };

// Beyond `most` values, `too_many` is called. It must not return.
void fill_with(Fill fill, int64_t most, void (*too_many)());

// For memory of no known type, which the kernel reads through a raw pointer.
void make_up_words(void* memory, int64_t bytes);

}  // namespace standin
