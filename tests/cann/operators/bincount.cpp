// Bincount on the host. Of its tiling data, only the sizes are filled in.
#include "stand_in.h"

using namespace stand_in;

static void count(const Launch& launch) {
    const aclTensor &array = launch.tensors[0], &weights = launch.tensors[1];
    const aclTensor& bins = launch.tensors[2];
    if (covered(array.count) == 0) return;
    for (int64_t bin = 0; bin < bins.count; ++bin) bins.set(bin, 0);
    for (int64_t i = 0, end = covered(array.count); i < end; ++i) {
        const int32_t bin = static_cast<int32_t*>(array.data)[i];
        bins.set(bin, bins.get(bin) + (weights.count ? weights.get(i) : 1));
    }
}

extern "C" aclnnStatus aclnnBincountGetWorkspaceSize(const aclTensor* self,
                                                     const aclTensor* weights, int64_t minlength,
                                                     aclTensor* out, uint64_t* bytes,
                                                     aclOpExecutor** executor) {
    if (self->rank != 1 || self->dtype != ACL_INT32 || out->dtype != ACL_FLOAT) return INVALID;
    if (out->count < minlength || (weights && weights->count != self->count)) return INVALID;
    // The name ends in the tiling key, which tells a test what the launcher asked for.
    const char* names[2][2] = {{"Bincount_0", "Bincount_65536"}, {"Bincount_3", "Bincount_65539"}};
    const Launch launch{names[deterministic()][weights != nullptr], 4 + self->count * 1e-4, 1,
                        count, {*self, weights ? *weights : aclTensor{}, *out},
                        (deterministic() ? 3u : 0u) | (weights != nullptr) << 16,
                        {out->count, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, self->count}, 104};
    return plan(__func__, launch, bytes, executor);
}

extern "C" aclnnStatus aclnnBincount(void* workspace, uint64_t bytes, aclOpExecutor* executor,
                                     aclrtStream stream) {
    return execute(__func__, Entry::WRITTEN, workspace, bytes, executor, stream);
}
