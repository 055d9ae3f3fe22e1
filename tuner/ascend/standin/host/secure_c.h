// The bounds-checked C functions of Huawei's securec.
#pragma once

#include <cerrno>
#include <cstdarg>
#include <cstddef>
#include <type_traits>

#include "tiling_context.h"

using errno_t = int;

#define EOK 0
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL

extern "C" {
errno_t memset_s(void* to, size_t capacity, int byte, size_t count);
errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count);
errno_t memmove_s(void* to, size_t capacity, const void* from, size_t count);
errno_t strcpy_s(char* to, size_t capacity, const char* from);
errno_t strncpy_s(char* to, size_t capacity, const char* from, size_t count);
errno_t strcat_s(char* to, size_t capacity, const char* from);
errno_t strncat_s(char* to, size_t capacity, const char* from, size_t count);
int sprintf_s(char* to, size_t capacity, const char* format, ...);
int snprintf_s(char* to, size_t capacity, size_t count, const char* format, ...);
int vsnprintf_s(char* to, size_t capacity, size_t count, const char* format, va_list arguments);
}

// A structure that is copied into the tiling buffer tells the type of the tiling data.
template <class T, class = std::enable_if_t<std::is_class_v<T> && sizeof(T) != 0>>
errno_t memcpy_s(void* to, size_t capacity, const T* from, size_t count) {
    gert::TilingData::note_structure(to, typeid(T));
    return memcpy_s(to, capacity, static_cast<const void*>(from), count);
}
