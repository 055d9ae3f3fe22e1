"""A kernel that runs one of many C++ snippets, so that one build for a family serves them all."""

from tests.plan.ascendc.kernels import PLATFORM, job, parameter
from tuner.plan.ascendc.kernel import Kernel
from tuner.plan.ascendc.records import Config, Definition
from tuner.plan.cpp.trees import Trees

_CHIPS = {"a2": "ascend910b", "950": "ascend950", "310p": "ascend310p"}

# x and y have 1024 floats in global memory. So have a and b in the UB, which p and q point to.
_SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
%s
extern "C" __global__ __aicore__ void snippets(GM_ADDR in, GM_ADDR out, GM_ADDR, GM_ADDR tiling) {
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer((__gm__ float*)in);
    y.SetGlobalBuffer((__gm__ float*)out);
    TPipe pipe;
    TBuf<> first, second, third;
    pipe.InitBuffer(first, 4096);
    pipe.InitBuffer(second, 4096);
    LocalTensor<float> a = first.Get<float>(), b = second.Get<float>();
    LocalTensor<half> h = second.Get<half>();
    auto p = (__ubuf__ float*)a.GetPhyAddr(), q = (__ubuf__ float*)b.GetPhyAddr();
    switch (*(int64_t*)tiling) {
%s
    }
}
"""


def counts_of(folder, family, snippets, head=""):
    """What each snippet counts as, by its text."""
    cases = "\n".join(f"case {n}: {{ {text}; break; }}" for n, text in enumerate(snippets))
    for side in ("op_host", "op_kernel"):
        (folder / side).mkdir()
    (folder / "op_kernel" / "snippets.cpp").write_text(_SOURCE % (head, cases))
    platform = PLATFORM._replace(chip=_CHIPS[family], family=family)
    config = Config((parameter("x"),), (parameter("y"),), {})
    definition = Definition("Snippets", (), {platform.chip: config})
    kernel = Kernel(Trees(folder), definition, platform.chip, family)
    jobs = [job((number,)) for number in range(len(snippets))]
    jobs = [(*before, call._replace(platform=platform), plan) for *before, call, plan in jobs]
    return dict(zip(snippets, kernel.counts(jobs, 60), strict=True))


def vector_work(count):
    """Calls, light elements and heavy elements, of a count that broke no limit."""
    assert count.violations == ()
    return count.work.vector_calls, count.work.light_elements, count.work.heavy_elements


def faults(count):
    return [(violation.kind, violation.excess) for violation in count.violations]
