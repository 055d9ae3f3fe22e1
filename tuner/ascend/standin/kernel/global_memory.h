// Global memory as a kernel reaches it: counted and checked, with nothing behind it.
#pragma once

#include <cstdint>

#include "local_memory.h"

namespace standin {

// A GlobalTensor of any type.
struct Global {
    uint8_t* address = nullptr;
    uint64_t elements = 0;  // as the kernel declared it, which nothing checks
    int bits = 8;
};

// `count` runs of `length` bytes, each starting `stride` bytes after the last.
struct Rows {
    int64_t length, count = 1, stride = 0;

    int64_t bytes() const { return length * count; }
    int64_t span() const { return length > 0 && count > 0 ? (count - 1) * stride + length : 0; }
};

// The 950 can repeat each copy in two loops. Strides are in bytes.
struct Loop {
    int64_t count = 1, local_stride = 0, global_stride = 0;
};
struct Loops {
    Loop inner, outer;
};
extern Loops loops_in, loops_out;

// One transfer between global memory and the UB, with the rows that it has on each side.
void copy_in(const char* call, const Local& to, Rows local, const Global& from, Rows global);
void copy_out(const char* call, const Global& to, Rows global, const Local& from, Rows local);

// One transfer, where the side in the UB is the library's own, or is checked apart.
void read_global(const void* address, Rows rows);
void write_global(const void* address, Rows rows);

// Scalar access. A load fails unless the value was given, or this core stored it.
bool load(const Global& tensor, int64_t index, void* value);
void store(const Global& tensor, int64_t index, const void* value);

void reset_global_memory();

}  // namespace standin
