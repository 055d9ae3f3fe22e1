// A value as text, in the form that tuner/plan/tiling_tests.py describes.
#pragma once

#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

namespace standin::tests {

std::string text_of_real(float value);
std::string text_of_real(double value);

template <class T, class = void>
constexpr bool is_list = false;
template <class T>
constexpr bool is_list<T, std::void_t<decltype(std::begin(std::declval<const T&>()))>> = true;

template <class T, class = void>
constexpr bool is_pair = false;
template <class T>
constexpr bool is_pair<T, std::void_t<typename T::first_type, typename T::second_type>> = true;

template <class T, class = void>
constexpr bool is_printable = false;
template <class T>
constexpr bool is_printable<
    T, std::void_t<decltype(std::declval<std::ostream&>() << std::declval<const T&>())>> = true;

template <class T>
std::string text_of(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
        return value ? "true" : "false";
    } else if constexpr (std::is_enum_v<T>) {
        return text_of(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        return std::to_string(value);
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return text_of_real(value);
    } else if constexpr (std::is_null_pointer_v<T>) {
        return "nullptr";
    } else if constexpr (std::is_same_v<T, const char*> || std::is_same_v<T, char*>) {
        return value ? value : "nullptr";
    } else if constexpr (std::is_pointer_v<T>) {
        return value ? "a pointer" : "nullptr";  // an address would differ from run to run
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
        return std::string(std::string_view(value));
    } else if constexpr (is_pair<T>) {
        return "{" + text_of(value.first) + ", " + text_of(value.second) + "}";
    } else if constexpr (is_list<T>) {
        std::string text;
        for (const auto& item : value) text.append(", ").append(text_of(item));
        return "{" + text.erase(0, 2) + "}";
    } else if constexpr (is_printable<T>) {
        std::ostringstream text;
        text << value;
        return text.str();
    } else {
        return "an object";
    }
}

// A value whose text is made only if an assertion fails, so that a test has little to compile.
struct Value {
    template <class T>
    static std::string write(const void* value) {
        return text_of(*static_cast<const T*>(value));
    }

    const void* address;
    std::string (*text)(const void*);
};

}  // namespace standin::tests
