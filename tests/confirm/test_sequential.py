import math
import random
from statistics import median

import pytest

from tests.support import heavy_tailed
from tuner.confirm.hypotheses import Pairing, Requirements
from tuner.confirm.sequential import SequentialTest


def play(ratios, noise, seed, weights=None, originals=None, outlier=0):
    """`ratios` are true times over current's, and `originals` the first values' likewise."""
    rng, originals = random.Random(seed), originals or {}
    requirements = Requirements(weights or [1] * len(ratios), 0.01, 0.03, 200)
    test = SequentialTest(requirements, [n for n, ratio in enumerate(ratios) if ratio], originals)

    def luck():
        return math.exp(noise * heavy_tailed(rng)) * (
            5 if outlier and rng.random() < outlier else 1
        )

    while pairings := test.wanted():
        true = {
            d: (originals[d.workload] if d.original else 1, ratios[d.workload]) for d in pairings
        }
        pairs = {
            pairing: tuple(time * luck() for time in times) for pairing, times in true.items()
        }
        test.add(pairs, lambda _: 0)
    return test


def passes(*arguments, runs=20, **options):
    return sum(play(*arguments, seed, **options).passed() for seed in range(runs))


@pytest.mark.parametrize(
    ("ratios", "noise"), [([0.96] * 6, 0.02), ([0.85] * 6, 0.1), ([0.8, 0.8, 1, 1], 0.02)]
)
def test_a_true_gain_passes(ratios, noise):
    assert passes(ratios, noise) >= 19


@pytest.mark.parametrize(
    ("ratios", "noise"),
    [([1] * 6, 0.12), ([1], 0.02), ([0.8] * 5 + [1.25], 0.1), ([0.9] * 5 + [1.08], 0.02)],
)
def test_no_gain_or_a_slower_workload_does_not(ratios, noise):
    assert passes(ratios, noise, runs=40) == 0


@pytest.mark.slow
def test_wild_hiccups_neither_hide_a_gain_nor_make_one():
    tests = [play([0.9] * 14, 0.01, seed, outlier=0.1) for seed in range(8)]
    assert all(each.passed() and len(each.gain().bets) < 40 for each in tests)
    assert passes([0.9] * 3, 0.01, runs=30, outlier=0.1) >= 29
    assert passes([0.995] * 3, 0.01, runs=8, outlier=0.1) == 0


def test_gains_and_losses_are_weighed_not_counted():
    ratios = [0.98] * 5 + [1.02]
    assert passes(ratios, 0.002, runs=3) == 3
    assert passes(ratios, 0.002, runs=3, weights=[1] * 5 + [3]) == 0
    assert passes([0.98, None, None], 0.002, runs=3) == 0  # the others keep their plans


def test_the_intervals_hold_the_truth():
    tests = [play([0.9, 0.97], 0.03, seed) for seed in range(30)]
    overall = [each.gain().interval() for each in tests]
    second = [each.guard(Pairing(1)).interval() for each in tests]
    assert sum(low <= (0.9 * 0.97) ** -0.5 <= high for low, high in overall) >= 29
    assert sum(low <= 1 / 0.97 <= high for low, high in second) >= 27
    assert min(low for low, _ in overall) >= 1.01 and min(low for low, _ in second) >= 1 / 1.03


def test_a_close_workload_is_measured_more_and_a_passed_one_no_longer():
    test = play([0.5, 1.015], 0.02, seed=0)
    clear, close = (len(test.pairs[Pairing(n)]) for n in (0, 1))
    assert test.passed() and clear == len(test.gain().bets) <= 12 and close > 2 * clear


def test_a_suspect_is_measured_alone_until_it_is_shown_to_break_the_guard():
    test = play([0.9] * 11 + [1.2], 0.02, seed=0)
    assert test.broken() == Pairing(11)
    assert len(test.pairs[Pairing(0)]) <= 3 < len(test.pairs[Pairing(11)])


@pytest.mark.parametrize(
    ("ratio", "original", "passed"),
    [(1.02, 1.0, True), (1.02, 0.98, False), (0.98, 0.8, True)],
    ids=["inside both limits", "losses add up", "no slower than now"],
)
def test_the_guard_also_holds_against_the_first_values(ratio, original, passed):
    test = play([0.5, ratio], 0.002, seed=0, originals={1: original})
    assert (test.passed(), test.broken() is None) == (passed, passed)


def test_hopeless_noise_is_given_up_early_with_the_runs_that_it_would_take():
    tests = [play([1] * 8, 0.3, seed) for seed in range(9)]
    assert median(len(each.pairs[Pairing(0)]) for each in tests) < 70
    assert median(each.runs_to_settle()[1] for each in tests) > 200
    assert all(each.unsettled() for each in tests)
