// Check and time Bincount.
#include <optional>

#include "../harness/aclnn.h"

extern "C" {
aclnnStatus aclnnBincountGetWorkspaceSize(const aclTensor* array, const aclTensor* weights,
                                          int64_t least_bins, aclTensor* bins,
                                          uint64_t* workspace_bytes, aclOpExecutor** executor);
harness::AclnnLaunch aclnnBincount;
}

using namespace harness;

// A long prime period: the time depends on how widely the adds scatter over the bins.
constexpr int64_t ARRAY_PERIOD = 4194301;
constexpr Dtype INT32{ACL_INT32, 4, 0};

int main(int argc, char** argv) {
    if (argc != 6) fail("usage: launch ARRAY_SHAPE WEIGHTS_SHAPE SIZE DTYPE DETERMINISTIC");
    const int64_t length = elements({number(argv[1], "array_shape")});
    const int64_t weights_length = number(argv[2], "weights_shape");
    const int64_t size = number(argv[3], "size");
    const bool deterministic = flag(argv[5], "deterministic");
    if (std::strcmp(argv[4], "float32") != 0)
        fail("dtype: the kernel is built for float32 alone, not %s", argv[4]);
    if (weights_length != 0 && weights_length != length)
        fail("weights_shape must be 0 or the array's shape");
    if (size < 1 || size > INT32_MAX) fail("size must be from 1 to 2^31 - 1");

    // Sums of whole weights are exact in any order up to 2^24, so one lost element shows.
    Random random;
    const int64_t period = std::min(length, ARRAY_PERIOD);
    std::vector<int32_t> indices(period);
    Values amounts(period), wanted(size);
    for (int64_t i = 0; i < period; ++i) {
        indices[i] = random.below(size);
        amounts[i] = weights_length ? 1 + random.below(3) : 1;
        wanted[indices[i]] += amounts[i] * (length / period + (i < length % period));
    }
    const bool exact = *std::max_element(wanted.begin(), wanted.end()) < 0x1p24f;

    Device device;
    if (deterministic) {
        // Some versions of CANN read the process's setting, and some the context's.
        MUST(aclrtSetSysParamOpt, ACL_OPT_DETERMINISTIC, 1);
        MUST(aclrtCtxSetSysParamOpt, ACL_OPT_DETERMINISTIC, 1);
    }
    Tensor array("array", {length}, INT32), bins("bins", {size}, FLOAT32);
    array.fill_raw(indices.data(), period, 0, length);
    std::optional<Tensor> weights;
    if (weights_length) weights.emplace("weights", Shape{length}, FLOAT32).fill(amounts);

    Aclnn kernel("aclnnBincount", aclnnBincount, [&](uint64_t* bytes, aclOpExecutor** executor) {
        const aclTensor* given = weights ? static_cast<aclTensor*>(*weights) : nullptr;
        return aclnnBincountGetWorkspaceSize(array, given, size, bins, bytes, executor);
    });
    device.run(kernel);
    bins.expect(wanted, exact ? 0 : 1e-3f);
    device.time(kernel);
}
