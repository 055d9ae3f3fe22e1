// What the 950 adds: the register API, copies of several dimensions, and SIMT.
#pragma once

#include "arithmetic.h"
#include "loads.h"
#include "masks.h"
#include "nd_copy.h"
#include "precision.h"
#include "special_registers.h"
#include "stores.h"
#include "vector_functions.h"
