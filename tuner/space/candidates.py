"""The valid candidates of a space: listed where that is quick, and drawn where it is not."""

import random
from collections.abc import Iterator
from itertools import product

from tuner.errors import InputError
from tuner.records import Candidate
from tuner.space.space import Space

_MOST_LISTED = 500_000
_MOST_MISSES = 200_000


class Candidates:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._listed: list[Candidate] | None = None
        if space.combinations <= _MOST_LISTED:
            every = product(*(constant.values for constant in space.constants))
            self._listed = list(filter(space.allows, every))
        if not self._listed and next(self.in_random_order(0), None) is None:
            raise InputError(self._why_empty())

    @property
    def count(self) -> int | None:
        """None if there are too many combinations to check."""
        return None if self._listed is None else len(self._listed)

    def __contains__(self, candidate: Candidate) -> bool:
        constants = zip(self._space.constants, candidate, strict=True)
        return all(v in c.values for c, v in constants) and self._space.allows(candidate)

    def in_grid_order(self) -> Iterator[Candidate]:
        if self._listed is None:
            raise InputError(
                f"{self._space.file}: constants: a grid takes {_MOST_LISTED:,} combinations, "
                f"and they have {self._space.combinations:,}; use another sampler"
            )
        return iter(self._listed)

    def in_random_order(self, seed: int) -> Iterator[Candidate]:
        """Each at most once. Drawing gives up after many misses in a row."""
        rng = random.Random(seed)
        if self._listed is not None:
            yield from rng.sample(self._listed, len(self._listed))
            return
        drawn: set[Candidate] = set()
        misses = 0
        while misses < _MOST_MISSES:
            candidate = self._draw(rng)
            misses += 1
            if candidate not in drawn and self._space.allows(candidate):
                drawn.add(candidate)
                misses = 0
                yield candidate

    def _draw(self, rng: random.Random) -> Candidate:
        return tuple(rng.choice(constant.values) for constant in self._space.constants)

    def _why_empty(self) -> str:
        space, rng = self._space, random.Random(0)
        some = [space.named(self._draw(rng)) for _ in range(10_000)]
        hopeless = [each for each in space.constraints if not any(map(each.holds, some))]
        texts = " and ".join(repr(each.text) for each in hopeless or space.constraints)
        which = "no candidate" if self._listed is not None else f"none of {_MOST_MISSES:,} drawn"
        return f"{space.file}: constraints: {which} satisfies {texts}"
