// Tiling keys that are packed from a kernel's template arguments.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "../template_codes.h"

namespace standin {

constexpr uint64_t kInvalidTilingKey = UINT64_MAX;

// Any integer or enumerator, with no complaint of narrowing.
struct KeyValue {
    template <class T>
    constexpr KeyValue(T given) : value(static_cast<uint64_t>(given)) {}
    uint64_t value;
};

// The key holds an argument's value, or for an unsigned one its place among those declared.
struct KeyArgument {
    const char* name;
    unsigned bits;
    // Of an unsigned argument: ASCENDC_TPL_UI_LIST and values; or another form, a number of
    // ranges, each range's first and last value, and for ASCENDC_TPL_UI_MIX more values.
    std::initializer_list<KeyValue> declared;
};

// The first argument takes the lowest bits. Logs an error if there is no such key.
uint64_t tiling_key(std::initializer_list<KeyArgument> arguments,
                    std::initializer_list<KeyValue> values);

}  // namespace standin

#define ASCENDC_TPL_ARGS_DECL(type, ...)                                                    \
    static uint64_t standin_tiling_key(std::initializer_list<::standin::KeyValue> values) { \
        return ::standin::tiling_key({__VA_ARGS__}, values);                                \
    }

// Which kernels are built is no concern of the host.
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) standin_tiling_key({__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) \
    (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
