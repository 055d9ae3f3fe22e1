import random
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from tuner.search.encoding import ConstantFeatures
from tuner.search.pool import CandidatePool
from tuner.search.ranks import RankSurrogate
from tuner.space.candidates import Candidates
from tuner.space.domain import Domain
from tuner.space.load import load_space
from tuner.space.space import Constant

MODES = [f"Mode::k{letter}" for letter in "ABCDEFGHIJKL"]
FLOATS = {
    "plain": [n / 100 for n in range(100)],
    "tiny": [n * 1e-300 for n in range(100)],
    "negative": [-(1.3**n) for n in range(100)],
}


def constants_of(*lists):
    domains = [Domain.of(values) for values in lists]
    return [Constant(f"C{n}", d, d.values[0], f"C{n}", None) for n, d in enumerate(domains)]


def pool_of(constants, seed=0):
    Path("s.toml").write_text("constants.A = { values = [1], current = 1 }")
    space = replace(load_space(Path("s.toml")), constants=tuple(constants))
    return CandidatePool(constants, Candidates(space), seed, 1000)


def gaps(features, candidates):
    """How far each candidate is from the first, at the first guess of the weights."""
    points, columns = features.points(candidates), features.columns
    apart = np.abs(points - points[0])
    return np.where(columns.ordered, apart, apart > 0) @ columns.weights


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_choices_are_all_equally_far_apart_even_from_a_current_value_outside():
    features = ConstantFeatures(constants_of(MODES, [False, True]))
    for first in (MODES[0], MODES[5], "Mode::kOld"):
        others = [(mode, True) for mode in MODES if mode != first]
        [same, flipped, *apart] = gaps(features, [(first, True), (first, False), *others])
        assert same == 0 and flipped > 0 and len(set(apart)) == 1 and apart[0] > 0


@pytest.mark.parametrize("values", FLOATS.values(), ids=FLOATS)
def test_floats_further_along_are_further_away(values):
    apart = gaps(ConstantFeatures(constants_of(values)), [(value,) for value in values])
    assert (np.diff(apart) > 0).all()


def test_the_order_of_a_list_of_choices_changes_no_prediction():
    rng, predictions = random.Random(0), []
    every = list(product(MODES, [0.25, 0.5, 0.75], [False, True]))
    tried = {c: MODES.index(c[0]) + c[1] - c[2] for c in rng.sample(every, 20)}
    for modes in (MODES, rng.sample(MODES, len(MODES))):
        surrogate = RankSurrogate(constants_of(modes, [0.25, 0.5, 0.75], [False, True]))
        for candidate, utility in tried.items():
            surrogate.observe(candidate, utility)
        predictions.append(surrogate.expected_improvement(every))
    assert np.ptp(predictions[0]) > 0.01
    assert predictions[1] == pytest.approx(predictions[0], abs=1e-6)


@pytest.mark.parametrize("spare", [[0], range(100_000)], ids=["listed", "drawn"])
def test_a_neighbourhood_favours_near_floats_but_no_choice(spare):
    floats = [n / 100 for n in range(60)]
    for values, start in ((floats, 0.0), ([f"c{n:02}" for n in range(60)], "c00")):
        pool = pool_of(constants_of(values, spare))
        near = Counter(c[0] for _ in range(150) for c in pool.draw([(start, 0)], 8, 0, ()))
        close, far = (sum(near[value] for value in part) for part in (values[1:20], values[-19:]))
        assert close > 2 * far if start == 0 else 0.7 < close / far < 1.4


def test_the_order_of_floats_helps_to_find_the_best():
    def miss(spell, seed):
        values = [spell(n * 1e-9) for n in range(-20, 20)]
        constants = constants_of(values, values)
        surrogate, pool, misses = RankSurrogate(constants), pool_of(constants, seed), {}
        while len(misses) < 25:
            some = pool.draw(surrogate.incumbents(), 100, 100, misses)
            best = surrogate.expected_improvement(some).argmax() if surrogate.incumbents() else 0
            x, y = map(values.index, some[best])
            misses[some[best]] = abs(x - 11) + abs(y - 27)
            surrogate.observe(some[best], -misses[some[best]])
        return min(misses.values())

    ordered, unordered = (fmean(miss(spell, seed) for seed in range(4)) for spell in (float, str))
    assert ordered + 1 < unordered


def test_sizes_can_be_misaligned_but_not_small_counts_or_floats():
    features = ConstantFeatures(constants_of(range(16, 257, 16), range(1, 9), [0.5, 48.0, 64.0]))
    sizes = [256, 64, 96, 80, 2**40]
    points = features.points([(size, 3, 48.0) for size in sizes])
    assert features.misalignment(points).tolist() == [0, 0.5, 0.75, 1, 0]


def test_aligned_sizes_are_favoured_at_first_but_a_better_odd_one_is_found():
    constants = constants_of(range(1, 201), range(1, 201))
    surrogate, pool, misses = RankSurrogate(constants), pool_of(constants), {}
    while len(misses) < 70 and (77, 141) not in misses:
        some = pool.draw(surrogate.incumbents(), 100, 300, misses)
        x, y = some[surrogate.expected_improvement(some).argmax() if len(misses) >= 10 else 0]
        misses[x, y] = abs(x - 77) + abs(y - 141)
        surrogate.observe((x, y), -misses[x, y])
    early = [size for candidate in list(misses)[10:15] for size in candidate]
    assert (77, 141) in misses and sum(size % 8 == 0 for size in early) >= 7
