#include "sharder.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

#include "constants.h"

namespace {

int pool_size(int cpus, const char* variable) {
    const long long wanted =
        *variable ? std::strtoll(variable, nullptr, kDecimalScaleNum)
                  : std::min(cpus / kHalfCoresNum, kPerformanceMulitCoresNumForLargeCores);
    if (wanted < INT32_MIN || wanted > INT32_MAX) {
        throw std::invalid_argument("env_core_number does not fit int32");
    }
    const int threads = 0 < wanted && wanted <= cpus ? int(wanted) : kPerformanceMulitCoresNum;
    if (threads == 0) throw std::invalid_argument("the pool has no threads");
    return threads;
}

double claimed_cycles(std::int64_t total, std::int64_t per_unit_size, int threads) {
    const Costs* costs = kCosts;
    while (total > costs->up_to) ++costs;
    const double task = costs->task;
    if (per_unit_size > total / threads) return task / per_unit_size;
    return std::max<double>(task * threads, costs->least) / total;
}

}  // namespace

struct Sharder::Pool {
    explicit Pool(int threads) : workers(threads), device(&workers, threads) {}

    Eigen::ThreadPool workers;
    Eigen::ThreadPoolDevice device;
};

Sharder::Sharder(int cpus, const char* env_core_number)
    : pool_(std::make_unique<Pool>(pool_size(cpus, env_core_number))) {}

Sharder::~Sharder() = default;

int Sharder::threads() const { return pool_->workers.NumThreads(); }

void Sharder::run(std::int64_t total, std::int64_t per_unit_size, const Body& body) const {
    const Eigen::TensorOpCost cost(0, 0, claimed_cycles(total, per_unit_size, threads()));
    // By reference, as a copy of the body could allocate inside the timed call.
    pool_->device.parallelFor(total, cost, std::cref(body));
}
