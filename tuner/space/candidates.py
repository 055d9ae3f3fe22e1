"""The valid candidates of a space: listed where that is quick, and drawn where it is not."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod
from operator import contains

from tuner.errors import InputError
from tuner.records import Candidate
from tuner.space.constraints import MAX_REMEMBERED, MAX_STEPS, Constraint
from tuner.space.space import Space

MAX_LISTED = 500_000
_MAX_MISSES = 200_000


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
        self._values = [v if isinstance(v := c.values, range) else set(v) for c in space.constants]
        self.listed: Sequence[Candidate] | None = None  # in grid order
        steps = sum(constraint.steps for constraint in space.constraints)
        self._max_misses = min(_MAX_MISSES, MAX_STEPS // max(steps, 1))
        if covered is not None:
            self._refuse_costly(len(covered))
            self.listed = sorted(filter(self._in_space, covered))
        elif space.combinations <= MAX_LISTED:
            self._refuse_costly(space.combinations)
            every = product(*(constant.values for constant in space.constants))
            self.listed = list(filter(covers, filter(space.allows, every)))
        if not self.listed and next(self.in_random_order(0), None) is None:
            raise InputError(self._why_empty())

    @property
    def count(self) -> int | None:
        """None if there are too many combinations to check."""
        return None if self.listed is None else len(self.listed)

    def __contains__(self, candidate: Candidate) -> bool:
        return self._in_space(candidate) and self._covers(candidate)

    def in_grid_order(self) -> Iterator[Candidate]:
        if self.listed is None:
            raise InputError(
                f"{self._space.file}: constants: a grid takes {MAX_LISTED:,} combinations, "
                f"and they have {self._space.combinations:,}; use another sampler"
            )
        return iter(self.listed)

    def in_random_order(self, seed: int) -> Iterator[Candidate]:
        """Each candidate at most once. Drawing gives up after many misses in a row."""
        rng = random.Random(seed)
        if self.listed is not None:
            yield from rng.sample(self.listed, len(self.listed))
            return
        drawn: set[Candidate] = set()
        misses = 0
        while misses < self._max_misses:
            candidate = self.draw(rng)
            misses += 1
            if (
                candidate not in drawn
                and self._space.allows(candidate)
                and self._covers(candidate)
            ):
                drawn.add(candidate)
                misses = 0
                yield candidate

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
        return all(map(contains, self._values, candidate)) and self._space.allows(candidate)

    def draw(self, rng: random.Random) -> Candidate:
        """Any combination of the values, valid or not."""
        return tuple(rng.choice(constant.values) for constant in self._space.constants)

    def _why_empty(self) -> str:
        space, rng = self._space, random.Random(0)
        drawn = [self.draw(rng) for _ in range(self._max_misses // 20)]
        which = (
            "no candidate" if self.listed is not None else f"none of {self._max_misses:,} drawn"
        )
        if any(space.allows(candidate) and not self._covers(candidate) for candidate in drawn):
            within = ", within the constraints" if space.constraints else ""
            return (
                f"{self._coverer}: it covers {which} of {space.file} on every workload; "
                f"looked for {space.ranges}{within}"
            )
        some = [*map(space.named, drawn)]
        hopeless = [
            constraint for constraint in space.constraints if not any(map(constraint.holds, some))
        ]
        texts = " and ".join(repr(constraint.text) for constraint in hopeless or space.constraints)
        return f"{space.file}: constraints: {which} satisfies {texts}"
