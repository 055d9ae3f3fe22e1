// Times the transpose of an n by n matrix: ./bench N
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "transpose.h"

int main(int argc, char** argv) {
    const std::size_t n = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1024;
    std::vector<float> in(n * n), out(n * n);
    std::iota(in.begin(), in.end(), 0.0f);
    Transpose(in.data(), out.data(), n);  // to warm up

    for (int sample = 0; sample < 5; ++sample) {
        const auto start = std::chrono::steady_clock::now();
        Transpose(in.data(), out.data(), n);
        const std::chrono::duration<double, std::micro> taken =
            std::chrono::steady_clock::now() - start;
        std::printf("time_us=%.3f\n", taken.count());
    }

    unsigned long long hash = 0;
    for (const float value : out) hash = hash * 31 + static_cast<unsigned long long>(value);
    std::printf("check=%llx\n", hash);
}
