from itertools import groupby, product

import numpy as np
import pytest

from tuner.search.rules.segmentation import FORBIDDEN, best_segmentations


@pytest.mark.parametrize("seed", range(30))
def test_it_finds_what_trying_every_assignment_finds(seed):
    rng, groups = np.random.default_rng(seed), np.array([0, 0, 0, 1, 1])
    gains = np.where(rng.random((5, 5)) < 0.35, FORBIDDEN, rng.integers(-3, 6, (5, 5)) / 10)
    costs = rng.integers(0, 3, 5) / 10
    ways = [
        (gains[rows, range(5)].sum() - sum(costs[own := [r for r, _ in groupby(rows)]]), len(own))
        for group in ([0, 1, 2], [3, 4])
        for rows in product(group, repeat=5)
    ]
    for most, found in enumerate(best_segmentations(gains, costs, groups, 4), start=1):
        best = max(gain for gain, count in ways if count <= most)
        if best < FORBIDDEN / 2:
            assert found is None
            continue
        rows = [row for row, first, last in found.segments for _ in range(first, last + 1)]
        assert found.gain == pytest.approx(gains[rows, range(5)].sum())
        assert found.gain - sum(costs[row] for row, *_ in found.segments) == pytest.approx(best)
        assert len(found.segments) <= most
        assert len({*groups[rows]}) == 1
