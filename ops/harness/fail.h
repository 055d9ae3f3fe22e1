// End a launcher with one line that says why.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"

namespace harness {

[[noreturn]] __attribute__((format(printf, 1, 2))) inline void fail(const char* format, ...) {
    va_list values;
    va_start(values, format);
    std::fputs("error: ", stderr);
    std::vfprintf(stderr, format, values);
    std::fputc('\n', stderr);
    va_end(values);
    // The runtime's exit handlers would talk to a device that may have just failed.
    std::fflush(nullptr);
    std::_Exit(1);
}

inline void check(int status, const char* call) {
    if (status == 0) return;
    const char* detail = aclGetRecentErrMsg();
    if (detail && *detail) std::fprintf(stderr, "%s\n", detail);
    fail("%s failed with status %d", call, status);
}

}  // namespace harness

#define MUST(function, ...) harness::check(function(__VA_ARGS__), #function)
