// Enough of the cube's API for a kernel to compile, and to say that it uses the cube.
#pragma once

#include "../tensors.h"
#include "tilings.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };

struct MatmulConfig {};
inline constexpr MatmulConfig CFG_NORM, CFG_MDL;
template <class... Options>
constexpr MatmulConfig GetNormalConfig(Options...) { return {}; }
template <class... Options>
constexpr MatmulConfig GetMDLConfig(Options...) { return {}; }

#define REGIST_MATMUL_OBJ(...) standin::uses_cube()

namespace AscendC {

template <TPosition position, CubeFormat layout, class Element, bool transposed = false,
          auto... options>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position;
    static constexpr CubeFormat format = layout;
    static constexpr bool isTrans = transposed;
};

// With any template arguments that are values, and any arguments.
#define STANDIN_CUBE(Result, Name)                 \
    template <auto... options, class... Arguments> \
    Result Name(const Arguments&...) { standin::uses_cube(); }

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM, class... More>
struct Matmul {
    STANDIN_CUBE(void, Init)
    STANDIN_CUBE(void, SetSubBlockIdx)
    STANDIN_CUBE(void, SetOrgShape)
    STANDIN_CUBE(void, SetSingleShape)
    STANDIN_CUBE(void, SetTail)
    STANDIN_CUBE(void, SetTensorA)
    STANDIN_CUBE(void, SetTensorB)
    STANDIN_CUBE(void, SetBias)
    STANDIN_CUBE(void, DisableBias)
    STANDIN_CUBE(void, ClearBias)
    STANDIN_CUBE(void, SetHF32)
    STANDIN_CUBE(void, SetQuantScalar)
    STANDIN_CUBE(void, SetQuantVector)
    STANDIN_CUBE(void, SetWorkspace)
    STANDIN_CUBE(void, SetLocalWorkspace)
    STANDIN_CUBE(bool, Iterate)
    STANDIN_CUBE(void, IterateAll)
    STANDIN_CUBE(void, IterateBatch)
    STANDIN_CUBE(void, WaitIterateAll)
    STANDIN_CUBE(void, WaitIterateBatch)
    STANDIN_CUBE(GlobalTensor<typename C::T>, GetTensorC)
    STANDIN_CUBE(void, WaitGetTensorC)
    STANDIN_CUBE(void, End)
};

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM, class... More>
using MatmulImpl = Matmul<A, B, C, Bias, config, More...>;

#undef STANDIN_CUBE

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}
