import json
import sys
from pathlib import Path

import numpy as np
import pytest

import tuner
from tests.support import OPS, TABLE_TILING, python, replace_text, snapshot, variant_of
from tuner.records import Site
from tuner.space.candidates import Candidates
from tuner.space.load import load_space

KERNEL = Path("ops/table/kernel.py")

PLAIN_PLANS = """
import json, runpy, sys
module = runpy.run_path(sys.argv[1])
def record(kind, fields):
    return module[kind](**{k: v for k, v in fields.items() if k in module[kind]._fields})
print(json.dumps([
    module["plan"](record("Workload", workload), record("Platform", platform))._asdict()
    for workload, platform in json.loads(sys.argv[2])
]))
"""


@pytest.mark.parametrize("op", OPS)
def test_a_new_interpreter_gives_the_plans_that_were_tried(workspace, op):
    space = load_space(Path("search_spaces", f"{op}.toml"))
    inputs = json.dumps([[each.fields, each.platform] for each in space.workloads])
    for candidate in list(Candidates(space).in_random_order(seed=0))[:4]:
        tuner.set_constants(space.op.folder / "tiling.py", space.named(candidate))
        assert json.loads(
            python(PLAIN_PLANS, space.op.folder / "tiling.py", inputs)
        ) == space.plan_fields(candidate)


def test_a_candidate_touches_no_file_and_no_other_candidate(workspace):
    before, modules = snapshot("ops"), set(sys.modules)
    op = Path("ops/embedding_shard")
    factor = Site(op / "tiling.py", "kMaxOverShardingFactor")
    variants = [variant_of(op, values) for values in ({factor: 1}, {factor: 9}, {})]
    assert [each.tiling_module.costs(None)[0] for each in variants] == [40000, 360000, 160000]
    assert snapshot("ops") == before
    assert not [name for name in set(sys.modules) - modules if "tiling" in name]


def test_an_ops_other_modules_follow_the_candidate_and_start_afresh(table):
    Path("ops/table/sizes.py").write_text(
        "from __future__ import annotations\nfrom dataclasses import dataclass\n"
        "@dataclass\nclass Size:\n    n: int\n"
        "BASE = 1\nCALLS = []\n"
    )
    with TABLE_TILING.open("a") as stream:
        stream.write("from . import sizes\nTWICE = 2 * sizes.BASE\nsizes.CALLS.append(1)\n")
    with KERNEL.open("a") as stream:
        stream.write("from .tiling import TWICE, sizes\n")
    for base in (3, 4):
        kernel = variant_of(
            "ops/table", {Site(Path("ops/table/sizes.py"), "BASE"): base}
        ).kernel_module
        assert (2 * base, [1]) == (kernel.TWICE, kernel.sizes.CALLS)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (KERNEL, "INTERFACE = 1", "INTERFACE = 2", "kernel.py: INTERFACE is 2"),
        (KERNEL, "INTERFACE", "from ops.table.tiling import CHOICE\nINTERFACE", "relatively"),
        (KERNEL, "INTERFACE", "from ops.table import tiling\nINTERFACE", "relatively"),
        (KERNEL, "INTERFACE", "import tiling\nINTERFACE", "kernel.py:3: ImportError: import the"),
        (KERNEL, "INTERFACE = 1", "", "kernel.py: INTERFACE is missing"),
        (KERNEL, "def work", "def cost", "kernel.py: it must define the function work"),
        (KERNEL, "from tuner", "from nowhere", "kernel.py:1: ModuleNotFoundError"),
        (KERNEL, '"it overflows" if plan.cost < 0 else None', "True", "a cause or None"),
        (KERNEL, "Work(cores=1, transfers=plan.cost)", "5", "must return a tuner.Work"),
        (KERNEL, "cores=1", "cores=-1", "must return a tuner.Work"),
        (KERNEL, "transfers=", "copies=", "kernel.py:11: TypeError"),
        (TABLE_TILING, "SPARE = 5", "SPARE = = 5", "tiling.py:6: not valid Python"),
        (TABLE_TILING, "Workload(NamedTuple)", "Workload", "Workload as a NamedTuple"),
        (TABLE_TILING, "cpus: int", "cpus: 'Nowhere'", "Platform has an unusable type"),
        (
            TABLE_TILING,
            "Plan(workload.costs[CHOICE])",
            "1 // 0",
            "tiling.py:24: ZeroDivisionError",
        ),
        (TABLE_TILING, "Plan(workload.costs[CHOICE])", "{}", "must return a NamedTuple"),
        (TABLE_TILING, "Plan(workload.costs[CHOICE])", "Plan([1])", "tuples, not lists"),
    ],
)
def test_a_broken_op_gets_its_file_and_the_cause(table, file, old, new, message):
    replace_text(file, old, new)
    with pytest.raises(tuner.InputError) as error:
        tuner.plan("table", {"costs": [1]}, soc="host", cost=True)
    assert message in str(error.value)


def test_a_script_may_pass_numpy_values(table):
    plan = tuner.plan(
        "table", {"costs": np.array([7, 9])}, soc="host", constants={"CHOICE": np.int64(1)}
    )
    assert plan.fields == {"cost": 9}
