// The temporary memory of sorting.
#pragma once

#include "vector_unit.h"

namespace AscendC {

enum class SortType { RADIX_SORT, MERGE_SORT };

struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
    bool hasSrcIndex = false;
    bool hasDstIndex = false;
};

}  // namespace AscendC

namespace standin {

// A sorted element is a value and an index in 8 bytes. On the 310P it is a record of 8 values.
inline constexpr uint32_t sorted_bytes = 8;
inline constexpr uint32_t proposal_values = 8;

// 256 counts of 16 bits.
inline constexpr uint32_t radix_bucket_bytes = 512;

inline bool can_index(const AscendC::SortConfig& config, ge::DataType type) {
    if (!config.hasSrcIndex) return !config.hasDstIndex || type == ge::DT_UINT32;
    return config.hasDstIndex && number_bytes(type) >= 4 && type != ge::DT_FLOAT;
}

// `index_size` is that of the indices that come with the values, and 0 if none do.
constexpr uint32_t radix_sort_bytes(uint32_t length, uint32_t type_size, uint32_t index_size,
                                    bool makes_index, bool reuse) {
    uint32_t each = 7;
    if (type_size > 1) {
        each += (reuse ? 0 : type_size + index_size) + (makes_index ? 4 : 0);
    } else if (makes_index) {
        each -= 2;
    }
    return round_up(length, 32) * each + radix_bucket_bytes;
}

}  // namespace standin

namespace AscendC {

inline void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType type,
                                 ge::DataType index_type, bool reuse, const SortConfig& config,
                                 uint32_t& max, uint32_t& min) {
    using namespace standin;
    if (!has_registers() || number_bytes(type) == 0 || !can_index(config, index_type)) return;
    if (config.type == SortType::MERGE_SORT) {
        max = min = volume(shape) * sorted_bytes;
        return;
    }
    const uint32_t index_size = config.hasSrcIndex ? number_bytes(index_type) : 0;
    const bool makes_index = config.hasDstIndex && !config.hasSrcIndex;
    max = radix_sort_bytes(volume(shape), number_bytes(type), index_size, makes_index, reuse);
    min = max;
}

inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC& platform,
                                 uint32_t length, uint32_t type_size) {
    return standin::is_310p(platform) ? length * standin::proposal_values * type_size : 0;
}

inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC& platform, uint32_t length,
                               uint32_t type_size) {
    using namespace standin;
    if (is_310p(platform)) return length * proposal_values * type_size;
    return length * (type_size == float_bytes ? 2 : 4) * type_size;
}

}  // namespace AscendC
