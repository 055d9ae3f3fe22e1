// The host side of Ascend C's high-level API: what "tiling/tiling_api.h" declares.
//
// Sizes are in bytes and wrap at 32 bits, as the real ones do. Where the real function rejects its
// arguments, it leaves its results as they were, and so does ours. A function that is only
// declared here fails by name when it is called.
#pragma once

#include "activation.h"
#include "layer_norm.h"
#include "math_functions.h"
#include "matmul.h"
#include "movement.h"
#include "norms.h"
#include "quantization.h"
#include "reduce.h"
#include "softmax.h"
#include "sort.h"
#include "top_k.h"
#include "transpose.h"
