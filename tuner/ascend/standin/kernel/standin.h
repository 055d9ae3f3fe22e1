// Stands for the kernel side of Ascend C. It moves no data: calls are counted and checked.
#pragma once

#include <cstddef>

#include "arithmetic.h"
#include "comparisons.h"
#include "copies.h"
#include "elementwise.h"
#include "qualifiers.h"
#include "queues.h"
#include "rearrangements.h"
#include "reductions.h"
#include "sync.h"
#include "system.h"
#include "template_arguments.h"
#include "tensor_lists.h"
#include "tiling.h"
#include "traits.h"

#include "library/library.h"
#if __NPU_ARCH__ == 3510
#include "registers/registers.h"
#endif

#define ASC_DEVKIT_MAJOR 9
#define ASC_DEVKIT_MINOR 0
