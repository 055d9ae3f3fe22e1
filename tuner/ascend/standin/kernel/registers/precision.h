// The algorithms that a division, a root, an exponential or a logarithm may be asked to use.
#pragma once

#include "types.h"

namespace AscendC {

#define STANDIN_ALGORITHMS(Name, ...)                 \
    enum class Name##Algo { INTRINSIC, __VA_ARGS__ }; \
    struct Name##Config {                             \
        Name##Algo algo = Name##Algo::INTRINSIC;      \
    };

STANDIN_ALGORITHMS(Exp, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
STANDIN_ALGORITHMS(Ln, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
STANDIN_ALGORITHMS(Log, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
STANDIN_ALGORITHMS(Log2, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
STANDIN_ALGORITHMS(Log10, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
STANDIN_ALGORITHMS(Reciprocal, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
STANDIN_ALGORITHMS(Div, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE,
                   PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)
STANDIN_ALGORITHMS(Sqrt, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
                   PRECISION_1ULP_FTZ_FALSE)
STANDIN_ALGORITHMS(Rsqrt, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
                   PRECISION_1ULP_FTZ_FALSE)
#undef STANDIN_ALGORITHMS

}  // namespace AscendC

namespace standin {

template <class Algo>
struct SpecificMode {
    AscendC::Reg::MaskMergeMode mrgMode = AscendC::Reg::MaskMergeMode::ZEROING;
    Algo algo = Algo::INTRINSIC;
};

template <class Algo>
struct PreciseMode {
    AscendC::Reg::MaskMergeMode mrgMode = AscendC::Reg::MaskMergeMode::ZEROING;
    bool precisionMode = false;
    Algo algo = Algo::INTRINSIC;
};

}  // namespace standin

namespace AscendC::Reg {

using ExpSpecificMode = standin::SpecificMode<ExpAlgo>;
using LnSpecificMode = standin::SpecificMode<LnAlgo>;
using LogSpecificMode = standin::SpecificMode<LogAlgo>;
using Log2SpecificMode = standin::SpecificMode<Log2Algo>;
using Log10SpecificMode = standin::SpecificMode<Log10Algo>;
using DivSpecificMode = standin::PreciseMode<DivAlgo>;
using SqrtSpecificMode = standin::PreciseMode<SqrtAlgo>;

}  // namespace AscendC::Reg
