"""The untried candidates worth predicting: some near the incumbents, and some from anywhere."""

import random
from bisect import bisect_left
from collections.abc import Container, Sequence

import numpy as np

from tuner.records import Candidate
from tuner.score import Floats
from tuner.search.encoding import as_numbers, unit_positions
from tuner.space.candidates import Candidates
from tuner.space.domain import Domain
from tuner.space.space import Constant
from tuner.values import Value, is_number

_DRAWS = 400  # for each pool, from a space that is not listed
_UNORDERED_STEP = 1 / 3  # the mean gap between two positions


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
        self._unordered = np.array([not constant.domain.ordered for constant in constants])
        if self._listed:
            self._values, self._positions = self._encoded(self._listed)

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
        own, positions = self._encoded([incumbent])
        changed, steps = self._values != own, np.abs(self._positions - positions)
        steps[self._unordered] = _UNORDERED_STEP * changed[self._unordered]
        distance = changed.sum(axis=0) + steps.mean(axis=0) * self._numpy_rng.random(len(steps.T))
        return [self._listed[index] for index in np.argpartition(distance, count)[:count]]

    def _encoded(self, candidates: Sequence[Candidate]) -> tuple[Floats, Floats]:
        """Their values and those values' positions, with a row for each constant."""
        rows = as_numbers(self._constants, candidates)
        positions = map(unit_positions, (constant.domain for constant in self._constants), rows)
        return np.array(rows), np.array(list(positions), dtype=np.float32)

    def _moved(self, incumbent: Candidate) -> Candidate:
        """With one or two constants changed."""
        moved = list(incumbent)
        for column in self._rng.choices(range(len(moved)), k=self._rng.randint(1, 2)):
            moved[column] = self._stepped(self._constants[column].domain, moved[column])
        return tuple(moved)

    def _stepped(self, domain: Domain, start: Value) -> Value:
        """A step of any size, at times onto an aligned value. With no order, any value."""
        rng = self._rng
        if not (domain.ordered and is_number(start)):
            return rng.choice(domain.values)
        values = domain.numbers
        step = rng.choice((-1, 1)) * int(len(values) ** rng.random())
        value = values[min(max(bisect_left(values, start) + step, 0), len(values) - 1)]
        if not isinstance(value, int):
            return value
        aligned = value & -(1 << rng.randrange(max(value.bit_length(), 1)))
        return aligned if rng.random() < 0.3 and aligned in domain else value
