// The names of structures, and the plain ones that have been described.
#include <cxxabi.h>

#include "members.h"

namespace standin {

const char* qualified_name(const std::type_info& type) {
    static std::map<const std::type_info*, const char*> names;
    const char*& name = names[&type];
    if (!name) name = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
    return name ? name : type.name();
}

Structures& plain_structures() {
    static Structures structures;
    return structures;
}

}  // namespace standin
