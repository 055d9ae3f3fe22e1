import json

import pytest

import tuner
from tests.support import OPS, cli, json_lines, shared, vectors

pytestmark = pytest.mark.usefixtures("workspace")


def assert_agree(op, cases):
    answers = json_lines(
        cli("plan", op, "--jsonl", stdin="\n".join(map(json.dumps, cases))).stdout
    )
    for case, answer in zip(cases, answers, strict=True):
        if "error" in case["expect"]:
            assert list(answer) == ["error"], case
        else:
            assert answer == case["expect"], case


@pytest.mark.parametrize("op", OPS)
def test_every_vector_agrees_with_the_cpp(op):
    assert len(vectors(op)) == 400
    # Bincount's were recorded before its C++ limited the passes.
    older = {"MAX_UB_LOOP_FOR_BATH": 2**31} if op == "bincount" else {}
    assert_agree(op, [case | {"constants": case["constants"] | older} for case in vectors(op)])


def test_bincount_adds_in_gm_where_the_ub_would_take_over_8_passes():
    cases, passes = vectors("bincount"), []
    for plan in (case["expect"] for case in cases if case["expect"].get("sch_id") == 1):
        passes.append(plan["ub_loop_num"])
        if plan["ub_loop_num"] > 8:
            plan.update(sch_id=2, tiling_key=plan["tiling_key"] + 1)
    assert min(passes) < 8 < max(passes)
    assert_agree("bincount", cases)

    def schedule(size):
        fields = {"array_shape": [10**6], "size": size, "dtype": "float32"}
        return tuner.plan("bincount", fields, soc="ascend950pr_9589").fields["sch_id"]

    assert [schedule(8 * 55_296), schedule(8 * 55_296 + 1)] == [1, 2]


@pytest.mark.parametrize(("op", "count"), [("apply_ftrl", 34), ("bincount", 6)])
def test_upstreams_own_cases_agree(op, count):
    cases = json_lines(shared("tilings/upstream_cases.jsonl").read_text())
    cases = [case for case in cases if case["op"] == op]
    assert len(cases) == count
    assert_agree(op, cases)


PLATFORM = {"vector_cores": 48, "cube_cores": 24, "ub_bytes": 196352, "cpus": 8}
GOOD = {
    "apply_ftrl": {"shape": [64], "dtype": "float32"},
    "sdot": {"n": 100},
    "bincount": {"array_shape": [100], "size": 10, "dtype": "float32"},
    "mul_add": {"shape": [1, 8, 64], "dtype": "float16"},
    "embedding_shard": {"total": 1000, "per_unit_size": 1},
}


@pytest.mark.parametrize(
    ("op", "change"),
    [
        ("apply_ftrl", {"shape": [2**32, 2**31]}),
        ("apply_ftrl", {"shape": [-2, -2]}),
        ("apply_ftrl", {"UB_FP32_SLOTS": 0}),
        ("apply_ftrl", {"MIN_ELEM_PER_CORE": -1}),
        ("apply_ftrl", {"MIN_ELEM_PER_CORE": 2**63 - 1}),
        ("apply_ftrl", {"TILE_ELEM_NUM_TARGET": 2**63}),
        ("sdot", {"DEFAULT_VECTOR_NUM": 0}),
        ("sdot", {"DEFAULT_CUBE_NUM": 0}),
        ("sdot", {"DEFAULT_CUBE_NUM": 2**32}),
        ("sdot", {"DEFAULT_VECTOR_NUM": 41}),
        ("sdot", {"n": -1}),
        ("sdot", {"n": 2**32}),
        ("bincount", {"GM_ATOMIC_ADD_FACTOR": 0}),
        ("bincount", {"SIMD_SIMT_DCACHE_SIZE": -1024}),
        ("bincount", {"array_shape": [2**62], "weights_shape": [2**62]}),
        ("bincount", {"array_shape": [-1]}),
        ("bincount", {"ub_bytes": 32768 + 3}),
        ("bincount", {"size": 2**31}),
        ("mul_add", {"shape": [1, 8, 0]}),
        ("mul_add", {"shape": [-1, 8, 64]}),
        ("mul_add", {"shape": [8, 64]}),
        ("mul_add", {"shape": [1, 2**62, 2]}),
        ("mul_add", {"shape": [1, 2**62, 1], "vector_cores": 1}),
        ("mul_add", {"dtype": "float32"}),
        ("mul_add", {"vector_cores": 0}),
        ("mul_add", {"bufferCoeffPerRow": 0}),
        ("mul_add", {"ALIGN_BYTES": 1}),
        ("mul_add", {"CACHE_LINE_BYTES": 1}),
        ("mul_add", {"MAX_ROWS_PER_TILE": 0}),
        ("mul_add", {"FIXED_FP32_ROWS": -1}),
        ("embedding_shard", {"kHalfCoresNum": 0}),
        ("embedding_shard", {"kPerformanceMulitCoresNum": 0, "cpus": 1}),
        ("embedding_shard", {"total": 2**63 - 1}),
        ("embedding_shard", {"kMaxOverShardingFactor": 0}),
        ("embedding_shard", {"kTaskSize": 2**30}),
        ("embedding_shard", {"kTaskSize": -1, "kMaxOverShardingFactor": -1}),
        ("embedding_shard", {"kTotalCostFactor": 2**32}),
        ("embedding_shard", {"env_core_number": "4294967298"}),
    ],
)
def test_what_the_cpp_leaves_undefined_is_refused(op, change):
    assert tuner.plan(op, GOOD[op], platform=PLATFORM).fields
    constants = {key: value for key, value in change.items() if not key.islower()}
    platform = {key: change.get(key, value) for key, value in PLATFORM.items()}
    fields = {k: v for k, v in change.items() if k not in constants and k not in platform}
    with pytest.raises(tuner.InputError) as refusal:
        tuner.plan(op, GOOD[op] | fields, platform=platform, constants=constants)
    assert refusal.typename == "Refusal"  # not a crash of the port
