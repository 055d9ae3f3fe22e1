// Tiling data that is made by BEGIN_TILING_DATA_DEF.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>

#include "layout.h"

namespace optiling {

// A field is aligned to its size. A nested structure, and the size of the whole, are aligned to
// 8 bytes. As in CANN, a copy shares its bytes with the original.
class TilingDef {
public:
    void SaveToBuffer(void* buffer, size_t capacity);
    void SetDataPtr(void* data);
    size_t GetDataSize() const { return data_size_; }
    const char* GetTilingClassName() const { return class_name_; }

    // Adds its own layout, and those of the structures in it.
    void describe(standin::Structures& structures) const;

protected:
    TilingDef(const char* name, const std::type_info& type);
    TilingDef(const TilingDef&);
    TilingDef& operator=(const TilingDef&);
    ~TilingDef();

    // These return the field's offset.
    size_t add_field(const char* name, const char* type, size_t size, std::ptrdiff_t length);
    size_t add_structure(const char* name, const TilingDef& nested);

    // Ends the layout, and puts the data at `data` or in zeroed memory of its own.
    void finish(void* data);
    void finish();

    uint8_t* data_ptr_ = nullptr;

private:
    struct Nested {
        std::ptrdiff_t distance;  // from this object to the nested one, which holds for a copy too
        size_t offset;
    };

    void point_to(void* data);
    TilingDef& object_of(const Nested& nested) const;

    const char* class_name_;
    const std::type_info* type_;
    size_t data_size_ = 0;
    std::vector<standin::Member> members_;
    std::vector<Nested> nested_;
    std::shared_ptr<void> own_data_;
};

}  // namespace optiling

namespace standin {

// Describes a class of tiling data, and returns its name.
using Describe = const char* (*)(Structures&);

template <class Data>
const char* describe_tiling_data(Structures& structures) {
    const Data data;
    data.describe(structures);
    return data.GetTilingClassName();
}

// By the operator's type, or by that and a tiling key.
const std::map<std::string, Describe>& registered_tiling_data();
bool register_tiling_data(const char* type, Describe describe);

}  // namespace standin

#define BEGIN_TILING_DATA_DEF(name)                           \
    class name : public ::optiling::TilingDef {               \
    public:                                                   \
        name() : TilingDef(#name, typeid(name)) { finish(); } \
        explicit name(void* data) : TilingDef(#name, typeid(name)) { finish(data); }

#define TILING_DATA_FIELD_DEF(type, name)                               \
public:                                                                 \
    void set_##name(type value) {                                       \
        name##_value_ = value;                                          \
        __builtin_memcpy(data_ptr_ + name##_at_, &value, sizeof value); \
    }                                                                   \
    type get_##name() const { return name##_value_; }                   \
                                                                        \
private:                                                                \
    type name##_value_ = {};                                            \
    size_t name##_at_ =                                                 \
        add_field(#name, ::standin::number_type<type>(), sizeof(type), ::standin::kScalar);

#define TILING_DATA_FIELD_DEF_ARR(type, length, name)                                    \
public:                                                                                  \
    void set_##name(const type* values) {                                                \
        __builtin_memmove(get_##name(), values, (length) * sizeof(type));                \
    }                                                                                    \
    type* get_##name() const { return reinterpret_cast<type*>(data_ptr_ + name##_at_); } \
                                                                                         \
private:                                                                                 \
    size_t name##_at_ = add_field(#name, ::standin::number_type<type>(), sizeof(type), length);

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
public:                                          \
    type name{nullptr};                          \
                                                 \
private:                                         \
    size_t name##_at_ = add_structure(#name, name);

#define END_TILING_DATA_DEF };

#define REGISTER_TILING_DATA_CLASS(type, name)       \
    static const bool standin_data_##type##_##name = \
        ::standin::register_tiling_data(#type, ::standin::describe_tiling_data<name>);
