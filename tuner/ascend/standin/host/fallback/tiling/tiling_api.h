// The high-level API's names that an operator may use for its own, unless it includes this header.
#pragma once

#include "../kernel_tiling/kernel_tiling.h"

namespace AscendC {

inline constexpr uint32_t ONE_BLK_SIZE = 32;
inline constexpr uint32_t BLOCK_CUBE = 16;
inline constexpr int32_t CUBE_MAX_SIZE = BLOCK_CUBE * BLOCK_CUBE;

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

}  // namespace AscendC

namespace optiling {

#define STANDIN_USING(Name) using standin::data::Name;
STANDIN_TILING_STRUCTS(STANDIN_USING)
#undef STANDIN_USING

}  // namespace optiling
