// The high-level API, whose functions each stand for many vector instructions.
#pragma once

#include "broadcast.h"
#include "cube.h"
#include "elementwise.h"
#include "reductions.h"
#include "softmax.h"
#include "uncounted.h"
