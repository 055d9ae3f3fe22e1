// Declarations only: build.sh takes the values from tiling.py, so they have no twin to drift.
#pragma once

#include <cstdint>

struct Costs {
    std::int64_t up_to;  // units of work
    std::uint32_t task, least;
};

extern const Costs kCosts[];  // one, or one for each piece of a rule
extern const std::int32_t kHalfCoresNum;
extern const std::int32_t kPerformanceMulitCoresNum;
extern const std::int32_t kPerformanceMulitCoresNumForLargeCores;
extern const std::int32_t kDecimalScaleNum;
