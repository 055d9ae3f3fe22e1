// The temporary memory of the reductions.
#pragma once

#include "temporaries.h"

namespace AscendC {

// A letter an axis: R is reduced, and A is kept.
enum class ReducePattern : uint32_t {
    AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA,
    RAR, RARA, RARAR, RARARA, RARARAR, RARARARA,
};

}  // namespace AscendC

namespace standin {

// A reduction of a matrix along or across its rows.
struct Reduction {
    Reduction(const ge::Shape& shape, AscendC::ReducePattern pattern, bool reuse)
        : rows(dim(shape, 0)),
          row(dim(shape, 1)),
          along(pattern == AscendC::ReducePattern::AR),
          reuse(reuse) {}

    // The first fold leaves the greatest power of two below the length.
    uint32_t folded(uint32_t length) const {
        const uint32_t power = power_of_two_in(length);
        return power == length && rows > 1 ? power / 2 : power;
    }

    uint32_t across(uint32_t type_size) const {
        return reuse ? 0 : folded(rows) * round_up(row * type_size, block_bytes);
    }

    uint32_t sum() const {
        if (!along) return across(float_bytes);
        return reuse || row <= floats_per_repeat ? 0 : rows * folded(row) * float_bytes;
    }

    uint32_t product() const {
        if (!along) return across(float_bytes);
        if (reuse) return repeat_bytes;
        const uint32_t first_fold = std::max(folded(row) * float_bytes, block_bytes);
        return first_fold + rows * block_bytes + repeat_bytes;
    }

    uint32_t extremum(ge::DataType type) const {
        // The real one takes every other type for a byte.
        const bool wide = type == ge::DT_FLOAT || type == ge::DT_INT32;
        const uint32_t size = wide ? float_bytes : type == ge::DT_FLOAT16 ? half_bytes : 1;
        if (!along) return across(size);
        if (reuse || row * size <= block_bytes) return 0;
        return rows * (row * size < repeat_bytes ? block_bytes : repeat_bytes);
    }

    uint32_t logical(ge::DataType type) const {
        if (type != ge::DT_UINT8 || !along) return extremum(type);
        return round_up(row, block_bytes) * half_bytes + rows * block_bytes;
    }

    const uint32_t rows;
    const uint32_t row;
    const bool along;
    const bool reuse;
};

inline bool can_sum(ge::DataType type) {
    const bool integer = type == ge::DT_INT32 || type == ge::DT_UINT32 || type == ge::DT_INT64 ||
                         type == ge::DT_UINT64;
    return type == ge::DT_FLOAT || (integer && has_registers());
}

inline bool can_compare(ge::DataType type) {
    if (has_registers()) return number_bytes(type) > 0;
    return type == ge::DT_FLOAT || type == ge::DT_FLOAT16;
}

}  // namespace standin

namespace AscendC {

#define STANDIN_REDUCTION(Name, takes_type, size) \
    inline void GetReduce##Name##MaxMinTmpSize(const ge::Shape& shape, ge::DataType type, \
                                               ReducePattern pattern, bool, bool reuse, \
                                               uint32_t& max, uint32_t& min) { \
        if (takes_type) max = min = standin::Reduction(shape, pattern, reuse).size; \
    }
STANDIN_REDUCTION(Sum, standin::can_sum(type), sum())
STANDIN_REDUCTION(Mean, type == ge::DT_FLOAT, sum())
STANDIN_REDUCTION(Prod, type == ge::DT_FLOAT, product())
STANDIN_REDUCTION(Max, standin::can_compare(type), extremum(type))
STANDIN_REDUCTION(Min, standin::can_compare(type), extremum(type))
STANDIN_REDUCTION(Any, type == ge::DT_FLOAT || type == ge::DT_UINT8, logical(type))
STANDIN_REDUCTION(All, type == ge::DT_FLOAT || type == ge::DT_UINT8, logical(type))
#undef STANDIN_REDUCTION

inline void GetSumMaxMinTmpSize(uint32_t length, uint32_t type_size, bool, uint32_t& max,
                                uint32_t& min) {
    using namespace standin;
    if (length == 0 || type_size == 0) return;
    max = min = round_up(ceil_div(length, repeat_bytes / type_size) * type_size, block_bytes);
}

STANDIN_FACTOR_SIZE(Mean, 1, 1)

inline void GetMeanMaxMinTmpSize(uint32_t length, uint32_t type_size, uint32_t sum_size, bool,
                                 uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (type_size == 0) return;
    const bool widens = type_size == half_bytes && sum_size == float_bytes;
    const uint32_t repeats = ceil_div(length, repeat_bytes / (widens ? sum_size : type_size));
    const uint32_t widened = widens ? round_up(length, 16) * float_bytes : 0;
    max = min = round_up(repeats, block_bytes) + widened;
}

void GetReduceXorSumMaxMinTmpSize(const ge::Shape&, uint32_t, bool, uint32_t&, uint32_t&);

}  // namespace AscendC
