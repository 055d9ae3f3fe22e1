// The structs that tile the high-level functions, under the names that kernels know them by.
#pragma once

#include "../../kernel_tiling.h"

#define STANDIN_USE(Name) using AscendC::tiling::Name;
STANDIN_TILING_STRUCTS(STANDIN_USE)
#undef STANDIN_USE
