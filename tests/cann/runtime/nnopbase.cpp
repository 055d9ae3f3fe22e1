// libnnopbase: tensors, single-use executors, and the search for a tiling library.
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stand_in.h"

using namespace stand_in;

struct aclOpExecutor {
    Launch launch;
    bool used;
};

constexpr uint64_t WORKSPACE_BYTES = 512;

aclTensor* aclCreateTensor(const int64_t* view, uint64_t rank, aclDataType dtype,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage, uint64_t storage_rank, void* data) {
    if (broken(__func__) || rank > 8 || rank != storage_rank) return nullptr;
    aclTensor tensor{dtype, rank, {}, 1, data};
    for (uint64_t axis = rank; axis-- > 0;) {
        if (strides[axis] != tensor.count || storage[axis] != view[axis]) return nullptr;
        tensor.count *= tensor.shape[axis] = view[axis];
    }
    const size_t width = dtype == ACL_FLOAT16 || dtype == ACL_BF16 ? 2 : 4;
    if (offset || format != ACL_FORMAT_ND || !on_device(data, tensor.count * width))
        return nullptr;
    return new aclTensor(tensor);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
    delete tensor;
    return broken(__func__) ? INVALID : 0;
}

// By arithmetic, where the harness moves bits, so that the two cannot share a mistake.
float aclTensor::get(int64_t index) const {
    if (dtype == ACL_FLOAT) return static_cast<float*>(data)[index];
    const int digits = dtype == ACL_BF16 ? 7 : 10, bias = dtype == ACL_BF16 ? 127 : 15;
    const int word = static_cast<uint16_t*>(data)[index], one = 1 << digits;
    const int exponent = word % 0x8000 / one, fraction = word % one;
    if (exponent == 2 * bias + 1) return NAN;
    const float size = exponent ? ldexpf(one + fraction, exponent - bias - digits)
                                : ldexpf(fraction, 1 - bias - digits);
    return word < 0x8000 ? size : -size;
}

void aclTensor::set(int64_t index, float value) const {
    if (dtype == ACL_FLOAT) return void(static_cast<float*>(data)[index] = value);
    const int digits = dtype == ACL_BF16 ? 7 : 10, bias = dtype == ACL_BF16 ? 127 : 15;
    const int exponent = value != 0 && ilogbf(value) > 1 - bias ? ilogbf(value) : 1 - bias;
    const int steps = lrintf(ldexpf(fabsf(value), digits - exponent));
    static_cast<uint16_t*>(data)[index] =
        (value < 0 ? 0x8000 : 0) + ((exponent + bias - 1) << digits) + steps;
}

int stand_in::plan(const char* call, const Launch& launch, uint64_t* bytes,
                   aclOpExecutor** executor) {
    if (broken(call)) return INVALID;
    *bytes = WORKSPACE_BYTES;
    *executor = new aclOpExecutor{launch, false};
    return 0;
}

int stand_in::execute(const char* call, void* workspace, uint64_t bytes, aclOpExecutor* executor,
                      aclrtStream stream) {
    if (broken(call) || executor->used) return INVALID;
    if (bytes != WORKSPACE_BYTES || !on_device(workspace, bytes)) return INVALID;
    executor->used = true;
    return enqueue(executor->launch, stream);
}

static void* tiling_in(const char* folder, const char* library, const char* name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/op_impl/ai_core/tbe/%s", folder, library);
    void* handle = dlopen(path, RTLD_NOW);
    return handle ? dlsym(handle, name) : nullptr;
}

void* stand_in::find_tiling(const char* name) {
    // The built-in library is loaded whether or not a package outranks it.
    const char *opp = getenv("ASCEND_OPP_PATH"), *custom = getenv("ASCEND_CUSTOM_OPP_PATH");
    char folders[16384];
    snprintf(folders, sizeof folders, "%s/built-in", opp ? opp : "");
    void* built_in = tiling_in(folders, "op_host/libophost_nn.so", name);
    snprintf(folders, sizeof folders, "%s", custom ? custom : "");
    for (char* folder = strtok(folders, ":"); folder; folder = strtok(nullptr, ":"))
        if (void* found = tiling_in(folder, "op_tiling/libcust_opmaster_rt2.0.so", name))
            return found;
    return built_in;
}
