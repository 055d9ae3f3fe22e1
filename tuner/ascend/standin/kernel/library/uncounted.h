// Functions whose work is not known. A kernel compiles with them, and stops if it reaches one.
#pragma once

#include "../tensors.h"

namespace AscendC {

// An ellipsis is the worst match, so a kernel's own function of the same name still wins.
#define STANDIN_FORM(Name, ...) \
    template <__VA_ARGS__>      \
    void Name(const standin::Local&, ...) { standin::uncounted("it calls " #Name); }
#define STANDIN_UNCOUNTED(Name)                      \
    STANDIN_FORM(Name, class = void, auto...)        \
    STANDIN_FORM(Name, class, class, auto...)        \
    STANDIN_FORM(Name, class, class, class, auto...) \
    STANDIN_FORM(Name, auto, auto...)                \
    STANDIN_FORM(Name, class, bool, const auto&)     \
    STANDIN_FORM(Name, class, class, bool, const auto&)

STANDIN_UNCOUNTED(Acosh)
STANDIN_UNCOUNTED(Asinh)
STANDIN_UNCOUNTED(Atanh)
STANDIN_UNCOUNTED(ClampMax)
STANDIN_UNCOUNTED(ClampMin)
STANDIN_UNCOUNTED(CumSum)
STANDIN_UNCOUNTED(Digamma)
STANDIN_UNCOUNTED(Fmod)
STANDIN_UNCOUNTED(Frac)
STANDIN_UNCOUNTED(Hypot)
STANDIN_UNCOUNTED(IsFinite)
STANDIN_UNCOUNTED(Lgamma)
STANDIN_UNCOUNTED(SinCos)

STANDIN_UNCOUNTED(GeGLU)
STANDIN_UNCOUNTED(ReGlu)
STANDIN_UNCOUNTED(SimpleSoftMax)
STANDIN_UNCOUNTED(LogSoftMax)
STANDIN_UNCOUNTED(SoftmaxFlash)
STANDIN_UNCOUNTED(SoftmaxFlashV2)
STANDIN_UNCOUNTED(SoftmaxGrad)
STANDIN_UNCOUNTED(SoftmaxGradFront)

STANDIN_UNCOUNTED(BatchNorm)
STANDIN_UNCOUNTED(DeepNorm)
STANDIN_UNCOUNTED(GroupNorm)
STANDIN_UNCOUNTED(LayerNorm)
STANDIN_UNCOUNTED(LayerNormGrad)
STANDIN_UNCOUNTED(LayerNormGradBeta)
STANDIN_UNCOUNTED(Normalize)
STANDIN_UNCOUNTED(RmsNorm)
STANDIN_UNCOUNTED(WelfordUpdate)
STANDIN_UNCOUNTED(WelfordFinalize)

STANDIN_UNCOUNTED(AscendQuant)
STANDIN_UNCOUNTED(AscendDequant)
STANDIN_UNCOUNTED(AscendAntiQuant)

STANDIN_UNCOUNTED(Mean)
STANDIN_UNCOUNTED(ReduceMean)
STANDIN_UNCOUNTED(ReduceXorSum)

STANDIN_UNCOUNTED(Concat)
STANDIN_UNCOUNTED(Extract)
STANDIN_UNCOUNTED(Sort)
STANDIN_UNCOUNTED(TopK)
STANDIN_UNCOUNTED(DropOut)

#undef STANDIN_FORM
#undef STANDIN_UNCOUNTED

// What they take.

enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig {
    FmodAlgo algo = FmodAlgo::NORMAL;
    uint32_t iterationNum = 11;
};

enum class ReducePattern : uint32_t { AR };
struct LayerNormConfig {
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
struct LayerNormPara {
    uint32_t aLength, rLength, rLengthWithPadding;
};
struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
struct NormalizePara {
    uint32_t aLength, rLength, rLengthWithPadding;
};
struct WelfordUpdateParam {
    uint32_t rnLength, abLength, abComputeLength;
    float nRec;
};
struct WelfordFinalizePara {
    uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
    float abRec, rRec, rRecWithCorrection;
};

struct MeanParams {
    uint32_t outter = 1, inner, n;
};

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
};

}  // namespace AscendC
