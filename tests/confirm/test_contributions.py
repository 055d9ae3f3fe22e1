"""Each changed constant has to earn its place."""

from pathlib import Path

import pytest

from tests.backends.command.project import tuned
from tests.confirm.made_up import made_up

pytestmark = pytest.mark.usefixtures("folder")


def flattered(program, **options):
    """Write a space in whose search B = 1 gains 20% that confirmation will not see."""
    in_search = 'ENVIRON["TUNER_LAYOUT"] + 0 == 0'
    made_up(f"show(({program}) * (B && {in_search} ? 0.8 : 1))", b=(0, 1), **options)


@pytest.mark.parametrize("luck", [None, 0.02])
def test_an_idle_constant_does_not_ride_along(luck):
    flattered("100 * (luck ? luck : 1) / (A ? 1.3 : 1)", luck=luck)
    verdict = tuned("--sampler", "grid")
    assert (verdict.best, verdict.chosen) == ({"A": 1, "B": 1}, {"A": 1, "B": 0})
    assert (verdict.put_back, verdict.contributions) == ({"B": 1}, {"A": verdict.speedup})


def test_each_constant_that_gains_has_its_share():
    made_up("show(600 / (1 + A) / (1 + B / 2))", b=(0, 1))
    verdict = tuned()
    assert (verdict.speedup, verdict.contributions) == (3, {"A": 2, "B": 1.5})


def test_of_two_constants_that_do_the_same_one_stays():
    flattered("A || B ? 50 : 100")
    verdict = tuned("--sampler", "grid")
    assert (sum(verdict.chosen.values()), verdict.speedup) == (1, 2)


def test_constants_that_only_work_together_both_stay():
    made_up("show(A && B ? 50 : 100)", b=(0, 1))
    assert tuned().contributions == {"A": 2, "B": 2}


def test_a_constant_that_a_constraint_ties_has_no_share_of_its_own():
    made_up("show(A ? 50 : 100)", b=(0, 1), constraints=["A == B"])
    assert tuned().contributions == {"A": None, "B": None}


def test_a_constant_that_only_keeps_a_workload_inside_the_guard_stays():
    made_up("show(!A ? 100 : n ? (B ? 100 : 125) : (B ? 50 : 40))", b=(0, 1), workloads=2)
    verdict = tuned()
    assert verdict.chosen == {"A": 1, "B": 1} and not verdict.stderr
    assert verdict.contributions["B"] == pytest.approx(1)


def test_a_winner_that_is_wrong_once_while_its_constants_are_tested_is_not_chosen():
    # Its part runs in confirmation only while the constants are tested.
    clean = 'ENVIRON["TUNER_LAYOUT"] + 0'
    mark = f'if (A != B && {clean}) print "" > (file ".seen")'
    check = 'print "check=" (A && B && (getline line < (file ".seen")) > 0)'
    made_up(f"{mark}; show(600 / (1 + A) / (1 + B)); {check}", b=(0, 1))
    verdict = tuned()
    assert verdict.finalists[0]["outcome"] == "failed" and verdict.chosen != {"A": 1, "B": 1}


@pytest.mark.parametrize("first", [(0,), (1,)], ids=["it has fewer changes", "it has more"])
def test_a_winner_is_not_chosen_if_its_change_was_wrong_beside_an_idle_constant(first):
    program = 'show(A ? 50 : 100); print "check=" (A && (getline bad < (file ".bad")) > 0)'
    made_up(program, b=first)
    Path("state.bad").write_text("yes\n")
    assert tuned().verdict == "kept"
    Path("state.bad").unlink()
    made_up(program, b=(0, 1, 2))
    verdict = tuned()
    assert verdict.verdict == "kept" and "wrong only sometimes" in verdict.reason


def test_a_constant_that_mends_what_another_breaks_is_chosen_with_it():
    made_up('show(A ? 50 : 100); print "check=" (A > B)', b=(0, 1))
    assert tuned().chosen == {"A": 1, "B": 1}


def test_a_constant_that_only_trades_one_workload_for_another_is_put_back():
    flattered("!A ? 100 : !B ? 50 : n ? 40 : 62.5", workloads=2)
    assert tuned("--sampler", "grid").put_back == {"B": 1}
