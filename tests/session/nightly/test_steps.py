from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.steps import CASES, false_alarms, steps_found
from tests.git import commit
from tests.session.nightly.nights import history, merge, night, recorded, summary
from tuner.session.history import find_step
from tuner.store.history import Night


def test_quiet_nights_are_quiet_and_steps_are_flagged():
    assert false_alarms(CASES[0], histories=20, nights=50) <= 0.01
    found, placed = steps_found(CASES[0], histories=100)
    assert found >= 0.95 and placed >= 0.9


def test_a_step_names_its_night_and_commit_once(folder):
    recorded("a", [10, 20])
    before = commit()
    assert night()["a"]["step"] is None
    recorded("a", [12, 20])
    after = commit()
    entry = night()["a"]
    step = entry["step"]
    assert (step["night"], step["commit"]) == (history("a")[1]["started"], after)
    assert step["ratio"] == pytest.approx(1.2)
    assert "20.0% more time" in summary(entry) and "(replayed)" in summary(entry)
    assert f"{before[:12]}..{after[:12]}" in Path(entry["report"]).read_text()
    assert night()["a"]["step"] is None


def test_merging_a_nights_own_choice_is_no_step(folder):
    recorded("a", [10, 5])
    merge(night()["a"])
    assert night()["a"]["step"] is None
    assert [[*each["current_us"].values()] for each in history("a")] == [[10], [5]]


def test_a_torn_line_costs_one_night(folder):
    recorded("a", [10, 20])
    night()
    with Path("results/a/history.jsonl").open("a") as stream:
        stream.write('{"format": 1, "star')
    recorded("a", [12, 20])
    assert night()["a"]["step"]["ratio"] == pytest.approx(1.2)


def nights(*rows, **fields):
    return [
        Night(f"{n:03}", "kept", commit=str(n), current_us=dict(enumerate(row)), **fields)
        for n, row in enumerate(rows)
    ]


def test_one_slow_night_is_only_an_outlier():
    quiet = [[10], [10.1], [9.9]] * 3
    step, outlier = find_step(nights(*quiet, [15]))
    assert step is None and outlier == pytest.approx(1.5, rel=0.01)
    assert find_step(nights(*quiet, [15], [10])) == (None, None)
    assert find_step(nights(*quiet, [15], [15]))[0].commit == "9"


def test_a_step_in_one_workload_of_many_names_it():
    quiet, slow = [10.0] * 20, [*[10.0] * 19, 13.0]
    step, _ = find_step(nights(*[quiet] * 10, *[slow] * 3))
    assert (step.workloads, step.commit) == ((19,), "10")


def test_modelled_nights_are_never_held_against_measured_ones():
    modelled = nights([10], [10], [10], evidence="modelled")
    assert find_step([*modelled, *nights([20], [20], evidence="measured")]) == (None, None)


def test_nights_that_start_in_one_second_flag_a_step_once():
    first, second, third = (
        replace(each, started="now") for each in nights([10], [12], [12], exact=True)
    )
    step, _ = find_step([first, second])
    assert step and find_step([first, replace(second, step=step), third]) == (None, None)
