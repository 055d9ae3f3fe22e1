"""The same plan has the same time, but only a real build can say what its plan is."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.builds_noise import Case, run_case
from tests.backends.command.project import FASTER, HEADER, samples, space, tuned, write
from tests.support import DATA

# The tile only matters where n is 1.
PLANNED = "plan=$(({n} == 1 ? $(cat built) : 1)); echo plan=$plan; echo time_us=$((6000 / plan))"
TWO = {"workloads": [{"n": 0}, {"n": 1}]}


def confirmed(verdict):
    return Counter(each["workload"] for each in samples(verdict, "confirmation"))


def test_a_workload_that_keeps_its_plan_is_not_timed_again():
    space(top=TWO, run=PLANNED)
    verdict = tuned()
    assert [each["speedup"] for each in verdict.workloads] == pytest.approx([1, 2])
    assert confirmed(verdict)[0] == 2 < confirmed(verdict)[1]


def test_without_the_memo_plans_spare_nothing():
    space(top=TWO | {"memo": False}, run=PLANNED)
    assert all(each["pairs"] for each in tuned().workloads)


def test_luck_is_no_gain_where_the_plan_is_the_same():
    space(run=f"echo plan=same; {FASTER}")
    assert tuned().verdict == "kept"


def test_a_candidate_with_the_current_plan_must_still_be_right():
    space(top=TWO, run=f"{PLANNED}; echo check=$(({{n}} == 0 ? $(cat built) : 0))")
    verdict = tuned()
    assert verdict.verdict == "kept" and verdict.failures[0]["kind"] == "wrong"


def ported(workloads, header=HEADER, **command):
    """An op whose plan is `costs[CHOICE]`, with CHOICE at 0, as the port of TILE."""
    shutil.copytree(DATA / "table_op", "op")
    write({"tile.h": header})
    choice = {"values": [0, 1, 2], "twins": [{"file": "tree/tile.h", "name": "TILE"}]}
    top = {"op": "op", "soc": "host-1", "constants": {"CHOICE": choice}, "workloads": workloads}
    space(top=top, **command)


def test_a_ports_plan_does_not_hide_that_the_real_build_is_slower():
    workloads = [{"costs": [9, 5, 5], "step": -30}, {"costs": [7, 7, 7], "step": 10}]
    run = "echo time_us=$((100 + {step} * $(cat built)))"
    ported(workloads, HEADER.replace("1", "0"), run=run)
    verdict = tuned()
    assert verdict.best != verdict.current == verdict.chosen
    assert "breaks the guard on costs=7,7,7" in verdict.reason


def test_a_port_that_lags_is_measured_from_its_cpp_and_catches_up():
    ported([{"costs": [9, 8, 7]}])
    verdict = tuned("--apply")
    assert (verdict.current, verdict.chosen) == ({"CHOICE": 1}, {"CHOICE": 2})
    assert "TILE is 1, but CHOICE is 0" in verdict.stderr
    assert "CHOICE = 2" in Path("op/tiling.py").read_text()
    assert "TILE 2" in Path("tree/tile.h").read_text()


@pytest.mark.parametrize(("seed", "best"), [(0, 1), (2, 3)])
@pytest.mark.slow
def test_many_unchanged_plans_do_not_hide_a_gain_on_the_few_that_change(seed, best):
    assert run_case(Case(workloads=20, noise=0.3, affected=4, plans=True), seed).chosen == {
        "X": best
    }
