// The UB: its buffers, the checks of an access, and the few values in it that are known.
#pragma once

#include <cstdint>

#include "core.h"
#include "modes.h"

namespace standin {

// What InitBuffer set aside, as offsets in the UB.
struct Buffer {
    int64_t begin, end;
    uint64_t number;  // from 1, in the order in which they were made
    bool is_allocated = false;
    bool single = false;  // it is a queue's only buffer
    int64_t filled = 0;   // nothing from here on has been written
};

// A LocalTensor of any type. Calls take this, so that they are not compiled again for each type.
struct Local {
    int64_t offset = 0;
    Buffer* buffer = nullptr;  // none if the kernel chose the address itself
    int64_t bytes = 0;
    int bits = 8;  // of an element

    int64_t bytes_of(int64_t elements) const { return (elements * bits + 7) / 8; }
};

// What a __ubuf__ pointer points at, as far as the end of the buffer that holds it.
Local local_at(const void* pointer, int bits = 8);

// A tensor at an address that the kernel chose itself.
Local placed(AscendC::TPosition position, int64_t offset, int64_t bytes, int bits);

// Ends the count if the position is in the cube's memory.
void require_ub(AscendC::TPosition position);

// The __ubuf__ address of an offset. Its low 32 bits are the offset, as on the device.
uint64_t local_address(const Buffer* buffer, int64_t offset);

// `call` reads or writes the first `bytes` of a tensor, whose address must be aligned.
void reads(const char* call, const Local& tensor, int64_t bytes, int alignment = BLOCK_BYTES);
void writes(const char* call, const Local& tensor, int64_t bytes, int alignment = BLOCK_BYTES);

// How many of a tensor's first `elements` may have been written. Gaps are not seen.
int64_t filled_elements(const Local& tensor, int64_t elements);
// For a copy out of the UB, whose first `bytes` should have been written, but for some padding.
void check_filled(const char* call, const Local& tensor, int64_t bytes);

// Scalar access. A load fails unless the kernel stored those bytes, or copied given values there.
bool load(const Local& tensor, int64_t index, void* value);
void store(const Local& tensor, int64_t index, const void* value);
void remember(int64_t offset, const void* values, int64_t bytes);

Buffer* new_buffer(int64_t begin, int64_t bytes);
void release_buffers();  // their addresses may be given out again

// The kernel has laid claim to the UB up to `end`.
void claim_local(int64_t end);
// A call needs `bytes` of the UB beyond all that the kernel claims.
void need_scratch(int64_t bytes);

// What the pipe has not given out.
int64_t local_bytes_left();

// For the launch.
void reset_local_memory();
int64_t local_bytes_needed();
bool open_local_memory(const void* fault);  // whether a raw pointer's access can now go on

}  // namespace standin
