"""Make workloads of a given size, by resizing the listed ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, log1p

from tuner.errors import InputError
from tuner.plan.planner import Scaling
from tuner.plan.port_scalings import scalings_of
from tuner.records import Fields, Workload
from tuner.space.constraints import with_tuples
from tuner.space.space import Space
from tuner.values import values_text

_MAX_BASES = 12  # the listed workloads that are resized, the nearest first
_MAX_AXES = 8


class Resizer:
    """Not every size can be had: a shape moves by whole rows, and constraints leave some out."""

    def __init__(self, space: Space) -> None:
        assert space.rule is not None
        self._space, self._rule = space, space.rule
        own = (w for w in space.workloads if not w.other_op)
        self._listed = {repr(w.fields): w for w in own}

    def near(self, size: int, low: float = 0, high: float = inf) -> Iterator[list[Workload]]:
        """Unlisted inputs from `low` to `high`, the nearest first. Each is given on every SoC."""
        bases = sorted(self._listed.values(), key=lambda w: abs(log1p(w.size or 0) - log1p(size)))
        found: dict[str, tuple[Workload, Workload]] = {}
        for base in bases[:_MAX_BASES]:
            for scaling in self._scalings(base):
                for workload in self._around(base, scaling, size):
                    if low <= (workload.size or 0) <= high:
                        found.setdefault(repr(workload.fields), (workload, base))
        for key in sorted(found, key=lambda key: abs((found[key][0].size or 0) - size)):
            if key not in self._listed and (every := self._on_socs(*found[key])):
                yield every

    def smallest(self) -> list[Workload]:
        """The smallest listed input that is not empty, with all its lengths at 1."""
        filled = (workload for workload in self._listed.values() if workload.size)
        if (base := min(filled, key=lambda workload: workload.size or 0, default=None)) is None:
            return []
        least = base
        for _ in range(_MAX_AXES):
            ones = (self._sized(least, scaling.at(1)) for scaling in self._scalings(least))
            smaller = (w for w in ones if w and 0 < (w.size or 0) < (least.size or 0))
            least = next(smaller, least)
        return self._on_socs(least, base) if least is not base else []

    def _scalings(self, workload: Workload) -> Sequence[Scaling]:
        if self._space.op and (own := self._space.op.scalings(workload)):
            return own
        fields = {name: with_tuples(value) for name, value in workload.fields.items()}
        return scalings_of(fields, self._rule.names, are_sizes=True)

    def _around(self, base: Workload, scaling: Scaling, size: int) -> Iterator[Workload]:
        """The lengths on both sides of the size, and round ones, which a program may need."""

        def reaches(length: int) -> bool:
            workload = self._sized(base, scaling.at(length))
            return workload is not None and (workload.size or 0) >= size

        low, high = 0, max(scaling.length, 1)
        while not reaches(high):
            if (high := high * 4) > 4 * max(size, scaling.length) ** 2 + 4:
                return  # the size does not go by this length
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if reaches(middle) else (middle, high)
        unit = max(scaling.length & -scaling.length, 1)
        steps = {1, *(step for step in (8, 64, 1024, unit) if step <= unit)}
        for length in sorted({(high // step + n) * step for step in steps for n in (-1, 0, 1)}):
            if length > 0 and (workload := self._sized(base, scaling.at(length))):
                yield workload

    def _sized(self, base: Workload, fields: Fields) -> Workload | None:
        try:
            return self._rule.sized(replace(base, fields=fields, weight=1, holdout=False))
        except InputError:
            return None

    def _on_socs(self, workload: Workload, base: Workload) -> list[Workload]:
        space, op = self._space, self._space.op
        label = values_text(op.shown(workload.fields) if op else workload.fields)
        alike = [w for w in space.workloads if w.fields == base.fields]
        every = (
            replace(
                workload,
                label=f"the unlisted {label}" + f" on {other.soc}" * (len(alike) > 1),
                soc=other.soc,
                platform=other.platform,
            )
            for other in alike
        )
        return [each for each in every if space.allows_on(space.current, each)]
