// The structs of kernel_tiling.h as tiling data, and how a tiling function takes either form.
#pragma once

#include "../../kernel_tiling.h"

// An operator may have a RmsNormTiling of its own. Only tiling_api.h puts ours in optiling.
namespace standin::data {

#define STANDIN_FIELD(type, name) TILING_DATA_FIELD_DEF(type, name);
#define STANDIN_GET(type, name) plain.name = data.get_##name();
#define STANDIN_SET(type, name) data.set_##name(plain.name);
#define STANDIN_DATA(Name) \
    BEGIN_TILING_DATA_DEF(Name) \
    STANDIN_FIELDS_##Name(STANDIN_FIELD) \
    END_TILING_DATA_DEF; \
    inline void copy(Name& data, AscendC::tiling::Name& plain) { \
        STANDIN_FIELDS_##Name(STANDIN_GET) \
    } \
    inline void copy(const AscendC::tiling::Name& plain, Name& data) { \
        STANDIN_FIELDS_##Name(STANDIN_SET) \
    }
STANDIN_TILING_STRUCTS(STANDIN_DATA)
#undef STANDIN_DATA
#undef STANDIN_SET
#undef STANDIN_GET
#undef STANDIN_FIELD

}  // namespace standin::data

namespace standin {

// Where a tiling function puts its result. A plain struct is cleared first; tiling data keeps the
// fields that the function does not set.
template <class Plain, class Data>
class TilingResult {
public:
    TilingResult(Plain& plain) : plain_(&plain) { plain = {}; }
    TilingResult(Data& data) : data_(&data) {}

    Plain get() const {
        Plain fields;
        if (data_) data::copy(*data_, fields);
        return fields;
    }

    void set(const Plain& fields) const {
        if (data_) {
            data::copy(fields, *data_);
        } else {
            *plain_ = fields;
        }
    }

private:
    Plain* plain_ = nullptr;
    Data* data_ = nullptr;
};

#define STANDIN_RESULT(Name) using Name##Result = TilingResult<AscendC::tiling::Name, data::Name>;
STANDIN_TILING_STRUCTS(STANDIN_RESULT)
#undef STANDIN_RESULT

}  // namespace standin
