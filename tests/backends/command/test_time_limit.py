"""`--time` may cut any command. That is no fault of a candidate, and proves nothing."""

import time
from pathlib import Path

import pytest

from tests.backends.command.project import (
    BUILD,
    FASTER,
    HEADER,
    command_line,
    notes,
    noting,
    space,
    tuned,
)

CUTS = {  # the step, the call of it that hangs, and the reason given
    "first build": ("build", 1, "before the current constants were measured"),
    "baseline": ("run", 1, "before the current constants were measured"),
    "noise": ("run", 2, "before any other candidate was tried"),
    "search build": ("build", 2, "before any other candidate was tried"),
    "search run": ("run", 5, "before any other candidate was tried"),
    "confirmation build": ("build", 3, "could not be confirmed: the time ran out"),
    "pairs": ("run", 14, "could not be confirmed: the time ran out"),
    "test": ("test", 1, "the time ran out in the space's test"),
}


@pytest.mark.parametrize("cut", CUTS)
def test_a_cut_ends_in_a_clean_inconclusive_verdict(cut, hang, drawing):
    step, call, reason = CUTS[cut]
    count = f"$(wc -l < '{Path('notes').absolute()}')"
    command = {"build": BUILD, "run": FASTER, "test": "true"}[step]
    space(**{step: f"{noting('')}; [ {count} -lt {call} ] || {hang}; {command}"})
    verdict = tuned("--time", 500, "--apply")
    assert (verdict.verdict, verdict.chosen) == ("inconclusive", {"TILE": 1})
    assert reason in verdict.reason and len(notes()) == call
    assert (verdict.speedup, verdict.failures, verdict.test) == (1, [], None)
    if named := {"search build": "was building", "search run": "had run on"}.get(cut):
        assert f"TILE=2 {named}" in verdict.stderr and "--time cut it" in verdict.stderr
    elif cut not in ("confirmation build", "pairs"):  # there it may be either side
        assert not verdict.stderr
    assert Path(verdict.curve).read_bytes().startswith(b"\x89PNG")
    assert Path("tree/tile.h").read_text() == HEADER
    assert "inconclusive" in command_line("apply", "--run", verdict.run, status=2).stderr


def test_a_cut_shared_build_is_not_taken_for_one_that_does_not_compile():
    space(constant={"rebuild": False}, build="sleep 100")
    done = command_line("tune", "tile.toml", "--time", 0.7)
    assert done.stdout.startswith("tile: inconclusive") and not done.stderr


@pytest.fixture
def takes(folder, monkeypatch):
    """A command that takes so many seconds, by a clock that leaps. It hangs if over its limit."""
    (leaps := folder / "seconds").touch()
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + leaps.stat().st_size)
    monkeypatch.setattr("tuner.measure.runner.sleep", lambda _: None)
    # A second at a time, with output, so that the limit is looked at in between.
    tick = f"echo >> '{leaps}'; echo; sleep 0.005"
    return lambda seconds: f"for _ in $(seq {seconds}); do {tick}; done"


def test_a_slow_candidate_is_ended_by_a_multiple_of_the_current_time(takes):
    space([1, 2, 3], run=f"[ $(cat built) != 2 ] || {takes(500)}; {FASTER}")
    verdict = tuned("--time", 200, "--sampler", "grid")
    [group] = verdict.failures
    assert (verdict.chosen, group["kind"], group["values"]) == (
        {"TILE": 3},
        "timeout",
        {"TILE": 2},
    )
    assert "10 times the" in group["cause"] and "of the current constants" in group["cause"]


def test_a_resumed_run_limits_its_first_candidate(takes):
    space([1, 2, 3], run=f"[ $(cat built) != 2 ] || {takes(500)}; {FASTER}")
    first = tuned("--time", 200, "--sampler", "grid")
    log = Path(first.run, "samples.jsonl")
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:4]))
    Path(first.run, "verdict.json").unlink()
    again = tuned("--time", 200, "--sampler", "grid", "--resume")
    assert (again.reused, again.chosen) == (4, {"TILE": 3})


@pytest.mark.parametrize("cached", ["", "1"], ids=["for all", "for all but the current one"])
def test_a_run_that_compiles_costs_no_candidate(takes, cached):
    Path("cache").write_text(f"{cached}\n")
    cache = f"'{Path('cache').absolute()}'"
    once = f"grep -q $(cat built) {cache} || {{ {takes(40)}; cat built >> {cache}; }}"
    space([1, 2, 3, 4, 5], run=f"{once}; echo time_us=$(($(cat built) == 2 ? 501 : 1000))")
    verdict = tuned("--sampler", "grid")
    assert (verdict.chosen, verdict.failures) == ({"TILE": 2}, [])


def test_a_device_that_hangs_for_all_ends_the_run_and_blames_none(takes):
    count = f"$(wc -l < '{Path('notes').absolute()}')"
    space([1, 2, 3], run=f"{noting('')}; [ {count} -lt 5 ] || {takes(500)}; {FASTER}")
    error = tuned("--time", 400, "--sampler", "grid", status=1).error
    assert "device 0 stopped working after TILE=2" in error and len(notes()) == 5 + 3


def test_a_machine_that_comes_under_load_fails_no_candidate(takes):
    count = f"$(wc -l < '{Path('notes').absolute()}')"
    load = f"case {count} in 5|7) {takes(12)};; 6) {takes(4)};; esac"
    space(run=f"{noting('')}; {load}; {FASTER}")
    assert tuned().chosen == {"TILE": 2}
