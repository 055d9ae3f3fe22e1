// What LerpClamp's host and kernel share.

#ifndef LERP_CLAMP_TILING_DATA_H
#define LERP_CLAMP_TILING_DATA_H

#include <cstdint>

// For each tensor. With two, one tile is copied while another is computed.
constexpr int32_t BUFFER_NUM = 2;

struct LerpClampTilingData {
    int64_t elements;
    int64_t coreElements;  // the last core takes what is left
    int32_t tileElements;  // and so does a core's last tile
    float weight;
};

#endif
