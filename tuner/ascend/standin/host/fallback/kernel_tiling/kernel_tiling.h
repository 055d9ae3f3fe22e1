// The high-level API's plain tiling structs, under their global names.
#pragma once

#define STANDIN_USING(Name) using AscendC::tiling::Name;
STANDIN_TILING_STRUCTS(STANDIN_USING)
#undef STANDIN_USING
