// Stands for the kernel side of Ascend C. It moves no data: calls are counted and checked.
#pragma once

#include "qualifiers.h"
#include "tensors.h"
