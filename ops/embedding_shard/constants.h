// Declarations only: build.sh takes the values from tiling.py, so they have no twin to drift.
#pragma once

#include <cstdint>

extern const std::uint32_t kMaxTaskSize;
extern const std::uint32_t kTotalCostFactor;
extern const std::int32_t kHalfCoresNum;
extern const std::int32_t kPerformanceMulitCoresNum;
extern const std::int32_t kPerformanceMulitCoresNumForLargeCores;
extern const std::int32_t kDecimalScaleNum;
