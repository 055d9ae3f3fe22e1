from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.confirm.betting import Bet, bets_needed, exceeds, lower_bound
from tuner.noise import TimerResolution, noise_of, typical

ALPHA = 0.025
NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "no variance": lambda rng, shape: rng.standard_cauchy(shape),
    "two humps": lambda rng, shape: rng.choice([-1, 1], shape) + rng.normal(0, 0.01, shape),
    "lopsided": lambda rng, shape: rng.pareto(1.5, shape) - rng.pareto(1.5, shape),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("expected", [0.01, 1])
def test_at_the_boundary_a_gambler_wins_no_more_often_than_alpha(noise, expected):
    runs = NOISES[noise](np.random.default_rng(0), (400, 40))
    games = ([Bet(gain, expected) for gain in run] for run in runs)
    wins = sum(any(exceeds(bets[:n], 0, 0.1) for n in range(4, 41, 2)) for bets in games)
    assert 4 < wins <= 48  # 40, and the luck of 400 runs


@given(st.lists(st.floats(-5, 5), min_size=12, max_size=40), st.floats(0, 2))
def test_the_lower_bound_is_where_the_gambler_stops_winning(gains, noise):
    bets = [Bet(gain, noise) for gain in gains]
    bound = lower_bound(bets, ALPHA)
    assert exceeds(bets, bound - 1e-6, ALPHA) and not exceeds(bets, bound + 1e-6, ALPHA)
    assert bound <= max(gains)


def test_a_few_gains_bound_nothing_however_large():
    assert lower_bound([Bet(9, 0.01)] * 5, ALPHA) == lower_bound([], ALPHA) == -inf
    assert lower_bound([Bet(9, 0.01)] * 8, ALPHA) == pytest.approx(9, abs=0.01)


@pytest.mark.parametrize("margin", [0.3, 1, 3])
def test_the_bets_needed_are_about_those_taken(margin):
    taken = []
    for run in np.random.default_rng(0).normal(margin, 1, (40, 400)):
        bets = [Bet(gain, 1) for gain in run]
        taken.append(next((n for n in range(400) if exceeds(bets[:n], 0, ALPHA)), 400))
    assert np.mean(taken) == pytest.approx(bets_needed(margin, 1, ALPHA), rel=0.35)


def test_an_outlier_moves_neither_the_centre_nor_much_the_noise():
    values = [*np.random.default_rng(0).normal(5, 1, 200), 1e6]
    assert typical(values) == pytest.approx(5, abs=0.2)
    assert noise_of([values]) == (pytest.approx(1, abs=0.15), 200)


@pytest.mark.parametrize(
    ("subjects", "tick"),
    [
        ([[4.32, 4.34], [7.0]], 0.02),
        ([[100, 110], [50]], 10),
        ([[100, 100], [80, 240]], 1),
        ([[12.5], [9.1]], 0.1),
        ([[100, 110], [50.001]], 0.001),
    ],
)
def test_the_tick(subjects, tick):
    timer = TimerResolution()
    for subject, samples in enumerate(subjects):
        timer.see(0, subject, samples)
    assert timer.tick_us(0) == tick


def test_a_workload_printed_with_few_digits_has_a_tick_of_its_own():
    timer = TimerResolution()
    timer.see(0, "small", [2.5, 2.6])
    timer.see(1, "large", [1000, 1100])
    assert (timer.tick_us(0), timer.tick_us(1)) == (0.1, 100)
