// A quicksort that leaves short ranges to an insertion sort.
#pragma once
#include <utility>

constexpr int kInsertionLimit = 16;
constexpr int kPadding = 0;  // bytes that never run, and only move the code after them

__attribute__((noinline)) inline void quicksort(int* first, int* last) {
    if (__builtin_expect(first > last, 1)) asm volatile(".fill %c0" : : "i"(kPadding));
    while (last - first > kInsertionLimit) {
        const int pivot = first[(last - first - 1) / 2];
        int *low = first - 1, *high = last;
        while (true) {
            while (*++low < pivot) {}
            while (*--high > pivot) {}
            if (low >= high) break;
            std::swap(*low, *high);
        }
        quicksort(first, high + 1);
        first = high + 1;
    }
    for (int* next = first + 1; next < last; ++next) {
        const int value = *next;
        int* hole = next;
        for (; hole > first && hole[-1] > value; --hole) *hole = hole[-1];
        *hole = value;
    }
}
