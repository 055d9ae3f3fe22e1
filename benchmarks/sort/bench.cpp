// Times the sort of N integers that come in falling order.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "sort.h"

int main(int, char** argv) {
    std::vector<int> values(std::atoi(argv[1]));
    for (int sample = 0; sample < 15; ++sample) {
        int next = values.size();
        for (int& value : values) value = next--;
        const auto start = std::chrono::steady_clock::now();
        quicksort(values.data(), values.data() + values.size());
        const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
        std::printf("time_us=%.3f\n", took.count());
    }
    std::printf("check=%d\n", std::is_sorted(values.begin(), values.end()));
}
