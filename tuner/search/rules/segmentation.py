"""Cut a row of cells into a few segments with one candidate each, for the most gain."""

from typing import NamedTuple

import numpy as np

from tuner.score import Floats
from tuner.search.gaussian_process import Indices

FORBIDDEN = -1e3  # as a cell's gain. An infinite one could not be taken out of a sum again
_DIGITS = 11  # so that the last bits of a sum break no tie


class Segment(NamedTuple):
    row: int
    first: int
    last: int


class Segmentation(NamedTuple):
    gain: float  # before the costs
    segments: tuple[Segment, ...]


def best_segmentations(
    gains: Floats, costs: Floats, groups: Indices, most: int
) -> list[Segmentation | None]:
    """The best with at most 1, 2, ... `most` segments, by dynamic programming.

    `gains` has a row for each candidate, and `costs` what a segment of it costs. All segments take
    theirs from one of the `groups`, which are numbered from 0 and rise.
    """
    starts, cells = np.flatnonzero(np.diff(groups, prepend=-1)), gains.shape[1]
    # By the segments allowed, the cells covered and the group.
    best = np.full((most + 1, cells + 1, len(starts)), -np.inf)
    best[:, 0] = 0
    ending_in = np.full((most, len(gains)), -np.inf)
    for cell, column in enumerate(gains.T):
        ending_in = np.maximum(ending_in, best[:-1, cell][:, groups] - costs) + column
        best[1:, cell + 1] = np.maximum.reduceat(ending_in, starts, axis=1)
    return [_traced(gains, costs, groups, best[: count + 1]) for count in range(1, most + 1)]


def _traced(gains: Floats, costs: Floats, groups: Indices, best: Floats) -> Segmentation | None:
    """Of equal ways, it takes the first row, and the longest last segment."""
    group = int(best[-1, -1].round(_DIGITS).argmax())
    if (gain := float(best[-1, -1, group])) < FORBIDDEN / 2:
        return None
    rows, end, segments = np.flatnonzero(groups == group), gains.shape[1], list[Segment]()
    for before in best[-2::-1, :, group]:
        if end:
            totals = before[:end] + np.cumsum(gains[rows, :end][:, ::-1], axis=1)[:, ::-1]
            totals -= costs[rows, None]
            first, row = divmod(int(totals.T.round(_DIGITS).argmax()), len(rows))
            segments.insert(0, Segment(int(rows[row]), first, end - 1))
            end = first
    return Segmentation(gain + sum(costs[row] for row, _, _ in segments), tuple(segments))
