from pathlib import Path

import pytest

from tests.support import OPS
from tuner.records import Failure
from tuner.socs import chip_of
from tuner.space.candidates import Candidates
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("every_chip")

TUNABLE = {
    "apply_ftrl": {"MIN_ELEM_PER_CORE", "TILE_ELEM_NUM_TARGET", "UB_FP32_SLOTS"},
    "bincount": {"GM_ATOMIC_ADD_FACTOR", "SIMD_SIMT_DCACHE_SIZE"},
    "embedding_shard": {"kMaxOverShardingFactor", "kTotalCostFactor"},
    "mul_add": {"bufferCoeffPerRow", "FIXED_FP32_ROWS", "MAX_ROWS_PER_TILE", "CACHE_LINE_BYTES"},
    "sdot": {"DEFAULT_VECTOR_NUM", "DEFAULT_CUBE_NUM"},
}


def shipped(op):
    return load_space(Path("search_spaces", f"{op}.toml"))


@pytest.mark.parametrize("op", OPS)
def test_a_shipped_space_tunes_what_may_be_tuned_over_enough_workloads(op):
    space = shipped(op)
    candidates = Candidates(space)
    assert set(space.keys) == TUNABLE[op]
    assert 1 < candidates.count <= 20_000
    assert space.current in candidates
    assert len(space.workloads) >= 24
    assert sum(workload.holdout for workload in space.workloads) >= 4
    assert not space.warnings


@pytest.mark.parametrize("op", [op for op in OPS if op != "embedding_shard"])
def test_a_shipped_space_lists_a_soc_of_each_chip_of_its_op(op):
    space = shipped(op)
    assert {chip_of(workload.soc) for workload in space.workloads} == set(space.op.chips)


@pytest.mark.parametrize("op", OPS)
def test_the_shipped_ranges_hold_only_safe_candidates(op):
    space = shipped(op)
    some = list(Candidates(space).in_random_order(seed=1))[:60]
    assert not [each for each in some if isinstance(space.plans(each), Failure)]


@pytest.mark.parametrize(
    ("op", "field", "branches"),
    [
        ("apply_ftrl", "pad_tail", {0, 1}),
        ("bincount", "sch_id", {0, 1, 2, 3}),
        ("bincount", "output_dtype", {0, 1, 2}),
        ("bincount", "is_weight", {0, 1}),
        ("mul_add", "dtype_flag", {0, 1}),
        ("embedding_shard", "threads", {1, 2, 8, 16}),
    ],
)
def test_the_workloads_reach_every_branch(op, field, branches):
    space = shipped(op)
    assert {plan[field] for plan in space.plan_fields(space.current)} == branches
