// Runs a loop on Eigen's thread pool. Eigen stays out of this header, as it is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

class Sharder {
public:
    using Body = std::function<void(std::int64_t begin, std::int64_t end)>;

    // `env_core_number` is the text of the thread-count variable; empty means unset.
    Sharder(int cpus, const char* env_core_number);
    ~Sharder();

    int threads() const;
    void run(std::int64_t total, std::int64_t per_unit_size, const Body& body) const;

private:
    struct Pool;
    std::unique_ptr<Pool> pool_;
};
