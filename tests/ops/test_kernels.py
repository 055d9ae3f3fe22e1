import math

import pytest

import tuner
from tests.support import OPS, variant_of, vectors
from tuner.session.planning import OpPlanner

pytestmark = pytest.mark.usefixtures("workspace")

FTRL = {"shape": [1 << 20], "dtype": "float32"}
BINS = {"array_shape": [100000], "size": 200000, "dtype": "float32"}
ROWS = {"shape": [1, 4096, 1024], "dtype": "float16"}
SHARDS = {"total": 1000, "per_unit_size": 1}
A2 = {"vector_cores": 40, "cube_cores": 20, "ub_bytes": 196352, "cpus": 8}


def planned(op, workload):
    """The op's own plan, and its check of any plan for that workload."""
    variant = variant_of(f"ops/{op}")
    module = variant.tiling_module
    platform = {name: A2[name] for name in module.Platform._fields if name in A2}
    records = module.Workload(**workload), module.Platform(**platform)
    return variant.plan(records), lambda plan: variant.unsafe(plan, records)


@pytest.mark.parametrize(
    ("op", "workload", "constants", "cause"),
    [
        ("apply_ftrl", FTRL, {"TILE_ELEM_NUM_TARGET": 4096, "UB_FP32_SLOTS": 20}, None),
        ("apply_ftrl", FTRL, {"TILE_ELEM_NUM_TARGET": 4096, "UB_FP32_SLOTS": 19}, "overflows"),
        (
            "apply_ftrl",
            FTRL | {"dtype": "float16"},
            {"TILE_ELEM_NUM_TARGET": 4096, "UB_FP32_SLOTS": 19},
            None,
        ),
        (
            "apply_ftrl",
            FTRL,
            {"TILE_ELEM_NUM_TARGET": 4096, "UB_FP32_SLOTS": 20, "SELECT_TMP_BYTES": 0},
            "overflows",
        ),
        ("sdot", {"n": 1000}, {"DEFAULT_VECTOR_NUM": 16, "DEFAULT_CUBE_NUM": 8}, None),
        ("sdot", {"n": 1000}, {"DEFAULT_CUBE_NUM": 8}, "the sum is wrong"),
        ("sdot", {"n": 1000}, {"DEFAULT_VECTOR_NUM": 16}, "only 16 have a slice"),
        ("bincount", BINS, {"SIMD_SIMT_DCACHE_SIZE": 128 * 1024}, None),
        ("bincount", BINS, {"SIMD_SIMT_DCACHE_SIZE": 129 * 1024}, "DCache"),
        ("bincount", BINS, {"SIMD_SIMT_DCACHE_SIZE": 31 * 1024}, "DCache"),
        ("bincount", BINS, {"SIMD_SIMT_DCACHE_SIZE": 33000}, "DCache"),
        ("bincount", BINS | {"weights_shape": [5]}, {}, "weights are shorter"),
        ("mul_add", ROWS | {"shape": [1, 64, 8176]}, {}, None),
        ("mul_add", ROWS | {"shape": [1, 64, 8177]}, {}, "overflows the UB"),
        ("mul_add", ROWS | {"shape": [1, 64, 8192]}, {}, "needs 196608 bytes of 196352"),
        ("mul_add", ROWS, {"FIXED_FP32_ROWS": 2}, None),
        ("mul_add", ROWS, {"FIXED_FP32_ROWS": 1}, "overflows the UB"),
        ("mul_add", ROWS, {"bufferCoeffPerRow": 5}, "overflows the UB"),
        ("mul_add", ROWS | {"shape": [1, 64, 1000]}, {"ALIGN_BYTES": 64}, "row stride"),
        ("mul_add", ROWS | {"shape": [1, 2**27, 1024]}, {}, "int32"),
        ("embedding_shard", SHARDS, {}, None),
    ],
)
def test_safety(op, workload, constants, cause):
    unsafe = tuner.plan(op, workload, platform=A2, constants=constants).unsafe
    assert unsafe is None if cause is None else cause in unsafe


def test_a_tile_is_unsafe_where_the_ub_cannot_hold_the_smallest():
    fits = 8192 + 64 * 69 + 64
    workload = FTRL | {"dtype": "bfloat16"}
    assert not tuner.plan("apply_ftrl", workload, platform=A2 | {"ub_bytes": fits}).unsafe
    assert tuner.plan("apply_ftrl", workload, platform=A2 | {"ub_bytes": fits - 1}).unsafe


@pytest.mark.parametrize(
    ("op", "workload", "field"),
    [
        ("apply_ftrl", FTRL, "block_dim"),
        ("bincount", BINS, "tail_length"),
        ("bincount", BINS, "clear_y_tail"),
        ("bincount", BINS | {"deterministic": True}, "bins_tail_length"),
        ("mul_add", ROWS, "former_num"),
        ("embedding_shard", SHARDS, "block_count"),
    ],
)
@pytest.mark.parametrize("slip", [-1, 1])
def test_a_plan_that_misses_or_repeats_elements_is_unsafe(op, workload, field, slip):
    plan, unsafe = planned(op, workload)
    assert unsafe(plan) is None
    assert " once" in unsafe(plan._replace(**{field: getattr(plan, field) + slip}))


def test_overlapping_slices_are_unsafe():
    plan, unsafe = planned("sdot", {"n": 4000})
    assert "overlap" in unsafe(plan._replace(start_offset=(0, 99, *plan.start_offset[2:])))


@pytest.mark.parametrize("op", OPS)
def test_every_plan_of_the_cpp_has_a_time(op):
    planner = OpPlanner(op)
    for case in vectors(op):
        if "error" not in case["expect"]:
            workload = planner.workload(case["input"], None, case["platform"])
            plan = planner.plan(planner.question(workload, case["constants"]), cost=True)
            assert 0 < plan.modelled_us < math.inf, case


def test_bincount_is_safe_on_the_950_alone():
    assert tuner.plan("bincount", BINS, soc="ascend950pr_9579").unsafe is None
    assert "950" in tuner.plan("bincount", BINS, soc="ascend910b4").unsafe
