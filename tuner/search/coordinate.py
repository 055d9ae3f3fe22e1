"""Coordinate descent, for exact times where each new value of a constant may cost a build."""

import random
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from tuner.records import Candidate
from tuner.score import distance
from tuner.search.samplers import GUARD, OrderedSampler
from tuner.space.candidates import Candidates
from tuner.space.space import Space
from tuner.values import Value

_MAX_LINE = 24  # values of one constant; of more, an even spread
_MIN_GAIN = 1e-4  # less is not worth a longer diff, or another sweep


def sweep_size(space: Space) -> int:
    """At most so many trials take each constant through its values once."""
    return sum(2 + min(len(constant.values), _MAX_LINE) for constant in space.constants)


class CoordinateSampler(OrderedSampler):
    """Changes one constant of the incumbent at a time, then two, and last goes on at random."""

    def __init__(self, space: Space, valid: Candidates, seed: int) -> None:
        super().__init__(space, valid, valid.in_random_order(seed))
        self._incumbent, self._speedup = space.pieces(space.current)[-1], 1.0
        self._rng, self._moves = random.Random(seed), self._descent()

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        is_guarded = values and trial.constraints.get(GUARD, 0) <= 0
        if values and is_guarded and values[0] > self._speedup * (1 + _MIN_GAIN):
            self._incumbent = tuple(trial.params[key] for key in self.space.keys)
            self._speedup = values[0]
        super().after_trial(study, trial, state, values)

    def _suggest(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        return next((c for c in self._moves if c not in self._proposed and c in self.valid), None)

    def _descent(self) -> Iterator[Candidate]:
        columns = range(len(self.space.keys))
        # Every constant gets a try early, in case the budget ends within the first sweep.
        for column in columns:
            yield from (self._with({column: v}) for v in self._line(column)[:2])
        start = None
        while start != self._incumbent:
            start = self._incumbent
            for column in columns:
                yield from (self._with({column: v}) for v in self._line(column))
            for move in self._pairs() if start == self._incumbent else ():
                yield self._with(move)
                if start != self._incumbent:
                    break

    def _pairs(self) -> list[dict[int, Value]]:
        """The shortest moves first, as when a tile can grow only if its buffers are fewer."""
        lines = [[*enumerate(self._line(column))] for column in range(len(self.space.keys))]
        moves = [
            (far + other_far, self._rng.random(), {one: value, two: other})
            for one, two in combinations(range(len(lines)), 2)
            for (far, value), (other_far, other) in product(lines[one], lines[two])
        ]
        return [move for *_, move in sorted(moves, key=lambda move: move[:2])]

    def _line(self, column: int) -> list[Value]:
        """A constant's other values, the nearest first."""
        values, now = self.space.constants[column].values, self._incumbent[column]
        some = (values[at] for at in range(0, len(values), -(-len(values) // _MAX_LINE)))
        return sorted((v for v in some if v != now), key=lambda v: distance((v,), (now,)))

    def _with(self, move: dict[int, Value]) -> Candidate:
        return tuple(move.get(column, value) for column, value in enumerate(self._incumbent))
