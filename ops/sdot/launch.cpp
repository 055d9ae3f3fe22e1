// Check and time Sdot.
#include "asdsip.h"
#include "../harness/harness.h"

using namespace harness;

// The library's manual allows no more.
constexpr int64_t MOST_ELEMENTS = 6710000;

class Sdot {
  public:
    Sdot(int64_t n, aclTensor* x, aclTensor* y, aclTensor* result, aclrtStream stream)
        : n_(n), x_(x), y_(y), result_(result) {
        require_candidates_entry(AsdSip::asdBlasSdot, "asdBlasSdot");
        require_candidates_tiling({"libasdsip_core"});
        require_candidates_tiling({"libasdsip_host"});
        size_t bytes = 0;
        MUST(AsdSip::asdBlasCreate, handle_);
        MUST(AsdSip::asdBlasMakeDotPlan, handle_);
        MUST(AsdSip::asdBlasGetWorkspaceSize, handle_, bytes);
        workspace_.allocate(bytes, 0);
        MUST(AsdSip::asdBlasSetWorkspace, handle_, workspace_.data());
        MUST(AsdSip::asdBlasSetStream, handle_, stream);
    }

    ~Sdot() {
        MUST(AsdSip::asdBlasSynchronize, handle_);
        MUST(AsdSip::asdBlasDestroy, handle_);
    }

    // The library tiles inside its launch call.
    void prepare() {}
    void launch(aclrtStream) { MUST(AsdSip::asdBlasSdot, handle_, n_, x_, 1, y_, 1, result_); }

  private:
    int64_t n_;
    aclTensor *x_, *y_, *result_;
    AsdSip::asdBlasHandle handle_{};
    Buffer workspace_;
};

int main(int argc, char** argv) {
    if (argc != 2) fail("usage: launch N");
    const int64_t n = number(argv[1], "n");
    if (n < 1 || n > MOST_ELEMENTS) fail("n must be from 1 to %" PRId64, MOST_ELEMENTS);

    // Each product is 1 or 2, so every partial sum stays below 2^24 and is exact in any order.
    // A tolerance would hide one lost element among millions.
    Random random;
    const int64_t period = std::min(n, PERIOD);
    Values xs(period), ys(period);
    int64_t wanted = 0;
    for (int64_t i = 0; i < period; ++i) {
        const int64_t product = 1 + random.below(2);
        const float sign = random.sign();
        xs[i] = sign * (1 << random.below(4));
        ys[i] = product / xs[i];
        wanted += product * (n / period + (i < n % period));
    }

    Device device;
    Tensor x("x", {n}, FLOAT32), y("y", {n}, FLOAT32), result("result", {1}, FLOAT32);
    x.fill(xs);
    y.fill(ys);
    Sdot kernel(n, x, y, result, device.stream());
    device.run(kernel);
    result.expect({float(wanted)}, 0);
    device.time(kernel);
}
