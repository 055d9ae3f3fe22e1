// Times a gather of embedding rows, and prints the lines that tuner reads from a command.
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "sharder.h"

namespace {

using std::int64_t;

// Beyond a core's own caches, yet quick to fill: every run pays for that.
constexpr int64_t kTableFloats = 2 << 20;
constexpr int kSamples = 5;
constexpr double kSampleMicroseconds = 4000;

class Gather {
public:
    Gather(int64_t total, int64_t width) : width_(width) {
        if (total > INT64_MAX / 8 / width) throw std::bad_alloc();
        const int64_t table_rows = std::max<int64_t>(kTableFloats / width, 2);
        table_.resize(table_rows * width);
        indices_.resize(total);
        output_.resize(total * width);

        // From 1, so that a row which no shard wrote cannot pass the check.
        for (std::size_t i = 0; i < table_.size(); ++i) table_[i] = int(i % (1 << 24)) + 1;
        std::mt19937 random;  // the standard fixes its sequence, and so the check line
        for (auto& index : indices_) index = random() % table_rows;
    }

    void copy_rows(int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
            std::memcpy(&output_[row * width_], source(row), width_ * sizeof(float));
        }
    }

    // A digest of the output. Throws if a row is wrong.
    std::uint64_t check() const {
        std::uint64_t digest = 0;
        for (std::size_t row = 0; row < indices_.size(); ++row) {
            const float* found = &output_[row * width_];
            if (std::memcmp(found, source(row), width_ * sizeof(float)) != 0) {
                throw std::runtime_error("row " + std::to_string(row) + " of the output is wrong");
            }
            digest = digest * 1000003 + std::uint64_t(found[0] + found[width_ - 1]);
        }
        return digest;
    }

private:
    const float* source(int64_t row) const { return &table_[indices_[row] * width_]; }

    int64_t width_;
    std::vector<float> table_, output_;
    std::vector<std::uint32_t> indices_;
};

// The ranges that Eigen hands out, in order, as COUNTxSIZE for each stretch of equal ones.
std::string observed_shards(const Sharder& sharder, int64_t total, int64_t per_unit_size) {
    std::vector<std::pair<int64_t, int64_t>> ranges;
    std::mutex mutex;
    sharder.run(total, per_unit_size, [&](int64_t begin, int64_t end) {
        const std::lock_guard<std::mutex> lock(mutex);
        ranges.emplace_back(begin, end);
    });
    std::sort(ranges.begin(), ranges.end());

    std::vector<std::pair<int64_t, int64_t>> stretches;
    int64_t covered = 0;
    for (const auto& [begin, end] : ranges) {
        if (begin != covered) throw std::runtime_error("the shards overlap or leave a gap");
        if (stretches.empty() || stretches.back().second != end - begin) {
            stretches.emplace_back(0, end - begin);
        }
        ++stretches.back().first;
        covered = end;
    }
    if (covered != total) throw std::runtime_error("the shards do not end at the last row");

    std::string text;
    for (const auto& [count, size] : stretches) {
        text += (text.empty() ? "" : "+") + std::to_string(count) + "x" + std::to_string(size);
    }
    return text;
}

template <typename Call>
double microseconds(int64_t calls, const Call& call) {
    using Clock = std::chrono::steady_clock;
    const auto start = Clock::now();
    for (int64_t i = 0; i < calls; ++i) call();
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

// The mean time of a call over at least kSampleMicroseconds. Batches grow, so that reading
// the clock costs little beside even the shortest call.
template <typename Call>
double sample(const Call& call) {
    int64_t calls = 0;
    double spent = 0;
    for (int64_t batch = 1; spent < kSampleMicroseconds; batch = calls / 4 + 1) {
        spent += microseconds(batch, call);
        calls += batch;
    }
    return spent / calls;
}

int64_t integer(const char* name, const char* text, int64_t low, int64_t high) {
    char* rest;
    errno = 0;
    const int64_t value = std::strtoll(text, &rest, 10);
    if (errno || rest == text || *rest || value < low || value > high) {
        throw std::invalid_argument(std::string(name) + " must be an integer from " +
                                    std::to_string(low) + " to " + std::to_string(high) +
                                    ", not '" + text + "'");
    }
    return value;
}

void run(char** fields, bool plan_only) {
    const int64_t total = integer("total", fields[0], 1, INT64_MAX);
    const int64_t per_unit_size = integer("per_unit_size", fields[1], 1, INT64_MAX);
    const int64_t row_floats = integer("row_floats", fields[2], 1, INT32_MAX);
    const Sharder sharder(integer("cpus", fields[3], 0, INT32_MAX), fields[4]);

    const std::string shards = observed_shards(sharder, total, per_unit_size);
    std::printf("plan=threads:%d shards:%s\n", sharder.threads(), shards.c_str());
    if (plan_only) return;

    Gather gather(total, row_floats);
    const Sharder::Body body = [&](int64_t begin, int64_t end) { gather.copy_rows(begin, end); };
    const auto call = [&] { sharder.run(total, per_unit_size, body); };
    sample(call);  // warms the caches and wakes the threads
    double times[kSamples];
    for (double& time : times) time = sample(call);

    std::printf("check=%016" PRIx64 "\n", gather.check());
    for (const double time : times) std::printf("time_us=%.6f\n", time);
}

}  // namespace

int main(int argc, char** argv) {
    const bool plan_only = argc > 1 && std::strcmp(argv[1], "--plan") == 0;
    if (argc != 6 + plan_only) {
        std::fputs("usage: gather [--plan] TOTAL PER_UNIT_SIZE ROW_FLOATS CPUS ENV_CORE_NUMBER\n",
                   stderr);
        return 2;
    }
    try {
        run(argv + 1 + plan_only, plan_only);
        return 0;
    } catch (const std::bad_alloc&) {
        std::fputs("gather: the output does not fit in memory\n", stderr);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "gather: %s\n", error.what());
    }
    return 1;
}
