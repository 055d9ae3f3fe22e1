import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.records import Failure, Score, Trial
from tuner.score import baseline, better_than_current, meets_min_gain, score

TIMES = st.lists(st.floats(1e-3, 1e9), min_size=3, max_size=3)


def test_the_score_is_a_weighted_geometric_mean():
    result = score(baseline([3, 1], [16, 10], [16, 10], 0.03), [1, 160])
    assert result.speedup == pytest.approx((16**3 / 16) ** (1 / 4))
    assert result.worst_ratio == 16


@given(current=TIMES, original=TIMES, weights=TIMES)
def test_current_scores_exactly_one_and_is_inside_the_guard(current, original, weights):
    result = score(baseline(weights, current, original, 0.03), current)
    assert (result.speedup, result.worst_ratio, result.guarded) == (1, 1, True)
    assert not meets_min_gain(result.speedup, min_gain=0)


@pytest.mark.parametrize(("original", "limit"), [(200, 103), (100, 103), (98, 100.94), (50, 100)])
def test_the_limit_also_holds_against_the_first_values(original, limit):
    assert baseline([1], [100], [original], 0.03).limits == pytest.approx([limit])


def test_the_best_comes_first_and_of_equals_the_closest():
    def trial(candidate, speedup, excess=1.0):
        return Trial(candidate, Score(speedup, 1, excess))

    trials = [
        trial((10, 10), 1),
        trial((11, 11), 1.1),
        trial((10, 30), 1.1),
        trial((10, 20), 1.1),
        trial((90, 90), 1.2),
        trial((1, 1), 9, excess=1.001),
        Trial((2, 2), Failure("unsafe", "")),
    ]
    ranked = [candidate for candidate, _ in better_than_current(trials, (10, 10))]
    assert ranked == [(90, 90), (10, 20), (10, 30), (11, 11)]
