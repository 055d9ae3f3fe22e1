"""Where one run times all workloads, it is one measurement, and they share its luck."""

import math
import random

import pytest

from benchmarks.guards import Case, simulate
from tests.backends.command.project import notes, noting, samples, space, tuned
from tuner.confirm.hypotheses import Pairing, Requirements
from tuner.confirm.sequential import SequentialTest

pytestmark = pytest.mark.usefixtures("folder")

PATTERN = r"(?P<workload>\w+) (?P<time_us>[\d.]+) (?P<check>\w+)"


def three(last="$((600 / t)) ok", **last_keys):
    """A space whose one command times three workloads."""
    lines = f'echo "a $((6000 / t)) ok"; echo "b $((1200 / t)) ok"; echo "c {last}"'
    workloads = [{"name": "a"}, {"name": "b"}, {"name": "c", **last_keys}]
    run = f"{noting('run')}; t=$(cat built); {lines}"
    return space((1, 2, 3), top={"workloads": workloads}, run=run, pattern=PATTERN)


def test_each_process_counts_once_and_gives_every_workload_a_pair():
    three()
    verdict = tuned()
    assert verdict.chosen == {"TILE": 3}
    assert len(notes()) == verdict.measurements + verdict.confirmation_measurements
    [pairs] = {workload["pairs"] for workload in verdict.workloads}
    assert 2 * pairs <= verdict.confirmation_measurements <= 2 * pairs + 30
    assert len(samples(verdict, "search")) == 3 * verdict.measurements


@pytest.mark.parametrize("holdout", [False, True])
def test_each_workload_is_guarded_by_name(holdout):
    three("$((t == 3 ? 700 : 600)) ok", holdout=holdout)
    verdict = tuned()
    assert verdict.chosen == {"TILE": 2}
    assert ("breaks the guard on" in verdict.finalists[0]["reason"]) == holdout


def test_one_wrong_workload_fails_the_candidate():
    three("600 $((t == 3))")
    verdict = tuned()
    assert verdict.chosen == {"TILE": 2}
    assert verdict.failures[0]["cause"].endswith("c: its check is '1', not '0'")


def test_a_resumed_run_starts_no_process_again(folder):
    three()
    first = tuned()
    (folder / first.run / "verdict.json").unlink()
    runs = len(notes())
    again = tuned("--resume")
    assert (again.chosen, again.reused, len(notes())) == (first.chosen, runs, runs)


def test_a_workload_that_is_added_is_measured_on_resuming():
    file = three("$((t == 3 ? 700 : 600)) ok")
    whole = file.read_text()
    file.write_text(whole.replace('[[workloads]]\nname = "c"\n', ""))
    assert tuned().chosen == {"TILE": 3}
    file.write_text(whole)
    assert tuned("--resume").chosen == {"TILE": 2}


def test_no_two_rounds_share_a_run_whatever_its_hiccups():
    rng, every = random.Random(0), range(10)
    test = SequentialTest(Requirements([1] * 10, 0.01, 0.03, 200, same_run=True), every, ())
    scores = []
    for _ in range(30):
        luck = math.exp(rng.gauss(0, 0.05))
        times = [100 * luck * (9 if rng.random() < 0.05 else 1) for _ in every]
        test.add({Pairing(n): (time, 100) for n, time in enumerate(times)}, lambda _: 0)
        scores.append(sum(math.log(time / 100) for time in times) / 10)
    assert [bet.gain for bet in test.gain().bets] == pytest.approx(scores)


def test_the_luck_of_a_process_is_not_taken_for_agreement_among_workloads():
    case = Case("", workloads=8, shared=0.04, own=0.001)
    assert not any(simulate(case, seed).winner for seed in range(3))
    low, high = simulate(case._replace(speedup=1.2), 0).winner.finalist.interval
    assert low < 1.2 < high
