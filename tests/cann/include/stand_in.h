// What the stand-in runtime gives the stand-in operators. The real CANN has no such header.
#pragma once

#include "aclnn/acl_meta.h"

struct aclTensor {
    aclDataType dtype;
    uint64_t rank;
    int64_t shape[8], count;
    void* data;

    float get(int64_t index) const;
    void set(int64_t index, float value) const;
};

namespace stand_in {

constexpr int INVALID = 161002;
constexpr int64_t VECTOR_CORES = 40, UB_BYTES = 196352;

struct Launch {
    const char* name;
    double duration_us;
    int64_t blocks;
    void (*kernel)(const Launch&);
    aclTensor tensors[8];
    uint64_t key;
    int64_t tiling[13];
    size_t tiling_bytes;
};

// An aclnn entry point is written by hand, or generated. CANN logs the two in different ways.
enum class Entry { WRITTEN, GENERATED };

// Whether STAND_IN_FAULT names this call, which then has to fail.
bool broken(const char* call);
// How many of its elements a kernel works on: fewer under the faults `tail` and `unwritten`.
int64_t covered(int64_t count);
bool deterministic();
bool on_device(const void* memory, size_t bytes);
// Whether lines of this level go to standard output. Writing them then delays each launch.
bool logs(int level);
int enqueue(const Launch& launch, aclrtStream stream);

// The two halves of an aclnn call.
int plan(const char* call, const Launch& launch, uint64_t* bytes, aclOpExecutor** executor);
int execute(const char* call, Entry entry, void* workspace, uint64_t bytes, aclOpExecutor*,
            aclrtStream);
// From the first package in ASCEND_CUSTOM_OPP_PATH that has it, or else the built-in library.
void* find_tiling(const char* name);

}  // namespace stand_in

struct aclrtPlaceHolderInfo {
    uint32_t addrOffset, dataOffset;
};

// Here, a function's handle is the `Launch`.
extern "C" aclError aclrtLaunchKernelWithHostArgs(const void* function, uint32_t blocks,
                                                  aclrtStream stream, void* options,
                                                  void* arguments, size_t bytes,
                                                  aclrtPlaceHolderInfo* places, size_t count);
