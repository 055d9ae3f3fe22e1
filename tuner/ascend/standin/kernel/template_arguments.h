// Decodes a kernel's template arguments from its tiling key, as ASCENDC_TPL_ARGS_DECL packs them.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "../template_codes.h"
#include "dtypes.h"

namespace standin {

struct KeyField {
    const char* name;
    int bits;
    // For an integer, whose field is a position among its values: how they are given, the
    // number of ranges and their ends if there are any, and single values. Else it is empty.
    std::initializer_list<int64_t> values;

    constexpr int64_t decode(int64_t position) const {
        const int64_t* next = values.begin();
        if (values.size() == 0) return position;
        if (*next++ != ASCENDC_TPL_UI_LIST) {
            for (int64_t ranges = *next++; ranges > 0; --ranges, next += 2) {
                if (position <= next[1] - next[0]) return next[0] + position;
                position -= next[1] - next[0] + 1;
            }
        }
        return next[position];
    }
};

constexpr int64_t decode_key(uint64_t key, int index, std::initializer_list<KeyField> fields) {
    const KeyField* field = fields.begin();
    for (; index > 0; --index) key >>= field++->bits;
    return field->decode(key & ~(~uint64_t{0} << 1 << (field->bits - 1)));
}

// Notes the key's arguments, and which combinations of them are built. See selection.cpp.
bool declare_arguments(uint64_t key, std::initializer_list<KeyField> fields);
bool declare_selection(const char* combinations);
void check_selection();

// The declaration may stand in any namespace. Defining this friend makes it known outside.
struct KeyTag {
    friend constexpr auto key_declaration(KeyTag);
};

template <class Declaration>
struct DeclareKey {
    friend constexpr auto key_declaration(KeyTag) { return Declaration(); }
};

}  // namespace standin

#define ASCENDC_TPL_ARGS_DECL(op, ...)                                  \
    struct StandinKey {                                                 \
        static constexpr int64_t argument(uint64_t key, int index) {    \
            return standin::decode_key(key, index, {__VA_ARGS__});      \
        }                                                               \
    };                                                                  \
    static_assert(sizeof(standin::DeclareKey<StandinKey>) > 0);         \
    static const bool standin_arguments =                               \
        standin::declare_arguments(TILING_KEY_VAR, {__VA_ARGS__});

// As text, since a selection may have thousands of combinations, which would be slow to compile.
#define STANDIN_TEXT(...) #__VA_ARGS__
#define ASCENDC_TPL_SEL(...) \
    static const bool standin_selection = standin::declare_selection(STANDIN_TEXT(__VA_ARGS__));
#define ASCENDC_TPL_ARGS_SEL(...) {__VA_ARGS__}
#define ASCENDC_TPL_UINT_SEL(name, ...) [name, __VA_ARGS__]
#define ASCENDC_TPL_BOOL_SEL(name, ...) [name, ASCENDC_TPL_UI_LIST, __VA_ARGS__]
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_BOOL_SEL

// The kernel's template parameters are given these as defaults.
#define STANDIN_VALUE(index) key_declaration(standin::KeyTag()).argument(TILING_KEY_VAR, index)
#define STANDIN_TYPE(index) typename TypeFromId<STANDIN_VALUE(index)>::type
