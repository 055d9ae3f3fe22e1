// The base library's logging and checks. Only errors are kept: they say why a tiling refused.
#pragma once

#include <cinttypes>
#include <sstream>
#include <string>
#include <vector>

#include "invalid_parameter.h"

#ifndef OP_SUBMOD_NAME
#define OP_SUBMOD_NAME "OPS_BASE"
#endif

constexpr int32_t OP_MODULE_ID = 63;

namespace Ops::Base {

inline uint64_t GetTid() { return 0; }

inline const char* GetSafeStr(const char* text) { return text; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }

inline const char* GetOpInfo(const char* name) { return name ? name : "nil"; }
inline const std::string& GetOpInfo(const std::string& name) { return name; }

template <class Context, class = decltype(std::declval<Context>()->GetNodeType())>
std::string GetOpInfo(const Context& context) {
    if (context == nullptr) return "nil:nil";
    return std::string(GetOpInfo(context->GetNodeType())) + ":" +
           GetOpInfo(context->GetNodeName());
}

inline std::string ToString(ge::DataType type) {
    return ge::TypeUtils::DataTypeToSerialString(type);
}

inline std::string ToString(ge::Format format) {
    return ge::TypeUtils::FormatToSerialString(format);
}

inline std::string ToString(const gert::Shape& shape) {
    std::string text = "[";
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text.append(axis ? ", " : "").append(std::to_string(shape.GetDim(axis)));
    }
    return text.append("]");
}

inline std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    std::string text = "[";
    for (size_t i = 0; i < shapes.size(); ++i) {
        text.append(i ? ", " : "").append(ToString(*shapes[i]));
    }
    return text.append("]");
}

}  // namespace Ops::Base

#define likely(condition) __builtin_expect((condition), 1)
#define unlikely(condition) __builtin_expect((condition), 0)

// As with CANN's default level, the arguments of a lesser message are not evaluated.
#define OP_LOGD(...) do {} while (0)
#define OP_LOGI(...) do {} while (0)
#define OP_LOGW(...) do {} while (0)
#define OP_LOGE(op, format, ...) \
    do { standin::log_error("[%s:%d] " format, __FILE__, __LINE__, ##__VA_ARGS__); } while (0)

#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGE OP_LOGE
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE

#define OpLogSub(module, level, op, ...) \
    do { if ((level) == DLOG_ERROR) OP_LOGE(op, __VA_ARGS__); } while (0)
#define OpLogErrSub OpLogSub

#define OP_CHECK_IF(condition, log, action) do { if (condition) { log; action; } } while (0)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
                return ge::GRAPH_FAILED)
