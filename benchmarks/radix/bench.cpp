// Times the sort of N random keys. Short arrays are sorted many at a time, for the clock's sake.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "radix_sort.h"

int main(int, char** argv) {
    const size_t count = std::atol(argv[1]), arrays = std::max<size_t>(16384 / (count + 32), 1);
    std::vector<uint32_t> source(count * arrays), keys, spare(source.size()), table(1 << 16);
    std::generate(source.begin(), source.end(), std::mt19937());
    const uint32_t* sorted = nullptr;
    for (int sample = 0; sample < 9; ++sample) {
        keys = source;
        const auto start = std::chrono::steady_clock::now();
        for (size_t at = 0; at < source.size(); at += count) {
            sorted = radix_sort(&keys[at], &spare[at], count, table.data());
        }
        const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
        if (sample > 1) std::printf("time_us=%.5f\n", took.count() / arrays);
    }
    std::printf("check=%d %u\n", std::is_sorted(sorted, sorted + count), sorted[count / 2]);
}
