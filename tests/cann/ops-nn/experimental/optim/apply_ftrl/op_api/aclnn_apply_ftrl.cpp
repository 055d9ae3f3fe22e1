// ApplyFtrl's two aclnn calls, and how long a launch is said to take.
#include "../op_kernel/apply_ftrl_kernel.h"

using namespace stand_in;

// A core is dear to start, so small tensors do better with MIN_ELEM_PER_CORE at 1024 than at 512.
static double DurationUs(int64_t blocks, int64_t longest, int64_t tile) {
    return 2 + 0.1 * blocks + 0.25 * ((longest + tile - 1) / tile) + 1e-4 * longest;
}

extern "C" aclnnStatus aclnnApplyFtrlGetWorkspaceSize(
    aclTensor* var, aclTensor* accum, aclTensor* linear, const aclTensor* grad,
    const aclTensor* lr, const aclTensor* l1, const aclTensor* l2, const aclTensor* lr_power,
    bool use_locking, uint64_t* bytes, aclOpExecutor** executor) {
    Launch launch{"ApplyFtrl_0123456789abcdef0123456789abcdef_high_performance_0", 0, 0,
                  ApplyFtrlKernel, {*var, *accum, *linear, *grad, *lr, *l1, *l2, *lr_power},
                  0, {var->count}, 24};
    for (int i = 0; i < 8; ++i) {
        const aclTensor& each = launch.tensors[i];
        if (each.dtype != var->dtype || each.count != (i < 4 ? var->count : 1)) return INVALID;
    }
    using Tiling = void(int64_t, int64_t, int64_t, int64_t*, int64_t*);
    const auto tiling = reinterpret_cast<Tiling*>(find_tiling("TileApplyFtrl"));
    if (use_locking || !tiling) return INVALID;

    int64_t &share = launch.tiling[1], &tile = launch.tiling[2];
    launch.key = var->dtype | (var->count % 32 != 0) << 8 | 1 << 16;
    tiling(var->count, VECTOR_CORES, UB_BYTES, &share, &tile);
    launch.blocks = (var->count + share - 1) / share;
    launch.duration_us = DurationUs(launch.blocks, share < var->count ? share : var->count, tile);
    return plan(__func__, launch, bytes, executor);
}

extern "C" aclnnStatus aclnnApplyFtrl(void* workspace, uint64_t bytes, aclOpExecutor* executor,
                                      aclrtStream stream) {
    return execute(__func__, Entry::WRITTEN, workspace, bytes, executor, stream);
}
