// The high-level API's tiling data, in optiling. The stand-in has the rest of the API already.
#pragma once

#include "../kernel_tiling/kernel_tiling.h"

namespace optiling {

#define STANDIN_USING(Name) using standin::data::Name;
STANDIN_TILING_STRUCTS(STANDIN_USING)
#undef STANDIN_USING

}  // namespace optiling
