// As much JSON as an Ascend C operator's compile information needs: it is empty.
// Whatever would make or read a value fails by name.
#pragma once

#include <exception>
#include <string>

namespace nlohmann {

class json {
public:
    struct exception : std::exception {};
    struct parse_error : exception {};

    // With no members, every one is the end.
    struct iterator {
        bool operator==(iterator) const { return true; }
        bool operator!=(iterator) const { return false; }
        iterator& operator++() { return *this; }
        json& operator*() const { return value(); }
        json* operator->() const { return &value(); }
        json& value() const { needs("a member"); }
        std::string key() const { needs("a member"); }
    };

    json() = default;
    template <class T> json(const T&) { needs("its constructor"); }

    static json parse(const std::string& text) {
        if (text != "{}") needs("parse");
        json object;
        object.is_object_ = true;
        return object;
    }

    bool is_null() const { return !is_object_; }
    bool is_object() const { return is_object_; }
    bool is_array() const { return false; }
    bool is_string() const { return false; }
    bool is_boolean() const { return false; }
    bool is_number() const { return false; }
    bool is_number_integer() const { return false; }
    bool is_discarded() const { return false; }
    bool empty() const { return true; }
    size_t size() const { return 0; }
    iterator begin() const { return {}; }
    iterator end() const { return {}; }
    iterator cend() const { return {}; }

    template <class Key> iterator find(const Key&) const { return end(); }
    template <class Key> size_t count(const Key&) const { return 0; }
    template <class Key> bool contains(const Key&) const { return false; }

    // Assigning a value to the member needs the constructor, so it stays null.
    template <class Key>
    json& operator[](const Key&) const {
        static json null;
        return null;
    }

    template <class Key, class T> T value(const Key&, T otherwise) const { return otherwise; }

    template <class T> bool operator==(const T&) const { needs("comparison"); }
    template <class T> bool operator!=(const T&) const { needs("comparison"); }
    template <class Key> json& at(const Key&) const { needs("at"); }
    template <class T> T get() const { needs("get"); }
    template <class T> void get_to(T&&) const { needs("get_to"); }
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
    operator T() const { needs("get"); }
    operator std::string() const { needs("get"); }
    std::string dump(int = -1) const { needs("dump"); }

private:
    [[noreturn]] static void needs(const char* what) {
        standin::unsupported(std::string("nlohmann::json (").append(what).append(")"));
    }

    bool is_object_ = false;
};

}  // namespace nlohmann

#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
