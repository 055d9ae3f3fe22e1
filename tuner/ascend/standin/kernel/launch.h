// A launch: what all its cores share, and how the generated entry hands the kernel over.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

namespace standin {

struct Launch {
    int64_t block_dim;
    int64_t ub_bytes;  // that the kernel may use
    int64_t cores_per_block = 1;
    bool is_cube_only = false, is_typed_for_key = false;
    uint8_t* workspace = nullptr;  // the kernel's own part, which follows the system's

    int64_t cores() const { return block_dim * cores_per_block; }
};

extern Launch launch;

struct Entry {
    int parameters;
    void (*call)(uint8_t* const* arguments);
};

// The generated unit defines it.
Entry entry();

template <size_t>
using Address = uint8_t*;

// `Caller::call` is callable just as the kernel is, which tells how many addresses that takes.
template <class Caller, size_t... N>
constexpr auto entry_of(std::index_sequence<N...>, int)
    -> decltype(Caller::call(Address<N>()...), Entry()) {
    return {sizeof...(N), [](uint8_t* const* arguments) { Caller::call(arguments[N]...); }};
}

template <class Caller, size_t... N>
constexpr Entry entry_of(std::index_sequence<N...>, long) {
    static_assert(sizeof...(N) < 100, "the kernel cannot be called with addresses alone");
    if constexpr (sizeof...(N) < 100) {
        return entry_of<Caller>(std::make_index_sequence<sizeof...(N) + 1>(), 0);
    }
}

}  // namespace standin

#define STANDIN_ENTRY(kernel)                                                        \
    struct StandinCaller {                                                           \
        template <class... Addresses>                                                \
        static auto call(Addresses... addresses) -> decltype(kernel(addresses...)) { \
            return kernel(addresses...);                                             \
        }                                                                            \
    };                                                                               \
    standin::Entry standin::entry() {                                                \
        return entry_of<StandinCaller>(std::make_index_sequence<1>(), 0);            \
    }
