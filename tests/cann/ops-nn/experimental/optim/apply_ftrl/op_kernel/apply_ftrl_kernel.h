// One FTRL step on the host, block by block.
#pragma once

#include "stand_in.h"

constexpr int64_t kUbFp32Slots = 24;
static_assert(kUbFp32Slots == 24, "change it together with the host's UB_FP32_SLOTS");

inline void ApplyFtrlKernel(const stand_in::Launch& launch) {
    const auto& [var, accum, linear, grad, lr, l1, l2, lr_power] = launch.tensors;
    const float rate = lr.get(0), shrink = l1.get(0), decay = l2.get(0), power = -lr_power.get(0);
    const int64_t share = launch.tiling[1], end = stand_in::covered(var.count);
    for (int64_t block = 0; block < launch.blocks; ++block) {
        for (int64_t i = block * share; i < (block + 1) * share && i < end; ++i) {
            const float g = grad.get(i), sum = accum.get(i) + g * g;
            const float root = __builtin_powf(sum, power);
            const float growth = root - __builtin_powf(accum.get(i), power);
            const float z = linear.get(i) + g - growth / rate * var.get(i);
            const float clipped = z > shrink ? shrink : z < -shrink ? -shrink : z;
            var.set(i, (clipped - z) / (root / rate + 2 * decay));
            accum.set(i, sum);
            linear.set(i, z);
        }
    }
}
