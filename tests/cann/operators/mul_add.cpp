// MulAdd on the host. Of its tiling data, only the shape is filled in.
#include "stand_in.h"

using namespace stand_in;

static void mul_add(const Launch& launch) {
    const aclTensor &a = launch.tensors[0], &b = launch.tensors[1], &c = launch.tensors[2];
    const int64_t hidden = a.shape[2], batch_length = a.shape[1] * hidden;
    for (int64_t i = 0, end = covered(a.count); i < end; ++i) {
        const float factor = c.get(i / batch_length * hidden + i % hidden);
        launch.tensors[3].set(i, a.get(i) + b.get(i) * factor);
    }
}

extern "C" aclnnStatus aclnnMulAddGetWorkspaceSize(const aclTensor* a, const aclTensor* b,
                                                   const aclTensor* c, const aclTensor* out,
                                                   uint64_t* bytes, aclOpExecutor** executor) {
    if (a->rank != 3 || b->count != a->count || out->count != a->count) return INVALID;
    if (c->rank != 3 || c->shape[1] != 1 || c->count * a->shape[1] != a->count) return INVALID;
    const Launch launch{"MulAdd_0", 3 + a->count * 1e-5, 1, mul_add, {*a, *b, *c, *out}, 0,
                        {a->shape[0], a->shape[1], a->shape[2]}, 72};
    return plan(__func__, launch, bytes, executor);
}

extern "C" aclnnStatus aclnnMulAdd(void* workspace, uint64_t bytes, aclOpExecutor* executor,
                                   aclrtStream stream) {
    return execute(__func__, Entry::GENERATED, workspace, bytes, executor, stream);
}
