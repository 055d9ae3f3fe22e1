// The checks of a register's loads and stores.
#include "addresses.h"

#include "../local_memory.h"
#include "../system.h"

namespace standin {

void load_register(const void* address, int alignment) {
    constexpr int64_t END = AscendC::TOTAL_UB_SIZE + AscendC::TMP_UB_SIZE;
    const int64_t offset = static_cast<int32_t>(reinterpret_cast<uintptr_t>(address));
    if (offset < 0 || offset >= END) {
        violate(Limit::buffer, "a register load", offset < 0 ? -offset : offset - END + 1, false,
                "a register load reads outside the UB");
    } else if (offset & (alignment - 1)) {
        reads("a register load", local_at(address), 1, alignment);
    }
}

void store_register(const void* address, int64_t bytes, int alignment) {
    if (bytes > 0) writes("a register store", local_at(address), bytes, alignment);
}

}  // namespace standin
