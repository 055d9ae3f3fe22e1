"""`--time` may cut any command. That is no fault of a candidate, and proves nothing."""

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
    assert (verdict.speedup, verdict.failures, verdict.test, verdict.stderr) == (1, [], None, "")
    assert Path(verdict.curve).read_bytes().startswith(b"\x89PNG")
    assert Path("tree/tile.h").read_text() == HEADER
    assert "inconclusive" in command_line("apply", "--run", verdict.run, status=2).stderr


def test_a_cut_shared_build_is_not_taken_for_one_that_does_not_compile():
    space(constant={"rebuild": False}, build="sleep 100")
    done = command_line("tune", "tile.toml", "--time", 0.7)
    assert done.stdout.startswith("tile: inconclusive") and not done.stderr
