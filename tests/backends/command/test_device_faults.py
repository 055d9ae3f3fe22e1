"""A device's fault is no candidate's, and a run that it ends can be resumed."""

import json
from pathlib import Path

import pytest

from tests.backends.command.project import BUILD, FASTER, notes, noting, samples, space, tuned
from tuner.backends.registry import create_backend
from tuner.measure.builds import StageConfig
from tuner.measure.executor import Executor
from tuner.space.load import load_space

TILE, COUNT = "$(cat built)", '$(wc -l < "$HERE/notes")'
DEAD = '[ ! -e "$HERE/dead" ] || { echo no device >&2; exit 1; }'
KILL = 'touch "$HERE/dead"'
BUSY = "{ echo busy >&2; exit 1; }"


@pytest.fixture(autouse=True)
def pauses(folder, monkeypatch):
    monkeypatch.setenv("HERE", str(folder))
    monkeypatch.setattr("tuner.measure.runner.sleep", (taken := []).append)
    return taken


def lay_out(fault, **more):
    space(range(1, 7), run=f"{noting(TILE)}; {fault}; {FASTER}", **more)


def grid(*flags, status=0):
    return tuned("--sampler", "grid", *flags, status=status)


def repaired(status=0):
    Path("dead").unlink()
    return grid("--resume", status=status)


def logged_as_failed():
    [log] = Path("results").glob("tile/*/samples.jsonl")
    lines = map(json.loads, log.read_text().splitlines())
    return {line["candidate"]["TILE"] for line in lines if "failure" in line}


def test_a_candidate_that_kills_the_device_ends_the_run_and_is_left_out_after(pauses):
    lay_out(f"{DEAD}; [ {TILE} != 3 ] || {{ {KILL}; echo kernel fault; exit 9; }}")
    error = grid(status=1).error
    assert "device 0 stopped working after" in error and "goes on without TILE=3" in error
    assert logged_as_failed() == {1, 3} and sum(pauses) > 5
    assert not [*Path("results").rglob("verdict.json")]
    verdict = repaired()
    assert verdict.chosen == {"TILE": 6} and notes().count("3") == 1
    assert [group["values"] for group in verdict.failures] == [{"TILE": 3}]
    assert "TILE=3 crashed" in grid().stderr and notes().count("3") == 1


@pytest.mark.parametrize(
    ("fault", "best"),
    [(f"[ {TILE} != 3 ] || {KILL}; {DEAD}", 6), (f"{DEAD}; [ {TILE} != 6 ] || {KILL}", 5)],
    ids=["it fails like the dead device", "it prints the best time first"],
)
def test_a_killer_that_could_be_innocent_gets_one_more_try(fault, best):
    lay_out(fault)
    assert "stopped working after" in grid(status=1).error
    assert logged_as_failed() == {1}
    assert "`--resume` goes on without" in repaired(status=1).error
    assert repaired().chosen == {"TILE": best}


@pytest.mark.parametrize("run", [1, 4], ids=["in the search", "in confirmation"])
def test_a_candidate_that_only_ran_as_the_device_died_still_wins(run):
    own = f'[ {TILE} = 6 ] && [ $(grep -c 6 "$HERE/notes") = {run} ] && {KILL}'
    lay_out(f"{own}; {DEAD}")
    assert "TILE=6" in grid(status=1).error and logged_as_failed() == {1}
    for _ in "12":  # with no repair
        assert "TILE=6" in grid("--resume", status=1).error
    verdict = repaired()
    assert (verdict.chosen, verdict.failures) == ({"TILE": 6}, [])


def test_a_device_that_comes_back_costs_no_candidate():
    first = '$(grep -nm1 6 "$HERE/notes" | cut -d: -f1)'
    lay_out(f'first={first}; [ -z "$first" ] || [ {COUNT} -gt $((first + 3)) ] || {BUSY}')
    verdict = grid()
    assert (verdict.chosen, verdict.failures) == ({"TILE": 6}, [])


@pytest.mark.parametrize("run", [1, 3])
def test_one_flaky_run_of_the_current_constants_is_repeated(run):
    lay_out(f"[ {COUNT} != {run} ] || {BUSY}")
    verdict = grid()
    assert verdict.chosen == {"TILE": 6} and "and then worked again" in verdict.stderr


@pytest.mark.parametrize("period", [7, 10, 11])
def test_a_device_that_is_flaky_for_all_costs_no_candidate(period):
    lay_out(f"[ $(({COUNT} % {period})) != 0 ] || {BUSY}")
    verdict = grid()
    assert (verdict.chosen, verdict.failures) == ({"TILE": 6}, [])


@pytest.mark.parametrize("run", [1, 5])
@pytest.mark.parametrize("also", ["true", f"[ {COUNT} != 2 ] || {BUSY}"], ids=["sound", "flaky"])
def test_a_candidate_that_crashes_now_and_then_is_never_chosen(run, also):
    lay_out(f'{also}; [ {TILE} != 6 ] || [ $(grep -c 6 "$HERE/notes") != {run} ] || exit 3')
    assert grid().chosen == {"TILE": 5}


def test_a_flake_does_not_excuse_a_candidate_that_fails_alike_far_more_often():
    often = f'[ {TILE} != 6 ] || [ $(($(grep -c 6 "$HERE/notes") % 4)) = 0 ]'
    lay_out(f"{{ [ {COUNT} != 2 ] && {{ {often}; }}; }} || {BUSY}")
    assert grid().chosen == {"TILE": 5}


def test_current_constants_that_never_worked_fail_with_no_pause(pauses):
    lay_out(BUSY)
    error = grid(status=1).error
    assert "the current constants fail: crash" in error and "stopped working" not in error
    assert len(notes()) == 2 and not sum(pauses)


def test_a_workload_that_never_worked_is_not_taken_for_a_dead_device():
    lay_out(f"[ {{n}} = 0 ] || {BUSY}", top={"workloads": [{"n": 0}, {"n": 1}]})
    error = grid(status=1).error
    assert "crash: n=1: exit status 1: busy" in error and "stopped working" not in error


def test_a_wrong_result_of_a_control_is_not_tried_again():
    lay_out(f'[ {TILE} != 3 ] || exit 1; echo check=$(tail -n 2 "$HERE/notes" | grep -c 3)')
    assert "the current constants fail: wrong" in grid(status=1).error
    assert notes()[-2:] == ["3", "1"]


def test_a_device_that_turns_every_result_wrong_blames_no_candidate():
    lay_out(f'[ {COUNT} != 7 ] || {KILL}; echo check=$(ls "$HERE" | grep -c dead)')
    assert "the current constants fail: wrong" in grid(status=1).error
    assert logged_as_failed() == {1}
    assert repaired().chosen == {"TILE": 6}


@pytest.mark.parametrize("build", [1, 2], ids=["in the search", "in confirmation"])
def test_a_build_of_the_current_constants_may_fail_once(build):
    count = 'echo >> "$HERE/builds"; [ $(wc -l < "$HERE/builds") != ' + f"{build} ]"
    lay_out("true", build=f"{BUILD}; if [ {TILE} = 1 ]; then {count}; fi")
    verdict = grid()
    assert verdict.chosen == {"TILE": 6} and "only at the second try" in verdict.stderr


@pytest.mark.parametrize("budget", [6, 9, 12])
def test_controls_after_failures_stay_within_the_budget(budget):
    space(range(1, 30), run=f"{noting(TILE)}; [ {TILE} = 1 ] && {FASTER}")
    verdict = grid("--measurements", budget)
    assert len(samples(verdict, "search")) == len(notes()) == budget


def test_a_gain_is_found_on_a_device_that_slows_after_four_runs():
    time = f"$(( ({TILE} == 4 ? 850 : 1000) * ({COUNT} > 4 ? 13 : 10) + 1 ))"
    space(range(1, 7), run=f"{noting(TILE)}; echo time_us={time}")
    assert tuned().chosen == {"TILE": 4}


def test_a_new_layout_that_fails_is_given_up_with_no_pause(pauses):
    lay_out(DEAD)
    backend = create_backend(load_space(Path("tile.toml")), None)
    job = (((2,), 0), ((1,), 0))
    with Executor().start(backend, 0) as devices:
        devices.submit(job[::-1], StageConfig()).result()
        Path("dead").touch()
        result = devices.submit(job, StageConfig("confirmation", build=1, layout=1)).result()
    assert [(m.candidate, bool(m.fault)) for m in result] == [((1,), True)] * 2
    assert not sum(pauses)
