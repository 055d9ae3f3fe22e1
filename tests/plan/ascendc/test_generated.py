"""Workloads that are generated: what is tied, where seeds come from, the pool, and the choice."""

import json
import shutil
from itertools import pairwise
from math import prod
from pathlib import Path

import pytest

from tests.plan.ascendc.scale_rows import CASES, SOC, lay_out_operator
from tests.support import ROOT, replace_text
from tuner import socs
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.plan.planner import Tiling
from tuner.records import Workload

pytestmark = pytest.mark.usefixtures("folder")

L2_BYTES = socs.platform_of(SOC)["l2_mib"] << 20


def operator(cases=None):
    lay_out_operator(cases)
    return CompiledPlanner(Path("scale_rows"), ())


def on_soc(op, fields):
    return Workload("", op.workload.check(fields), SOC, socs.platform_of(SOC))


def tilings(op, every, safety=False):
    return op.tiling_batch([({}, [on_soc(op, fields) for fields in every])], safety, safety)[0]


def shapes(fields):
    return [tensor["shape"] for tensor in fields["inputs"]]


@pytest.mark.parametrize(
    ("check", "x", "scale", "wanted"),
    [
        ("nothing", (6, 40), (40,), [[(99, 40), (40,)], [(6, 99), (99,)]]),
        ("nothing", (6, 40), (6, 1), [[(99, 40), (99, 1)], [(6, 99), (6, 1)]]),
        ("nothing", (6, 40), (6, 20), [[(99, 40), (99, 20)], [(6, 198), (6, 99)]]),
        ("nothing", (1, 40), (40,), [[(1, 99), (99,)], [(99, 40), (40,)]]),
        # The tiling tells which of two equal lengths is tied. If it cannot, both are.
        ("rows", (40, 40), (40,), [[(99, 40), (99,)], [(40, 99), (40,)]]),
        ("columns", (40, 40), (40,), [[(99, 40), (40,)], [(40, 99), (99,)]]),
        ("nothing", (40, 40), (40,), [[(99, 99), (99,)]]),
        ("rows", (1, 40), (1,), [[(1, 99), (1,)], [(99, 40), (99,)]]),
        ("scalar", (1, 40), (1, 1), [[(1, 99), (1, 1)], [(99, 40), (1, 1)]]),
    ],
)
def test_tied_lengths_change_together(check, x, scale, wanted):
    op = operator()
    fields = {"inputs": [{"shape": x}, {"shape": scale}], "attrs": {"check": check}}
    scalings = op.scalings(workload := on_soc(op, fields))
    assert [shapes(each.at(99)) for each in scalings] == wanted
    assert all(each.at(each.length) == workload.fields for each in scalings)


def test_outputs_values_and_sizes_follow_and_an_axis_of_the_same_number_does_not():
    op = operator()
    fields = {
        "inputs": [{"shape": [2, 40]}, {"shape": [40]}, {"shape": [2], "values": [2, 40]}],
        "outputs": [{"shape": [2, 40]}],
        "attrs": {"check": "columns", "row_size": 40, "axis": 2},
    }
    rows, columns = (each.at(7) for each in op.scalings(on_soc(op, fields)))
    assert rows["inputs"][2] == {"shape": (2,), "values": (7, 40)}
    assert rows["outputs"] == ({"shape": (7, 40)},) and rows["attrs"] == fields["attrs"]
    assert columns["inputs"][2]["values"] == (2, 7) and columns["attrs"]["row_size"] == 7


def test_the_pool_is_valid_dense_and_short_from_one_element_to_beyond_the_cache():
    op = operator({"arch35/cases.csv": CASES})
    pool = op.valid_workloads(SOC)
    assert 100 <= len(pool) <= 400 and pool == operator().valid_workloads(SOC)
    assert {tiling.fields["tiling_key"] for tiling in tilings(op, pool)} == {1, 2}
    for fields in pool:
        x, scale, x_shape = fields["inputs"]
        assert x_shape["values"] == x["shape"] and scale == {"shape": x["shape"][1:]}
        assert fields["attrs"] == {"check": "columns", "row_size": x["shape"][1]}
        assert "outputs" not in fields
    for dtype, width in {"float16": 2, "float32": 4}.items():
        own = [f["inputs"][0]["shape"] for f in pool if f["inputs"][0]["dtype"] == dtype]
        sizes = sorted(map(prod, own))
        assert sizes[0] == 1 and 2 * width * sizes[-1] > L2_BYTES
        assert all(after <= 2.1 * before for before, after in pairwise(sizes) if before > 8)
        assert all(any(s[axis] % 2 and s[axis] > 1000 for s in own) for axis in (0, 1))


def test_a_seed_of_the_caller_is_scaled_in_the_alignment_that_the_tiling_wants():
    op = operator()
    seed = {"inputs": [{"shape": [5, 96]}, {"shape": [96]}], "attrs": {"check": "aligned"}}
    pool = op.valid_workloads(SOC, [{**seed, "weight": 3.5}, {"shape": "wrong"}])
    assert op.workload.check(seed) in pool
    columns = sorted({shapes(fields)[1][0] for fields in pool})
    assert columns[0] == 32 and columns[-1] > 10**7
    assert all(after <= 2.1 * before for before, after in pairwise(columns))


def test_bad_cases_cost_only_themselves_and_are_never_run(caplog):
    header, good = CASES.splitlines()
    rows = [
        good.replace("((12, 96), (96,), (2,))", "open('ran', 'w')"),
        good.replace("'columns'", "3"),
        good.replace("scale_rows", "other").replace("'columns'", "'nothing'"),
        "short",
        good,
    ]
    op = operator({"cut.json": "[{"})
    Path("scale_rows/tests/st/a.csv").write_bytes("\r\n".join([header, *rows]).encode("gbk"))
    assert {fields["attrs"]["check"] for fields in op.valid_workloads(SOC)} == {"columns"}
    assert not Path("ran").exists()

    Path("scale_rows/tests/st/a.csv").unlink()
    assert operator().valid_workloads(SOC) == []
    assert "cut.json: its cases are not used" in caplog.text


def test_the_arguments_of_an_atk_case_are_matched_by_name_or_else_in_order():
    arguments = [
        {"name": "scale", "type": "tensor", "dtype": "fp32", "shape": [12]},
        {"name": "self", "type": "tensor", "dtype": "fp16", "shape": [12, 96]},
        {"name": "check", "type": "attr", "dtype": "string", "range_values": "rows"},
    ]
    op = operator({"aclnnScaleRows/atk.json": json.dumps([{"id": 0}, {"inputs": arguments}])})
    pool = op.valid_workloads(SOC)
    assert len(pool) >= 100 and all(x[:1] == scale for x, scale in map(shapes, pool))


def test_the_choice_leaves_out_what_is_unsafe_and_spans_the_sizes():
    shutil.copytree(ROOT / "ops/lerp_clamp", "op")
    # Now the kernel overruns an `end` that is shorter than `start`.
    replace_text("op/op_host/lerp_clamp_tiling.cpp", "if (shape != ", "if (false && shape != ")
    op = CompiledPlanner(Path("op"), ())
    short = {"inputs": [{"shape": [9000], "dtype": "float16"}] * 2, "outputs": [{"shape": [8]}]}
    first = {"shape": (7, 4096), "dtype": "float16", "weight": 80.5}
    pool = op.valid_workloads(SOC, [short])
    assert any("outputs" in fields for fields in pool)
    chosen = op.chosen_workloads([SOC, "ascend910b4"], pool, [short, first])
    assert chosen[0] == first and 16 <= len(chosen) <= 28
    assert 3 <= sum(fields.get("holdout", False) for fields in chosen) <= 6
    planned = tilings(op, chosen, safety=True)
    assert all(isinstance(each, Tiling) and each.work and not each.unsafe for each in planned)
    moved = sorted(each.work.bytes for each in planned)
    assert moved[0] <= 12 and moved[-1] > L2_BYTES
    assert {fields.get("dtype") for fields in chosen} >= {"float16", "float32"}


def test_what_is_slow_to_count_is_left_out():
    shutil.copytree(ROOT / "ops/lerp_clamp", "op")
    replace_text("op/op_host/lerp_clamp_tiling.cpp", "RoundUp(tile, line)", "16 + 0 * tile")
    op = CompiledPlanner(Path("op"), ())
    chosen = op.chosen_workloads([SOC], op.valid_workloads(SOC))
    assert len(chosen) >= 16
    assert 10**5 < max(prod(fields["shape"]) for fields in chosen) < 3 * 10**7
