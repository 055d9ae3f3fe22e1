// Finds the layout of a plain structure, given names among which its members' are.
#pragma once

#include <algorithm>
#include <array>

#include "layout.h"

namespace standin {

// Those that have been described. They are reported beside the tiling data that macros make.
Structures& plain_structures();

template <class T>
struct ElementOf {
    using type = T;
};
template <class T, size_t N>
struct ElementOf<T[N]> : ElementOf<T> {};
template <class T, size_t N>
struct ElementOf<std::array<T, N>> : ElementOf<T> {};

// Each of `Names` is made by STANDIN_MEMBER_NAME.
template <class... Names>
class MemberFinder {
public:
    template <class T>
    static const char* describe() {
        Structure structure = {sizeof(T), {}};
        (add<T, Names>(structure, 0), ...);
        std::stable_sort(structure.members.begin(), structure.members.end(),
                         [](const Member& a, const Member& b) { return a.offset < b.offset; });
        const char* name = qualified_name(typeid(T));
        plain_structures()[name] = structure;
        return name;
    }

private:
    template <class T, class Name, class Pointer = decltype(Name::template pointer<T>())>
    static std::enable_if_t<std::is_member_object_pointer_v<Pointer>> add(Structure& structure,
                                                                          int) {
        alignas(T) static char bytes[sizeof(T)];
        const auto& member = reinterpret_cast<T*>(bytes)->*Name::template pointer<T>();
        using Field = std::remove_cv_t<std::remove_reference_t<decltype(member)>>;
        using Element = typename ElementOf<Field>::type;
        const size_t offset = reinterpret_cast<const char*>(&member) - bytes;
        const std::ptrdiff_t length =
            std::is_same_v<Field, Element> ? kScalar : sizeof(Field) / sizeof(Element);
        structure.members.push_back({Name::text, type_name<Element>(), offset, length});
    }

    template <class T, class Name>
    static void add(Structure&, long) {}

    template <class T>
    static const char* type_name() {
        if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
            return describe<T>();
        } else {
            return number_type<T>();
        }
    }
};

}  // namespace standin

#define STANDIN_MEMBER_NAME(name)                                \
    struct standin_member_##name {                               \
        static constexpr const char* text = #name;               \
        template <class StandinOwner>                            \
        static auto pointer() -> decltype(&StandinOwner::name) { \
            return &StandinOwner::name;                          \
        }                                                        \
    };
