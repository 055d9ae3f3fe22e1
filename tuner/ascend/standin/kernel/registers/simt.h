// Enough of SIMT for a kernel's other branches to compile. Its threads' work is not counted.
#pragma once

#include "../core.h"

#define LAUNCH_BOUND(...)
#define __launch_bounds__(...)

namespace standin {

[[noreturn]] inline void uses_simt() { uncounted("it uses SIMT"); }

}  // namespace standin

struct dim3 {
    uint32_t x, y, z;

    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

namespace AscendC {

// What lets a thread divide by multiplying: 2^shift is the least power that reaches the divisor.
template <class T>
void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
    using Wide = unsigned __int128;
    for (shift = 0; (Wide{1} << shift) < divisor;) ++shift;
    const Wide excess = (Wide{1} << shift) - divisor;
    magic = divisor ? static_cast<T>((excess << 8 * sizeof(T)) / divisor + 1) : 0;
}

// Kernels call these outside threads too.
#define STANDIN_ATOMIC(Name)            \
    template <class T, class... Values> \
    T Name(T*, Values...) { standin::uncounted("it calls " #Name); }
STANDIN_ATOMIC(AtomicAdd)
STANDIN_ATOMIC(AtomicMax)
STANDIN_ATOMIC(AtomicMin)
STANDIN_ATOMIC(AtomicCas)
STANDIN_ATOMIC(AtomicExch)
#undef STANDIN_ATOMIC

namespace Simt {

using Dim3 = dim3;

#define STANDIN_THREAD_INDEX(Name) \
    template <int32_t axis = 0>    \
    uint32_t Name() { standin::uses_simt(); }
STANDIN_THREAD_INDEX(GetThreadIdx)
STANDIN_THREAD_INDEX(GetThreadNum)
STANDIN_THREAD_INDEX(GetBlockIdx)
STANDIN_THREAD_INDEX(GetBlockNum)
#undef STANDIN_THREAD_INDEX

template <class T>
T UintDiv(T, T, T) { standin::uses_simt(); }

}  // namespace Simt
}  // namespace AscendC
