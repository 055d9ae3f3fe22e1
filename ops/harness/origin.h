// Make sure that the code which runs is the candidate's, under TUNER_PREFIX.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstring>
#include <initializer_list>

#include "arguments.h"

namespace harness {

inline bool is_candidates(const char* file) {
    char prefix[PATH_MAX], path[PATH_MAX];
    if (!realpath(variable("TUNER_PREFIX"), prefix) || !realpath(file, path)) return false;
    const size_t length = std::strlen(prefix);
    return std::strncmp(path, prefix, length) == 0 && path[length] == '/';
}

template <class Function>
void require_candidates_entry(Function* entry, const char* name) {
    Dl_info found;
    if (!dladdr(reinterpret_cast<void*>(entry), &found)) fail("%s is in no library", name);
    if (!is_candidates(found.dli_fname))
        fail("not the candidate's build: %s comes from %s, outside TUNER_PREFIX", name,
             found.dli_fname);
}

// The constants live in the tiling, which is a library apart from the entry point. CANN loads
// its own beside a package's, so this fails only if all that bear such a name are foreign.
inline void require_candidates_tiling(std::initializer_list<const char*> name_parts) {
    std::vector<const char*> loaded;
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t, void* list) {
            static_cast<std::vector<const char*>*>(list)->push_back(library->dlpi_name);
            return 0;
        },
        &loaded);
    const char* foreign = nullptr;
    for (const char* file : loaded) {
        const char* name = std::strrchr(file, '/');
        for (const char* part : name_parts) {
            if (!name || !std::strstr(name, part)) continue;
            if (is_candidates(file)) return;
            foreign = file;
        }
    }
    if (foreign)
        fail("not the candidate's build: the tiling comes from %s, outside TUNER_PREFIX", foreign);
}

}  // namespace harness
