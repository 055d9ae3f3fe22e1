// Reductions of a matrix in the UB. In a pattern, axis A stays and axis R is reduced.
#pragma once

#include "../tensors.h"

namespace AscendC {

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

// `outter` rows of `inner` elements, of which the first `n` are added.
struct SumParams {
    uint32_t outter = 1, inner, n;
};

}  // namespace AscendC

namespace standin {

void count_reduction(const char* call, const Local& dst, const Local& src, const uint32_t* shape,
                     AscendC::Pattern::Reduce::AR);
void count_reduction(const char* call, const Local& dst, const Local& src, const uint32_t* shape,
                     AscendC::Pattern::Reduce::RA);
void count_sum(const Local& dst, const Local& src, const AscendC::SumParams& params);

}  // namespace standin

namespace AscendC {

#define STANDIN_REDUCTION(Name)                                                                  \
    template <class T, class Axes, bool reusesSource = false>                                    \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* shape,       \
              bool) {                                                                            \
        standin::count_reduction(#Name, dst, src, shape, Axes{});                                \
    }                                                                                            \
    template <class T, class Axes, bool reusesSource = false>                                    \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&, \
              const uint32_t* shape, bool) {                                                     \
        standin::count_reduction(#Name, dst, src, shape, Axes{});                                \
    }
STANDIN_REDUCTION(ReduceSum)
STANDIN_REDUCTION(ReduceMax)
STANDIN_REDUCTION(ReduceMin)
STANDIN_REDUCTION(ReduceProd)
STANDIN_REDUCTION(ReduceAny)
STANDIN_REDUCTION(ReduceAll)
#undef STANDIN_REDUCTION

template <class T, auto... options>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& params) {
    standin::count_sum(dst, src, params);
}

template <class T, auto... options>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
         const SumParams& params) {
    standin::count_sum(dst, src, params);
}

}  // namespace AscendC
