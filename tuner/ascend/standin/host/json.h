// Values as JSON text.
#pragma once

#include <string>
#include <utility>

#include "../batch.h"

namespace standin {

// `write` gives an item's JSON.
template <class Items, class Write>
std::string json_array(const Items& items, Write write) {
    std::string text;
    for (const auto& item : items) text.append(text.empty() ? "" : ",").append(write(item));
    return "[" + text + "]";
}

// `write` gives the JSON of a map's value.
template <class Map, class Write>
std::string json_object(const Map& map, Write write) {
    std::string text = json_array(map, [&](const auto& entry) {
        return standin::quoted(entry.first) + ":" + write(entry.second);
    });
    text.front() = '{';
    text.back() = '}';
    return text;
}

// The values are JSON already.
inline std::string json_object(std::initializer_list<std::pair<const char*, std::string>> fields) {
    return json_object(fields, [](const std::string& value) { return value; });
}

}  // namespace standin
