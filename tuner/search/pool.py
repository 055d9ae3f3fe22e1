"""The untried candidates worth predicting: some near the incumbents, and some from anywhere."""

import random
from bisect import bisect_left
from collections.abc import Container, Sequence

import numpy as np

from tuner.records import Candidate
from tuner.search.features import unit_positions
from tuner.space.candidates import Candidates
from tuner.space.space import Constant

_DRAWS = 400  # for each pool, from a space that is not listed


class CandidatePool:
    """Draws candidates for a surrogate to score.

    Those from anywhere come from a fixed `reservoir`, as each new one may cost a plan.
    """

    def __init__(
        self, constants: Sequence[Constant], valid: Candidates, seed: int, reservoir: int
    ) -> None:
        self._constants, self._valid, self._reservoir_size = constants, valid, reservoir
        self._rng, self._numpy_rng = random.Random(seed), np.random.default_rng(seed)
        self._listed = self._rng.sample(valid.listed or [], len(valid.listed or []))
        self._reservoir = self._listed[:reservoir]
        if self._listed:
            self._values = np.array(self._listed).T.copy()
            self._positions = self._positions_of(self._values)

    def draw(
        self,
        incumbents: Sequence[Candidate],
        near: int,
        anywhere: int,
        tried: Container[Candidate],
    ) -> list[Candidate]:
        if not self._listed:
            drawn = (self._valid.draw(self._rng) for _ in range(_DRAWS))
            if len(self._reservoir) < self._reservoir_size:
                self._reservoir += filter(self._valid.__contains__, drawn)
        count = len(self._reservoir)
        picks = self._numpy_rng.choice(count, min(anywhere, count), replace=False)
        some = [self._reservoir[index] for index in picks.tolist()]
        for incumbent in incumbents:
            some += self._near(incumbent, near // len(incumbents))
        return [candidate for candidate in dict.fromkeys(some) if candidate not in tried]

    def _near(self, incumbent: Candidate, count: int) -> list[Candidate]:
        if not self._listed:
            moved = {self._moved(incumbent): None for _ in range(count)}
            return list(filter(self._valid.__contains__, moved))
        if count >= len(self._listed):
            return self._listed
        # The fewest constants changed; among those, a random few that favour short steps.
        own = np.array(incumbent)[:, None]
        steps = np.abs(self._positions - self._positions_of(own)).mean(axis=0)
        distance = (self._values != own).sum(axis=0) + steps * self._numpy_rng.random(len(steps))
        return [self._listed[index] for index in np.argpartition(distance, count)[:count]]

    def _positions_of(self, values: np.ndarray) -> np.ndarray:
        rows = zip(self._constants, values, strict=True)
        return np.array(
            [unit_positions(constant.values, row) for constant, row in rows], dtype=np.float32
        )

    def _moved(self, incumbent: Candidate) -> Candidate:
        """One or two constants moved by a step of any size, at times onto an aligned value."""
        rng, moved = self._rng, list(incumbent)
        for column in rng.choices(range(len(moved)), k=rng.randint(1, 2)):
            values = self._constants[column].values
            step = rng.choice((-1, 1)) * int(len(values) ** rng.random())
            value = values[min(max(bisect_left(values, moved[column]) + step, 0), len(values) - 1)]
            aligned = value & -(1 << rng.randrange(max(value.bit_length(), 1)))
            moved[column] = aligned if rng.random() < 0.3 and aligned in values else value
        return tuple(moved)
