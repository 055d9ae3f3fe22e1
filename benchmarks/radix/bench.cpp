// Times the sort of N random keys: the fastest round in 1 ms, as the machine may be shared.
// Short arrays are sorted many at a time, for the clock's sake.
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "radix_sort.h"

static double now_us() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int, char** argv) {
    const size_t count = std::atol(argv[1]), total = count * (1024 / (count + 64) + 1);
    uint32_t *source = new uint32_t[total], *keys = new uint32_t[total];
    uint32_t *spare = new uint32_t[total], *table = new uint32_t[1 << 16], *sorted = nullptr;
    uint64_t state = 1;
    for (size_t i = 0; i < total; ++i) source[i] = (state = state * 6364136223846793005u + 1) >> 32;

    double fastest = 1e300;
    const double end = now_us() + 1000;
    for (int round = 0; round < 3 || now_us() < end; ++round) {
        std::memcpy(keys, source, total * sizeof *keys);
        const double start = now_us();
        for (size_t at = 0; at < total; at += count) {
            sorted = radix_sort(keys + at, spare + at, count, table);
        }
        const double took = now_us() - start;
        if (took < fastest) fastest = took;
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < count; ++i) hash = hash * 31 + sorted[i];
    std::printf("time_us=%.5f\ncheck=%llx\n", fastest * count / total, (unsigned long long)hash);
}
