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

namespace AscendC {

// Kernels call these with template arguments and no namespace. g++ must see them to take that.
using Reg::LoadAlign;
using Reg::LoadUnAlign;
using Reg::Move;
using Reg::Reduce;
using Reg::StoreAlign;
using Reg::StoreUnAlign;

}  // namespace AscendC
