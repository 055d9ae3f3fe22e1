// Keeps the first error.
#include "logging.h"

#include <cstdarg>
#include <cstdio>
#include <string_view>

namespace {

char first_error[1024];

void keep(const char* format, va_list arguments) {
    if (!first_error[0]) std::vsnprintf(first_error, sizeof first_error, format, arguments);
}

// Libraries start a message with tags, such as `[a/b.cpp:12][4711] OpName:[Blend] `. Of those,
// only the place says anything, and the thread's number would make equal causes differ.
std::string without_tags(std::string_view message) {
    std::string place;
    for (bool is_last = false;;) {
        message.remove_prefix(std::min(message.find_first_not_of(" \t"), message.size()));
        if (is_last) break;
        is_last = message.substr(0, 8) == "OpName:[";
        if (is_last) message.remove_prefix(message.find('['));
        const size_t end = message.find(']');
        if (end == message.npos || message[0] != '[') break;
        const std::string_view tag = message.substr(1, end - 1);
        const std::string_view file_and_line = tag.substr(tag.rfind('/') + 1);
        if (place.empty() && file_and_line.find(':', file_and_line.find('.')) != tag.npos) {
            place = std::string(file_and_line) + ": ";
        }
        message.remove_prefix(end + 1);
    }
    return place.append(message.substr(0, message.find_last_not_of(" \n") + 1));
}

}  // namespace

int32_t CheckLogLevel(int32_t, int32_t level) { return level == DLOG_ERROR; }
int32_t AlogCheckDebugLevel(uint32_t, int32_t level) { return level == DLOG_ERROR; }

void DlogRecord(int32_t, int32_t level, const char* format, ...) {
    if (level != DLOG_ERROR) return;
    va_list arguments;
    va_start(arguments, format);
    keep(format, arguments);
    va_end(arguments);
}

namespace standin {

void log_error(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    keep(format, arguments);
    va_end(arguments);
}

void report_error(const char* code, const std::vector<const char*>& keys,
                  const std::vector<const char*>& values) {
    std::string message = code;
    for (size_t i = 0; i < keys.size() && i < values.size(); ++i) {
        message.append(i ? ", " : ": ").append(keys[i]).append(" ").append(values[i]);
    }
    log_error("%s", message.c_str());
}

std::string take_first_error() {
    std::string error = without_tags(first_error);
    first_error[0] = '\0';
    return error;
}

}  // namespace standin
