// Copies and formats that never write beyond the destination's capacity.
#include "secure_c.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace {

constexpr errno_t kRangeAndReset = ERANGE | 0x80;

errno_t check(const void* to, size_t capacity) {
    if (capacity == 0 || capacity > SECUREC_MEM_MAX_LEN) return ERANGE;
    return to ? EOK : EINVAL;
}

}  // namespace

errno_t memset_s(void* to, size_t capacity, int byte, size_t count) {
    if (const errno_t error = check(to, capacity)) return error;
    std::memset(to, byte, std::min(count, capacity));
    return count <= capacity ? EOK : kRangeAndReset;
}

errno_t memmove_s(void* to, size_t capacity, const void* from, size_t count) {
    if (const errno_t error = check(to, capacity)) return error;
    if (!from || count > capacity) {
        std::memset(to, 0, capacity);
        return from ? kRangeAndReset : EINVAL;
    }
    std::memmove(to, from, count);
    return EOK;
}

errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count) {
    return memmove_s(to, capacity, from, count);
}

errno_t strncpy_s(char* to, size_t capacity, const char* from, size_t count) {
    if (!from) return EINVAL;
    const size_t length = strnlen(from, count);
    if (const errno_t error = check(to, capacity)) return error;
    if (length >= capacity) {
        to[0] = '\0';
        return kRangeAndReset;
    }
    std::memmove(to, from, length);
    to[length] = '\0';
    return EOK;
}

errno_t strncat_s(char* to, size_t capacity, const char* from, size_t count) {
    if (const errno_t error = check(to, capacity)) return error;
    const size_t length = strnlen(to, capacity);
    const errno_t error = strncpy_s(to + length, capacity - length, from, count);
    if (error) to[0] = '\0';
    return error;
}

errno_t strcpy_s(char* to, size_t capacity, const char* from) {
    return strncpy_s(to, capacity, from, SECUREC_MEM_MAX_LEN);
}

errno_t strcat_s(char* to, size_t capacity, const char* from) {
    return strncat_s(to, capacity, from, SECUREC_MEM_MAX_LEN);
}

int vsnprintf_s(char* to, size_t capacity, size_t count, const char* format, va_list arguments) {
    if (check(to, capacity)) return -1;
    const size_t room = std::min(capacity - 1, count);
    const int length = std::vsnprintf(to, room + 1, format, arguments);
    return static_cast<size_t>(length) <= room ? length : -1;
}

int snprintf_s(char* to, size_t capacity, size_t count, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf_s(to, capacity, count, format, arguments);
    va_end(arguments);
    return length;
}

int sprintf_s(char* to, size_t capacity, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf_s(to, capacity, capacity, format, arguments);
    va_end(arguments);
    return length;
}
