// As much JSON as an Ascend C operator's compile information needs: it is empty.
// A test's has members that few tilings read. Whatever would make or read a value fails by name.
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
        const size_t start = text.find_first_not_of(" \t\r\n");
        if (start == text.npos || text[start] != '{') needs("parse");
        json object;
        if (text != "{}") object.members_ = text;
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
    bool empty() const { return size() == 0; }
    size_t size() const {
        if (!members_.empty()) needs("the members");
        return 0;
    }
    iterator begin() const { return size(), end(); }
    iterator end() const { return {}; }
    iterator cend() const { return {}; }

    template <class Key> iterator find(const Key& key) const { return count(key), end(); }
    template <class Key> size_t count(const Key& key) const { return count_named(key); }
    template <class Key> bool contains(const Key& key) const { return count(key); }

    // Assigning a value to the member needs the constructor, so it stays null.
    template <class Key>
    json& operator[](const Key& key) const {
        count(key);
        static json null;
        return null;
    }

    template <class Key, class T>
    T value(const Key& key, T otherwise) const { return count(key), otherwise; }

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

    // Only a name that the text does not have is surely absent.
    template <class Key>
    size_t count_named(const Key& key) const {
        if constexpr (std::is_convertible_v<Key, std::string>) {
            const std::string name = key;
            const bool is_there = members_.find('"' + name + '"') != members_.npos;
            if (is_there) needs(("the member " + name).c_str());
            return 0;
        } else {
            return size();
        }
    }

    std::string members_;  // as text
    bool is_object_ = false;
};

}  // namespace nlohmann

#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
