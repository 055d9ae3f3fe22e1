// Read a workload's fields, as the back end spells them.
#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <vector>

#include "fail.h"

namespace harness {

using Shape = std::vector<int64_t>;

inline const char* variable(const char* name) {
    const char* value = std::getenv(name);
    if (!value || !*value) fail("%s is not set", name);
    return value;
}

inline int64_t number(const std::string& text, const char* name) {
    errno = 0;
    const int64_t value = std::strtoll(text.c_str(), nullptr, 10);
    if (text.empty() || text.find_first_not_of("0123456789") != text.npos || errno)
        fail("%s: '%s' is not a whole number", name, text.c_str());
    return value;
}

inline bool flag(const std::string& text, const char* name) {
    if (text != "true" && text != "false")
        fail("%s: '%s' is neither true nor false", name, text.c_str());
    return text == "true";
}

// The empty word is a scalar's shape.
inline Shape shape(const std::string& text, const char* name) {
    Shape lengths;
    for (size_t start = 0, end = 0; !text.empty() && end != text.npos; start = end + 1) {
        end = text.find(',', start);
        lengths.push_back(number(text.substr(start, end - start), name));
    }
    return lengths;
}

inline int64_t elements(const Shape& lengths) {
    int64_t count = 1;
    for (int64_t length : lengths)
        if (__builtin_mul_overflow(count, length, &count) || count > INT64_MAX / 8)
            fail("the tensor is too large");
    if (count == 0) fail("an empty tensor launches no kernel, so there is nothing to time");
    return count;
}

}  // namespace harness
