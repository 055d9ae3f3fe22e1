"""What a run is to solve, and the time that it has."""

import math
import time
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from tuner.backends.protocol import Backend
from tuner.cost.calibration import Calibrated
from tuner.measure.checks import current_fails
from tuner.measure.wrong import WrongCandidates
from tuner.records import Candidate, Failure, Planned, Workload
from tuner.space.candidates import Candidates
from tuner.space.plans import PlanCache
from tuner.space.space import Space

_CLOSING_SECONDS = 0.5  # for the run's files and its curve
_UNLISTED_SECONDS = 8.0
# Of the whole time, what the search leaves to confirmation.
_MIN_CONFIRMATION_SHARE, _MAX_CONFIRMATION_SHARE = 0.1, 0.6


@dataclass(frozen=True)
class Problem:
    """A space on its back end, with all checked that can be before a worker starts."""

    space: Space
    backend: Backend[Any]
    candidates: Candidates
    original: Candidate  # the values from before the first tuning
    models: Mapping[str | None, Calibrated]  # by SoC; none where the model cannot time the space
    wrong: WrongCandidates

    def on(self, space: Space) -> Self:
        """For the same space with other workloads."""
        backend = copy(self.backend)
        backend.space = space
        return replace(self, space=space, backend=backend, wrong=self.wrong.on(backend))

    def without(self, workloads: Sequence[Workload]) -> Self:
        return self.on(self.space.without(workloads)) if workloads else self

    @cached_property
    def plans(self) -> PlanCache:
        return PlanCache(self.space, self.wrong.refusal)

    @property
    def current(self) -> Planned:
        if isinstance(planned := self.plans.get(self.space.current), Failure):
            raise current_fails(self.space, planned)
        return planned

    @cached_property
    def searched_workloads(self) -> list[int]:
        """The indices of the workloads that are not held out."""
        return [index for index, w in enumerate(self.space.workloads) if not w.holdout]

    @property
    def all_workloads(self) -> range:
        return range(len(self.space.workloads))

    def runs_for(self, workloads: int) -> int:
        """The measurements that time a candidate once on each of so many workloads."""
        return min(workloads, len(self._first_on_soc)) if self.backend.times_all else workloads

    def run_on(self, workload: int) -> int:
        """The workload to ask for. Where one run times all, it is one for each SoC.

        So controls and time limits, which go by workload, see all runs as alike.
        """
        soc = self.space.workloads[workload].soc
        return self._first_on_soc[soc] if self.backend.times_all else workload

    @cached_property
    def _first_on_soc(self) -> dict[str | None, int]:
        in_order = [*self.searched_workloads, *self.all_workloads]
        return {self.space.workloads[index].soc: index for index in reversed(in_order)}

    @property
    def size(self) -> int | None:
        """The trials of a whole search, if they can be counted. Current may add one."""
        count = self.candidates.count
        return None if count is None else count + (self.space.current not in self.candidates)

    @cached_property
    def unlisted_seconds(self) -> float:
        """What the search leaves for checking its finalists at sizes that are not listed."""
        op, workloads = self.space.op, self.space.workloads
        scales = op and (op.is_compiled or any(map(op.scalings, workloads)))
        return _UNLISTED_SECONDS if scales else 0

    @property
    def is_modelled(self) -> bool:
        """A replay of the model's times is as uncertain as the model."""
        return self.backend.evidence == "modelled" and self.backend.exact and bool(self.models)


@dataclass(frozen=True)
class TimeBudget:
    """A space's share of `--time`. Its moments are on the monotonic clock."""

    start: float = 0
    seconds: float = math.inf

    @property
    def end(self) -> float:
        return self.start + self.seconds - _CLOSING_SECONDS

    def search_end(self, confirmation_seconds: float) -> float:
        share = confirmation_seconds / max(self.seconds, 1e-9)
        share = min(max(share, _MIN_CONFIRMATION_SHARE), _MAX_CONFIRMATION_SHARE)
        return self.start + self.seconds * (1 - share) - _CLOSING_SECONDS

    def search_is_over(self, confirmation_seconds: float) -> bool:
        return time.monotonic() >= self.search_end(confirmation_seconds)

    def has_time_for(self, seconds: float) -> bool:
        return time.monotonic() + seconds < self.end
