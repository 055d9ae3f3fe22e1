"""What the high-level kernel API counts as on each family, and what it does not count."""

import pytest

from tests.plan.ascendc.snippets import counts_of, faults, vector_work
from tuner.plan.ascendc.records import Uncounted

pytestmark = pytest.mark.slow

HEAD = """
#include "lib/matmul_intf.h"
constexpr ErfConfig PRECISE{ErfAlgo::SUBSECTION_POLYNOMIAL_APPROXIMATION};
constexpr uint32_t MATRIX[] = {4, 256}, COLUMN[] = {4, 1}, NARROW[] = {64, 16}, TALL[] = {5, 256};
using Matrix = matmul::MatmulType<TPosition::GM, CubeFormat::ND, float>;
"""

SCRATCH = "pipe.InitBuffer(third, %d); Tanh(a, b, third.Get<uint8_t>(), 1024)"
LEFT_OVER = "pipe.InitBuffer(third, 196352 - 8192 - %d); Tanh(a, b, 1024)"
ROWS = "ReduceSum<float, Pattern::Reduce::AR>(a, b, %s, true)"
SOFTMAX = "SoftMaxTiling tiling; tiling.splitM = 4; SoftMax(a, b, tiling, {4, 256, 4, 256})"
PRECISE_ERF = "Erf<float, false, PRECISE>(a, b, 64)"

# Calls, light elements and heavy elements: on A2, and on the 950.
WORK = {
    "Tanh(a, b, 128)": [(7, 640, 256), (1, 640, 256)],
    "Tanh(a, b)": [(7, 5120, 2048), (1, 5120, 2048)],
    "Tanh(h, h, 128)": [(9, 896, 256), (1, 896, 256)],
    "Sigmoid(h, h, 128)": [(5, 192, 128), (1, 640, 256)],
    "Gelu<half, true>(h, h, 64)": [(15, 768, 192), (1, 768, 192)],
    "Power(a, 2.0f, b, 64)": [(33, 1984, 128), (1, 2048, 128)],
    SCRATCH % 1024: [(28, 5120, 2048), (1, 5120, 2048)],
    LEFT_OVER % 2048: [(14, 5120, 2048), (1, 5120, 2048)],
    "ArithProgression(a, 0.0f, 1.0f, 256)": [(10, 640, 0), (1, 256, 0)],
    "Broadcast<float, 2, 1>(a, b, MATRIX, COLUMN)": [(2, 1088, 0), (1, 1024, 0)],
    ROWS % "MATRIX": [(3, 768, 256), (1, 768, 256)],
    ROWS % "NARROW": [(2, 512, 512), (1, 512, 512)],
    "ReduceMax<float, Pattern::Reduce::RA>(a, b, NARROW, true)": [(7, 1024, 0), (1, 4096, 0)],
    SOFTMAX: [(21, 2560, 2560), (1, 4864, 2560)],
    "Sum(a, b, {2, 128, 100})": [(4, 0, 384), (1, 0, 384)],
}
FAULTS = {
    "Tanh(a, b[8], 1024)": [[("buffer", 32)]] * 2,
    SCRATCH % 96: [[("buffer", 32)], []],
    LEFT_OVER % 0: [[("ub", 128)], []],
    "Broadcast<float, 2, 1>(a, b, TALL, COLUMN)": [[("buffer", 1024)]] * 2,
    ROWS % "TALL": [[("buffer", 1024)]] * 2,
}
UNCOUNTED = {
    "Lgamma(a, b, 64)": "calls Lgamma",
    "Power(a.ReinterpretCast<int>(), 2, b.ReinterpretCast<int>())": "calls Power on integers",
    "matmul::Matmul<Matrix, Matrix, Matrix> cube; cube.SetTensorA(x)": "uses the cube",
}
FAMILIES = ["a2", "950"]


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    # A kernel that may use the cube and writes nothing is taken to have left its work to the cube.
    snippets = [*WORK, *FAULTS, *UNCOUNTED, PRECISE_ERF]
    writing = [f"y.SetValue(0, 0); {snippet}" for snippet in snippets]
    each = (counts_of(tmp_path_factory.mktemp(f), f, writing, HEAD).values() for f in FAMILIES)
    return dict(zip(snippets, zip(*each, strict=True), strict=True))


def test_a_function_counts_as_the_instructions_that_each_family_runs(counts):
    assert {snippet: [*map(vector_work, counts[snippet])] for snippet in WORK} == WORK


def test_operands_and_scratch_space_are_checked(counts):
    assert {snippet: [*map(faults, counts[snippet])] for snippet in FAULTS} == FAULTS


def test_what_is_not_known_is_named(counts):
    for snippet, cause in UNCOUNTED.items():
        assert counts[snippet] == (Uncounted(f"its kernel {cause}"),) * 2


def test_one_familys_version_does_not_stand_for_anothers(counts):
    on_a2, on_950 = counts[PRECISE_ERF]
    assert on_a2 == Uncounted("its kernel calls Erf")
    assert vector_work(on_950) == (1, 46 * 64, 2 * 64)
