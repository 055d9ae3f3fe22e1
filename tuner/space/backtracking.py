"""Find the valid candidates of a sparse space, by setting one constant after another."""

import random
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from math import isqrt
from typing import Any

from tuner.records import Candidate
from tuner.space.constraints import Conjunct
from tuner.space.expressions import TooLarge
from tuner.space.space import Constant, Space
from tuner.values import Value

MAX_EFFORT = 20_000_000  # in the constraints' steps: to list a space, or to draw a new candidate
_NODE_STEPS = 10  # what setting a constant costs, beside the checks
_SAMPLED = 32  # of a constant's values in a draw, where they are too many to check
_MAX_SCANNED, _SCAN_EVERY = 2**17, 64  # after so many misses, a draw checks up to that many

_Values = dict[str, Value]


class _TooCostly(Exception):
    pass


class Backtracker:
    """Checks each condition as soon as its constants are set, so most combinations are not met."""

    def __init__(self, space: Space) -> None:
        self._space, self._effort = space, 0
        waiting = [part for constraint in space.constraints for part in constraint.conjuncts()]
        self._levels: list[tuple[Constant, list[Conjunct], list[str]]] = []
        self._allowed: dict[tuple[Any, ...], Sequence[Value]] = {}
        unset = {constant.key: constant for constant in space.constants}
        while unset:
            constant = unset.pop(_next_key(unset, waiting))
            due = [part for part in waiting if unset.keys().isdisjoint(part.constants)]
            waiting = [part for part in waiting if not unset.keys().isdisjoint(part.constants)]
            read = sorted({key for part in due for key in part.constants} - {constant.key})
            self._levels.append((constant, due, read))

    def listed(self, most: int) -> list[Candidate] | None:
        """All that the constraints allow. None if they are over `most`, or take too long."""
        self._effort, found = 0, list[Candidate]()
        with suppress(_TooCostly):
            for candidate in filter(self._space.allows, self._completions({}, 0)):
                if len(found) == most:
                    return None
                found.append(candidate)
            return found
        return None

    def drawn(
        self, rng: random.Random, wanted: Callable[[Candidate], bool]
    ) -> Iterator[Candidate]:
        """Candidates that are `wanted`, each once, until the next takes too long to find."""
        seen, effort, misses = set[Candidate](), 0, 0
        while effort < MAX_EFFORT:
            misses += 1
            candidate = self.draw(rng, scan=misses % _SCAN_EVERY == 0)
            effort += self._effort + _NODE_STEPS * _SAMPLED
            if candidate and candidate not in seen and wanted(candidate):
                seen.add(candidate)
                effort = misses = 0
                yield candidate

    def draw(self, rng: random.Random, scan: bool = False) -> Candidate | None:
        """One try, which is not even over the space. None at a dead end."""
        self._effort, values = 0, _Values()
        with suppress(_TooCostly):
            for level, (constant, due, _) in enumerate(self._levels):
                allowed = self._values_at(level, values, _MAX_SCANNED if scan else 8 * _SAMPLED)
                if allowed is None:
                    some = [_sample(constant, rng) for _ in range(_SAMPLED)]
                    allowed = self._passing(constant.key, some, due, values)
                if not allowed:
                    return None
                # A condition that is still to come may need a small value, or a round one.
                free = allowed is constant.values
                values[constant.key] = _sample(constant, rng) if free else rng.choice(allowed)
            return tuple(map(values.__getitem__, self._space.keys))
        return None

    def _completions(self, values: _Values, level: int) -> Iterator[Candidate]:
        if level == len(self._levels):
            yield tuple(map(values.__getitem__, self._space.keys))
            return
        if (allowed := self._values_at(level, values, MAX_EFFORT)) is None:
            raise _TooCostly
        for value in allowed:
            self._spend(_NODE_STEPS)
            values[self._levels[level][0].key] = value
            yield from self._completions(values, level + 1)

    def _values_at(self, level: int, values: _Values, most: int) -> Sequence[Value] | None:
        """The values that earlier constants leave to one. None if over `most` need a check."""
        constant, due, read = self._levels[level]
        if not due:
            return constant.values
        if (key := (level, *map(values.__getitem__, read))) not in self._allowed:
            some = self._divisors(constant, due, values)
            if some is None and read:
                some = self._values_alone(level, most)
            if len(some := constant.values if some is None else some) > most:
                return None
            self._allowed[key] = self._passing(constant.key, some, due, values)
        return self._allowed[key]

    def _values_alone(self, level: int, most: int) -> Sequence[Value] | None:
        """Those that pass the conditions that read no other constant, which are checked once."""
        constant, due, _ = self._levels[level]
        alone = [part for part in due if part.constants == (constant.key,)]
        if alone and (level,) not in self._allowed and len(constant.values) <= most:
            self._allowed[level,] = self._passing(constant.key, constant.values, alone, {})
        return self._allowed.get((level,))

    def _divisors(
        self, constant: Constant, due: Sequence[Conjunct], values: _Values
    ) -> Sequence[Value] | None:
        """If it must divide a number, as a tile does, to factor that beats trying each value."""
        for part in due if constant.domain.kind == "int" else ():
            if not (part.divides and part.divides[0] == constant.key):
                continue
            with suppress(ArithmeticError, ValueError, TypeError, LookupError, TooLarge):
                number = abs(part.divides[1]({**part.contexts[0], **values}))
                # `isqrt` refuses a fraction.
                if 0 < (root := isqrt(number)) < min(len(constant.values), MAX_EFFORT // 2):
                    self._spend(root // 2)
                    low = [n for n in range(1, root + 1) if number % n == 0]
                    both = {sign * m for n in low for m in (n, number // n) for sign in (1, -1)}
                    return sorted(filter(constant.values.__contains__, both))
        return None

    def _passing(
        self, key: str, some: Sequence[Value], due: Sequence[Conjunct], values: _Values
    ) -> Sequence[Value]:
        for part in due:
            for context in part.contexts:
                self._spend(part.steps * len(some) + _NODE_STEPS)
                scope, passed = {**context, **values}, []
                for scope[key] in some:
                    try:
                        holds = part.evaluate(scope)
                    except (ArithmeticError, ValueError):
                        holds = False
                    except (TypeError, LookupError, TooLarge):
                        holds = True  # another condition may guard it; if not, `allows` says so
                    if holds:
                        passed.append(scope[key])
                if not (some := passed):
                    return some
        return some

    def _spend(self, steps: int) -> None:
        self._effort += steps
        if self._effort > MAX_EFFORT:
            raise _TooCostly


def _next_key(unset: dict[str, Constant], waiting: Sequence[Conjunct]) -> str:
    """Of the condition that lacks the fewest constants, the one with the fewest values.

    A divisor comes after its dividend, and a constant that no condition reads comes last.
    """
    ranks = [
        (len(lacking), bool(part.divides and part.divides[0] == key) != (len(lacking) == 1), key)
        for part in waiting
        for lacking in [[key for key in part.constants if key in unset]]
        for key in lacking
    ]
    best = min(ranks, key=lambda r: (r[:2], len(unset[r[2]].values)), default=None)
    return best[2] if best else next(iter(unset))


def _sample(constant: Constant, rng: random.Random) -> Value:
    """Any value, a small one, a round one or the current one."""
    values, way = constant.values, rng.randrange(8)
    if way < 2 or not constant.domain.ordered:
        return rng.choice(values)
    numbers = constant.domain.numbers
    number = numbers[int(len(numbers) ** rng.random()) - 1]
    if way < 4:
        return number
    wanted = float(constant.current) if way == 4 else 1 << max(int(number).bit_length() - 1, 0)
    return numbers[min(bisect_left(numbers, wanted), len(numbers) - 1)]
