// The address ranges of a launch's tensors, far enough apart that an overrun names its tensor.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "byte_set.h"

namespace standin {

// Addresses with no memory and no access.
uint8_t* reserve(uint64_t bytes);

struct Region {
    std::string name;
    std::string dtype;
    int64_t bytes = 0;
    std::string values;      // its contents, if they are given
    bool is_tensor = false;  // or else the workspace, the tiling data or a list's description

    uint8_t* begin = nullptr;
    bool is_open = false;  // to raw pointers, for reading
    ByteSet written;       // by the core that is running
};

class Regions {
public:
    // Makes room for `count` regions of at most `bytes`, and drops the old ones.
    void reset(int64_t count, int64_t bytes);
    Region& add(Region region);

    // The nearest, if any is near.
    Region* at(const void* address) {
        const uint64_t slot = (uintptr_t(address) - uintptr_t(range_)) >> slot_bits_;
        return slot < all.size() ? &all[slot] : nullptr;
    }

    // Whether a raw pointer's access can now go on, with made-up values.
    bool open(const void* fault);
    void close();

    std::vector<Region> all;

private:
    uint8_t* range_ = nullptr;
    uint64_t range_bytes_ = 0;
    int slot_bits_ = 0;
};

extern Regions regions;

}  // namespace standin
