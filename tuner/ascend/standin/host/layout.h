// Where the fields of tiling data lie.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace standin {

struct Member {
    const char* name;
    const char* type;  // such as int64_t, or the name of another structure
    size_t offset;
    std::ptrdiff_t length;  // of an array, or kScalar
};

constexpr std::ptrdiff_t kScalar = -1;

struct Structure {
    size_t size;
    std::vector<Member> members;
};

using Structures = std::map<std::string, Structure>;

// The name that the source would give a type, with its namespaces.
const char* qualified_name(const std::type_info& type);

// The fixed-width name of a number's type. Anything else counts as the integer of its size.
template <class T>
constexpr const char* number_type() {
    if constexpr (std::is_enum_v<T>) return number_type<std::underlying_type_t<T>>();
    if (std::is_same_v<T, bool>) return "bool";
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
    const char* name = sizeof(T) == 1   ? "uint8_t"
                       : sizeof(T) == 2 ? "uint16_t"
                       : sizeof(T) == 4 ? "uint32_t"
                                        : "uint64_t";
    return std::is_signed_v<T> ? name + 1 : name;
}

}  // namespace standin
