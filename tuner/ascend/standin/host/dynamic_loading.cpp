// A tiling that looks for CANN's closed libraries would not find them here, and plan without them.
#include <dlfcn.h>

#include "../batch.h"

extern "C" void* dlopen(const char* file, int) {
    standin::unsupported(std::string("dlopen, to load ") + (file ? file : "a library"));
}

extern "C" int dladdr(const void*, Dl_info*) {
    standin::unsupported("dladdr, to find CANN's installed libraries");
}
