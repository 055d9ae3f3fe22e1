"""The valid candidates of a space: listed where that is quick, and drawn where it is not."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, product
from math import prod
from operator import contains

from tuner.errors import InputError
from tuner.records import Candidate
from tuner.space.backtracking import Backtracker
from tuner.space.constraints import MAX_REMEMBERED, MAX_STEPS, Constraint
from tuner.space.space import Space

MAX_LISTED = 500_000
_MAX_MISSES = 200_000
_MAX_SUSPECTS = 8  # constraints that are each tried alone, to name the one that leaves nothing
_SPARSE, _PROBE_HITS = 1000, 20  # a space is sparse if under one combination in so many is valid


class Candidates:
    """The candidates inside the ranges and the constraints that the back end covers."""

    def __init__(
        self,
        space: Space,
        covers: Callable[[Candidate], bool] = lambda _: True,
        covered: Sequence[Candidate] | None = None,
        coverer: str = "the back end",
    ) -> None:
        """`covered` lists all that `covers` accepts, if that is known. `coverer` is for errors."""
        self._space, self._covers, self._coverer = space, covers, coverer
        self._domains = [constant.domain for constant in space.constants]
        self.listed: Sequence[Candidate] | None = None  # in grid order
        steps = sum(constraint.steps for constraint in space.constraints)
        self._max_misses = min(_MAX_MISSES, MAX_STEPS // max(steps, 1))
        self._allows_some = False
        self._sparse: Backtracker | None = None
        if covered is not None:
            self._refuse_costly(len(covered))
            self.listed = sorted(filter(self._in_space, covered))
        elif space.combinations <= MAX_LISTED:
            self._refuse_costly(space.combinations)
            every = product(*(constant.values for constant in space.constants))
            self.listed = list(filter(self._covered, filter(space.allows, every)))
        elif self._is_sparse():
            self._sparse = Backtracker(space)
            self.listed = self._backtracked(self._sparse)
        if self._is_empty():
            raise InputError(self._why_empty(walked=covered is None))

    @property
    def count(self) -> int | None:
        """None if there are too many combinations to check."""
        return None if self.listed is None else len(self.listed)

    def __contains__(self, candidate: Candidate) -> bool:
        return self._in_space(candidate) and self._covered(candidate)

    def in_grid_order(self) -> Iterator[Candidate]:
        if self._grid is None:
            raise InputError(
                f"{self._space.file}: constants: a grid takes {MAX_LISTED:,} candidates, and "
                f"their {self._space.combinations:,} combinations have more, or take too long to "
                "check; use another sampler"
            )
        return iter(self._grid)

    def in_random_order(self, seed: int) -> Iterator[Candidate]:
        """Each candidate at most once. Drawing gives up after many misses in a row."""
        rng = random.Random(seed)
        if self.listed is not None and not self._sparse:
            yield from rng.sample(self.listed, len(self.listed))
            return
        # Even draws come first, as far as they get, so a seed's order owes nothing to a listing.
        is_valid = set(self.listed).__contains__ if self.listed else self.__contains__
        drawn: set[Candidate] = set()
        misses = 0
        while misses < self._max_misses:
            candidate = self._any(rng)
            misses += 1
            if candidate not in drawn and is_valid(candidate):
                drawn.add(candidate)
                misses = 0
                yield candidate
        if self.listed is not None:
            yield from (c for c in rng.sample(self.listed, len(self.listed)) if c not in drawn)
        elif self._sparse:
            yield from self._sparse.drawn(rng, lambda c: c not in drawn and c in self)

    def draw(self, rng: random.Random) -> Candidate:
        """A combination of the values, valid or not. In a sparse space it is likely to be."""
        return (self._sparse and self._sparse.draw(rng)) or self._any(rng)

    @cached_property
    def _grid(self) -> Sequence[Candidate] | None:
        untried = self.listed is None and self._sparse is None and self._space.constraints
        return self._backtracked(Backtracker(self._space)) if untried else self.listed

    def _backtracked(self, backtracker: Backtracker) -> list[Candidate] | None:
        every = backtracker.listed(MAX_LISTED)
        return None if every is None else sorted(filter(self._covered, every))

    def _is_sparse(self) -> bool:
        rng, draws = random.Random(0), min(_SPARSE * _PROBE_HITS, self._max_misses)
        hits = filter(self._space.allows, (self._any(rng) for _ in range(draws)))
        return len([*islice(hits, _PROBE_HITS)]) * _SPARSE < draws

    def _is_empty(self) -> bool:
        if self.listed is not None:
            return not self.listed
        if self._sparse and any(self._sparse.drawn(random.Random(0), self.__contains__)):
            return False
        return not any(self.in_random_order(0))

    def _refuse_costly(self, count: int) -> None:
        sizes = {constant.key: len(constant.values) for constant in self._space.constants}

        def steps(constraint: Constraint) -> int:
            answers = prod(sizes[key] for key in constraint.constants)
            return constraint.steps * (min(answers, count) if answers <= MAX_REMEMBERED else count)

        if (total := sum(map(steps, self._space.constraints))) > MAX_STEPS:
            worst = max(self._space.constraints, key=steps)
            raise InputError(
                f"{worst.where}: with the others, it takes {total:,} steps to check {count:,} "
                f"combinations, and the limit is {MAX_STEPS:,}; narrow the ranges, or let it "
                "read fewer constants or fields"
            )

    def _in_space(self, candidate: Candidate) -> bool:
        return all(map(contains, self._domains, candidate)) and self._space.allows(candidate)

    def _any(self, rng: random.Random) -> Candidate:
        return tuple(rng.choice(constant.values) for constant in self._space.constants)

    def _covered(self, candidate: Candidate) -> bool:
        """Of a candidate that the space allows."""
        self._allows_some = True
        return self._covers(candidate)

    def _why_empty(self, walked: bool) -> str:
        """Unless the space was `walked`, only what the back end listed has been checked."""
        space = self._space
        shown = self.listed is not None if walked else Backtracker(space).listed(0) == []
        if self._allows_some or not (walked or shown):
            which = "no candidate" if self.listed == [] else f"none of {self._max_misses:,} drawn"
            within = ", within the constraints" if space.constraints else ""
            return (
                f"{self._coverer}: it covers {which} of {space.file} on every workload; "
                f"looked for {space.ranges}{within}"
            )
        if not shown:
            return (
                f"{space.file}: constraints: no valid candidate was found, but there may be one: "
                f"{space.combinations:,} combinations are too many to check; narrow the ranges"
            )
        alone = (replace(space, constraints=(constraint,)) for constraint in space.constraints)
        hopeless = (one.constraints for one in alone if Backtracker(one).listed(0) == [])
        suspects = next(hopeless, None) if 1 < len(space.constraints) <= _MAX_SUSPECTS else None
        texts = " and ".join(repr(c.text) for c in suspects or space.constraints)
        return f"{space.file}: constraints: no candidate satisfies {texts}"
