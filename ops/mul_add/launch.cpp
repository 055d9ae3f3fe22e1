// Check and time MulAdd.
#include "../harness/aclnn.h"

extern "C" {
aclnnStatus aclnnMulAddGetWorkspaceSize(const aclTensor* a, const aclTensor* b, const aclTensor* c,
                                        const aclTensor* out, uint64_t* workspace_bytes,
                                        aclOpExecutor** executor);
harness::AclnnLaunch aclnnMulAdd;
}

using namespace harness;

// Whole rows, so that the reference repeats too, and a prime number of them.
constexpr int64_t PERIOD_ROWS = 127;

static Values draw(Random& random, int64_t count, Dtype type) {
    Values values(count);
    for (float& value : values) value = type.round(random.between(-2, 2));
    return values;
}

int main(int argc, char** argv) {
    if (argc != 3) fail("usage: launch SHAPE DTYPE");
    const Shape lengths = shape(argv[1], "shape");
    const Dtype type = dtype(argv[2]);
    if (lengths.size() != 3) fail("shape must be batch,seq,hidden");
    // The tiling does not check, and the kernel would read the bytes as 16-bit values.
    if (type.bytes != 2) fail("dtype must be float16 or bfloat16");
    const int64_t batches = lengths[0], hidden = lengths[2];
    const int64_t batch_length = elements(lengths) / batches;
    const int64_t period = std::min(lengths[1], PERIOD_ROWS) * hidden;

    Device device;
    Tensor a("a", lengths, type), b("b", lengths, type), c("c", {batches, 1, hidden}, type);
    Tensor out("out", lengths, type);
    Random random;
    std::vector<Values> wanted;
    for (int64_t batch = 0; batch < batches; ++batch) {
        Values sums = draw(random, period, type);
        const Values factors = draw(random, period, type), row = draw(random, hidden, type);
        a.fill(sums, batch * batch_length, batch_length);
        b.fill(factors, batch * batch_length, batch_length);
        c.fill(row, batch * hidden, hidden);
        for (int64_t i = 0; i < period; ++i) sums[i] += factors[i] * row[i % hidden];
        wanted.push_back(std::move(sums));
    }

    Aclnn kernel("aclnnMulAdd", aclnnMulAdd, [&](uint64_t* bytes, aclOpExecutor** executor) {
        return aclnnMulAddGetWorkspaceSize(a, b, c, out, bytes, executor);
    });
    device.run(kernel);
    for (int64_t batch = 0; batch < batches; ++batch)
        out.expect(wanted[batch], type.tolerance, batch * batch_length, batch_length);
    device.time(kernel);
}
