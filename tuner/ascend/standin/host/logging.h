// CANN's log and error reports. Only the first error is kept, as the cause of a refusal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace standin {

void log_error(const char* format, ...);
void report_error(const char* code, const std::vector<const char*>& keys,
                  const std::vector<const char*>& values);

// Empty if there has been none since the last time that it was taken.
std::string take_first_error();

}  // namespace standin

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_EVENT 16

// The module that operators log under.
enum { OP = 63 };

extern "C" {
int32_t CheckLogLevel(int32_t module, int32_t level);
int32_t AlogCheckDebugLevel(uint32_t module, int32_t level);
void DlogRecord(int32_t module, int32_t level, const char* format, ...);
}

#define dlog_debug(...) ((void)0)
#define dlog_info(...) ((void)0)
#define dlog_warn(...) ((void)0)
#define dlog_event(...) ((void)0)
#define dlog_error(module, ...) ::standin::log_error(__VA_ARGS__)
#define DlogSub(module, submodule, level, ...) DlogRecord(0, level, __VA_ARGS__)
#define AlogRecord(module, type, level, ...) DlogRecord(0, level, __VA_ARGS__)

#define REPORT_INNER_ERR_MSG(code, ...) ::standin::log_error(__VA_ARGS__)
#define REPORT_INNER_ERROR(code, ...) ::standin::log_error(__VA_ARGS__)
#define REPORT_CALL_ERROR(code, ...) ::standin::log_error(__VA_ARGS__)
#define REPORT_PREDEFINED_ERR_MSG(...) ::standin::report_error(__VA_ARGS__)
#define REG_FORMAT_ERROR_MSG(...)
