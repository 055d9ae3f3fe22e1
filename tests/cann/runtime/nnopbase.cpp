// libnnopbase: tensors, single-use executors, their log, and the search for a tiling library.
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

#define LOG(op, format, ...)                                                            \
    if (logs(1))                                                                        \
    printf("[INFO] OP(77,launch):2026-01-02-03:04:05.678.901 [a.cpp:12][NNOP][%s][77] " \
           "OpName:[%s] " format "\n",                                                  \
           __func__, op, __VA_ARGS__)

// The data is padded to 32 bytes, and its text is cut every 700 characters.
static void log_written(const char* call, const char* kernel, uint64_t key, int64_t blocks,
                        const void* data, size_t bytes) {
    uint32_t words[256] = {};
    memcpy(words, data, bytes);
    bytes = (bytes + 31) / 32 * 32;
    char op[100], text[4096];
    snprintf(op, sizeof op, "%s_0_%s", call, kernel);
    LOG(op, "Get function handle by tiling key [%lu] successfully, function handle: %p", key, op);
    int end = sprintf(text, "Aligned TilingData Size: %zu, data(uint32_t): ", bytes);
    for (size_t i = 0; i < bytes / 4; ++i) end += sprintf(text + end, "%u ", words[i]);
    for (int at = 0; at < end; at += 700) LOG(op, "PrintTilingData[%d]: %.700s", at / 700, text + at);
    LOG(op, "Launch kernel engine type: 0, numBlocks: %ld, scheduleMode: 0, blockDimOffset: 0",
        blocks);
}

static int launch_as(const char* call, Entry entry, const Launch& launch, aclrtStream stream) {
    const char* type = call + strlen("aclnn");
    if (entry == Entry::WRITTEN) {
        // Outputs are cleared under the operator's own name, and copied out under another.
        char kernel[100];
        snprintf(kernel, sizeof kernel, "%sAiCore", type);
        log_written(call, kernel, 10, 1, "cleared", 8);
        log_written(call, kernel, launch.key, launch.blocks, launch.tiling, launch.tiling_bytes);
        log_written(call, "TensorMove", 4, 2, "a copy.", 8);
    } else {
        LOG(type, "TilingDataSize is %zu bytes.", launch.tiling_bytes);
        LOG(type, "Launch dynamic kernel %s task, tilingKey is %lu, scheMode is 0, numBlocks is %ld",
            type, launch.key, launch.blocks);
    }
    // The tensors' addresses come before the tiling data, and more may follow it.
    char arguments[64 + sizeof launch.tiling + 8];
    memset(arguments, 0x77, sizeof arguments);
    memcpy(arguments + 64, launch.tiling, launch.tiling_bytes);
    aclrtPlaceHolderInfo place{48, 64};
    return aclrtLaunchKernelWithHostArgs(&launch, launch.blocks, stream, nullptr, arguments,
                                         sizeof arguments, &place, 1);
}

int stand_in::execute(const char* call, Entry entry, void* workspace, uint64_t bytes,
                      aclOpExecutor* executor, aclrtStream stream) {
    if (broken(call) || executor->used) return INVALID;
    if (bytes != WORKSPACE_BYTES || !on_device(workspace, bytes)) return INVALID;
    executor->used = true;
    return launch_as(call, entry, executor->launch, stream);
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
