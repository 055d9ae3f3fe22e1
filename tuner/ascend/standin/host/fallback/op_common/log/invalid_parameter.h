// The base library's macros that log what is wrong with a parameter.
#pragma once

#include <string>

namespace standin {

// The macros take a string in either form.
class LogText {
public:
    LogText(const char* text) : text_(text ? text : "nil") {}
    LogText(const std::string& text) : text_(text.c_str()) {}
    const char* c_str() const { return text_; }

private:
    const char* text_;
};

}  // namespace standin

#define STANDIN_INVALID(format, op, name, found, detail) \
    OP_LOGE(op, format, standin::LogText(name).c_str(), standin::LogText(found).c_str(), \
            standin::LogText(detail).c_str())
#define STANDIN_EXPECTED(what, ...) STANDIN_INVALID("%s has " what " %s, not %s", __VA_ARGS__)
#define STANDIN_BECAUSE(what, ...) STANDIN_INVALID("%s has " what " %s: %s", __VA_ARGS__)

#define OP_LOGE_FOR_INVALID_DTYPE(...) STANDIN_EXPECTED("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) STANDIN_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) STANDIN_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) STANDIN_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) STANDIN_EXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) STANDIN_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) STANDIN_EXPECTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) STANDIN_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(op, name, found, expected) \
    STANDIN_EXPECTED("length", op, name, std::to_string(found), expected)

#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) STANDIN_BECAUSE("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) STANDIN_BECAUSE("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) STANDIN_BECAUSE("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) STANDIN_BECAUSE("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) STANDIN_BECAUSE("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) STANDIN_BECAUSE("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) STANDIN_BECAUSE("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) STANDIN_BECAUSE("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) STANDIN_BECAUSE("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) STANDIN_BECAUSE("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) STANDIN_BECAUSE("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) STANDIN_BECAUSE("lengths", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) STANDIN_BECAUSE("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) STANDIN_BECAUSE("values", __VA_ARGS__)

#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(op, index, ...) \
    OP_LOGE_FOR_INVALID_SHAPE(op, "input " + std::to_string(index), __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(op, index, ...) \
    OP_LOGE_FOR_INVALID_SHAPESIZE(op, "input " + std::to_string(index), __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(op, name) \
    OP_LOGE(op, "%s is missing", standin::LogText(name).c_str())

#define OP_LOGE_FOR_INVALID_CONFIG(op, file, ...) OP_LOGE_FOR_INVALID_VALUE(op, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(op, file, ...) \
    OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(op, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(op, file, ...) \
    OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(op, __VA_ARGS__)

#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(op, name, reason) \
    OP_LOGE(op, "%s: %s", standin::LogText(name).c_str(), standin::LogText(reason).c_str())
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(node, reason) \
    OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(node, node, reason)
#define OP_LOGE_FOR_FILE_OPEN OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON
#define OP_LOGE_FOR_FILE_PARSE OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON
#define OP_LOGE_FOR_FILE_PATH OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON
