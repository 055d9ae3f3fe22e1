"""The guard at sizes, in dtypes and on chips that a space does not list."""

import json
import random
import shutil
import time
from pathlib import Path

import pytest

import tuner
from tests.support import DATA, ROOT, json_lines, replace_text, tune
from tuner.confirm.unlisted.survey import Survey
from tuner.plan.port_scalings import scalings_of

pytestmark = pytest.mark.usefixtures("folder")

TILING, KERNEL = Path("op/tiling.py"), Path("op/kernel.py")
# It prints the op's own time, but for `extra` microseconds where that is true.
RUN = """awk -v n={n} '$1 == "LIMIT" { small = n <= $3; %s
    print "time_us=" (small ? 2 * n : n + 4000) + extra + 0.001 }' tiling.py"""


def space(limits, sizes=(1000, 3000, 100_000), text=""):
    shutil.copytree(DATA / "threshold_op", "op", dirs_exist_ok=True)
    workloads = ", ".join(f"{{ n = {n} }}" for n in sizes)
    Path("t.toml").write_text(
        f'op = "op"\nsoc = "host-1"\nworkloads = [{workloads}]\n'
        f"constants.LIMIT.values = {[500, *limits]}\n{text}\n"
    )
    return Path("t.toml")


def on_device(limits, awk="", run=RUN, **more):
    return space(limits, text=f'[command]\nsource = "op"\nrun = {json.dumps(run % awk)}', **more)


def unsafe_if(condition):
    replace_text(KERNEL, "return None", f'return "it overruns" if {condition} else None')


def test_a_loss_between_the_listed_sizes_keeps_the_current_values():
    verdict = tune(space([8000]))
    assert (verdict.verdict, verdict.unlisted) == ("kept", None)
    assert "breaks the guard on the unlisted n=8000 on host-1 (+33.3% modelled" in verdict.reason


def test_the_best_that_holds_everywhere_is_found_behind_many_that_do_not():
    file = space([1000, *range(4000, 60_000, 1000)], sizes=(1000, 100_000))
    # Each larger limit is faster on a listed size.
    replace_text(TILING, "small: bool", "small: bool\n    bonus: int")
    replace_text(TILING, "<= LIMIT)", "<= LIMIT, LIMIT // 100 * (workload.n == 1000))")
    replace_text(KERNEL, "2 * plan.n", "2 * plan.n - plan.bonus")
    verdict = tune(file)
    assert (verdict.best, verdict.chosen) == ({"LIMIT": 59_000}, {"LIMIT": 4000})
    assert [finalist.outcome for finalist in verdict.finalists] == ["failed", "passed"]
    assert verdict.unlisted.planned > 50 and verdict.unlisted.worst_ratio <= 1.03


@pytest.mark.parametrize("seed", range(4))
def test_a_window_of_one_size_is_found_though_no_constant_says_where(seed):
    file, at = space([3000]), random.Random(seed).randrange(5000, 1_000_000)
    replace_text(TILING, "small: bool", "small: bool\n    tile: int")
    tile = f"64 if workload.n <= {at} + (LIMIT > 500) else 512"
    replace_text(TILING, "<= LIMIT)", f"<= LIMIT, {tile})")
    unsafe_if(f"plan.n > {at} and plan.tile == 64")
    assert f"is unsafe on the unlisted n={at + 1} on host-1: it overruns" in tune(file).reason


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("raise ValueError('too long')", "is refused on the unlisted n=1000000 "),
        ("1 / 0", "ZeroDivisionError"),
        ("__import__('os')._exit(3)", "exit status 3"),
    ],
)
def test_a_fault_at_ten_times_the_largest_size_counts_unless_current_has_it(fault, words):
    file = space([3000])
    guard = f"    if workload.n > 999_999 and LIMIT > 500:\n        {fault}\n    return Plan"
    replace_text(TILING, "    return Plan", guard)
    assert words in tune(file).reason
    replace_text(TILING, " and LIMIT > 500", "")
    assert tune(file).verdict == "improved"


def test_sizes_that_current_cannot_take_or_a_constraint_excludes_do_not_count():
    file = space([8000], text='constraints = ["n < 4000 or n > 8000"]')
    assert tune(file).verdict == "improved"
    file = space([8000])
    unsafe_if("4000 <= plan.n <= 8000 and not plan.small")
    assert tune(file).verdict == "improved"


def test_an_op_that_takes_only_multiples_is_checked_at_those():
    file = space([9000], sizes=(1024, 102_400))
    refusal = "    if workload.n % 256:\n        raise ValueError('ragged')\n    return Plan"
    replace_text(TILING, "    return Plan", refusal)
    assert "the unlisted n=8960 " in tune(file).reason


def test_small_losses_do_not_add_up_at_an_unlisted_size():
    file = space([600, 700], sizes=[1000])
    replace_text(TILING, "small: bool", "cost: int")
    cost = "5000 - LIMIT if workload.n <= 1000 else 4500 + LIMIT"  # 2% a step, either way
    replace_text(TILING, "workload.n <= LIMIT", cost)
    replace_text(KERNEL, "2 * plan.n if plan.small else plan.n + 4000", "plan.cost")
    assert tune(file, apply=True).chosen == {"LIMIT": 600}
    assert tune(file).reason.endswith("slower than before the first tuning")


def test_no_gain_is_claimed_when_the_time_runs_out_in_the_check(monkeypatch):
    file, run, clock = space([3000]), Survey.run, time.monotonic

    def late(*arguments):
        monkeypatch.setattr(time, "monotonic", lambda: clock() + 1000)
        run(*arguments)

    monkeypatch.setattr(Survey, "run", late)
    verdict = tune(file, time=500)
    assert verdict.verdict == "inconclusive" and "the time ran out" in verdict.reason


def test_a_table_gets_the_safety_check_and_a_warning_for_the_rest():
    file = space([3000, 8000], sizes=[1000], text="memo = false")
    Path("t.csv").write_text("LIMIT,n,time_us\n500,1000,9\n3000,1000,8\n8000,1000,7\n")
    verdict = tune(file, replay="t.csv")
    assert verdict.chosen == {"LIMIT": 8000} and verdict.unlisted.worst_ratio is None
    [warning] = verdict.warnings
    assert "cannot time" in warning and "On the cost model, n=8000 on host-1 takes +33" in warning
    unsafe_if("plan.small and plan.n > 5000")
    assert tune(file, replay="t.csv").chosen == {"LIMIT": 3000}


def test_on_a_device_the_measurement_decides_and_not_the_model():
    verdict = tune(on_device([8000], "if (small && n > 3000) extra = -n"))
    assert (verdict.verdict, verdict.unlisted.measured) == ("improved", 3)
    assert verdict.unlisted.worst_ratio < 1 and not verdict.warnings
    lines = json_lines((verdict.run / "unlisted.jsonl").read_text())
    assert "the unlisted n=8000 on host-1" in {line["label"] for line in lines}

    verdict = tune(on_device([3800], "if (small && n > 3000) extra = n"))
    assert verdict.verdict == "kept" and "the guard on the unlisted n=3800 " in verdict.reason


def test_failures_on_a_device_leave_room_for_a_good_finalist():
    awk = "if (n == 1000) extra = -$3 / 10"
    verdict = tune(on_device([4000, 7000, 9000, 11_000, 13_000], awk, sizes=(1000, 100_000)))
    assert verdict.chosen == {"LIMIT": 4000}


def test_a_size_that_the_program_cannot_run_is_passed_over():
    verdict = tune(on_device([3900], "if (n > 3000 && n < 5000) exit 1"))
    assert verdict.verdict == "improved" and verdict.unlisted.measured
    assert int(verdict.unlisted.worst_workload.split()[0][2:]) < 3000


def test_a_wrong_result_at_an_unlisted_size_fails():
    verdict = tune(on_device([3900], 'print "check=" (small && n > 3000)'))
    assert verdict.verdict == "kept" and "wrong: the unlisted n=3900" in verdict.reason


def test_a_command_that_does_not_take_the_size_is_not_asked_for_one():
    verdict = tune(on_device([3000], run=RUN.replace("{n}", "1000"), sizes=[1000]))
    assert (verdict.verdict, verdict.unlisted.measured) == ("improved", 0)
    assert "only safety is checked" in verdict.warnings[0]


def test_a_ports_sizes_are_told_from_its_other_numbers():
    fields = {"x_shape": (8, 64), "wShape": (64,), "rows": 5, "perm": (1, 0), "fast": True}
    fields |= {"dtype_size": 4, "elem_bytes": 2, "axis": 1, "is_last": 1, "num_threads": 3}
    moved = [
        {name: value for name, value in scaling.at(7).items() if value != fields[name]}
        for scaling in scalings_of(fields, fields)
    ]
    together, alone = moved[:3], moved[3:]
    assert together == [{"x_shape": (8, 7), "wShape": (7,)}, {"x_shape": (7, 64)}, {"rows": 7}]
    assert alone == [{"x_shape": (8, 7)}, {"wShape": (7,)}]


@pytest.mark.slow
def test_an_operator_is_guarded_in_its_other_dtypes_and_on_its_other_chips():
    shutil.copytree(ROOT / "ops/lerp_clamp", "op")
    tiling = Path("op/op_host/lerp_clamp_tiling.cpp")
    tuner.set_constants(tiling, {"MIN_ELEMENTS_PER_CORE": 1024, "TILE_BYTES": 4096})
    tuner.set_constants("op/op_kernel/lerp_clamp_tiling_data.h", {"BUFFER_NUM": 2})
    tile = "cores > 40 && TILE_BYTES == 16384 ? 256 : TILE_BYTES / 2"
    replace_text(tiling, "TILE_BYTES / elementBytes", tile)

    replace_text("op/op_host/lerp_clamp_def.cpp", "ascend910_93", "ascend310p")

    def tuned(*tiles):
        Path("t.toml").write_text(
            'op = "op"\nsoc = "ascend910b4"\n'
            'workloads = [{ shape = [900000], dtype = "float16" }]\n'
            f"constants.TILE_BYTES.values = {[*tiles]}\n"
        )
        return tune("t.toml")

    assert "is unsafe on the unlisted shape=" in (reason := tuned(24576).reason)
    assert "float32" in reason
    assert "breaks the guard" in (reason := tuned(16384).reason) and "910b4" not in reason
    verdict = tuned(8192, 16384, 24576)
    assert verdict.chosen == {"TILE_BYTES": 8192}
    assert any("plans change on ascend310p" in warning for warning in verdict.warnings)
