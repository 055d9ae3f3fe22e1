// Preloaded into the call that shows the plan, and never into one that is timed. It takes the place
// of the runtime's launch: it prints the bytes that the kernel would get, and runs nothing.
#include <stdint.h>
#include <stdio.h>

// An argument that travels with the launch. A generated entry point lists the tiling data first.
struct Place {
    uint32_t pointer_offset, data_offset;
};

extern "C" int aclrtLaunchKernelWithHostArgs(void*, uint32_t, void*, void*,
                                             const unsigned char* arguments, size_t bytes,
                                             const Place* places, size_t count) {
    if (count == 0) return 0;
    fflush(stdout);  // the log may not go through this buffer
    fputs("held launch: ", stdout);
    for (size_t at = places[0].data_offset; at < bytes; ++at) printf("%02x", arguments[at]);
    putchar('\n');
    return fflush(stdout);
}
