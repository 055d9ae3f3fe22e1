"""What a caller asks of a run, and the budget that follows for a space."""

import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, cast, get_args

from optuna.samplers import BaseSampler

from tuner.backends.function.backend import FunctionBackend, Measure
from tuner.backends.protocol import Backend
from tuner.confirm.sequential import MIN_PAIRS
from tuner.errors import InputError, unknown
from tuner.plan.planner import LOAD_SECONDS
from tuner.search.live import Callback
from tuner.search.storage import Storage
from tuner.search.strategy import SamplerName
from tuner.socs import platform_of
from tuner.space.workspace import RESULTS

_SAMPLERS = "auto", *get_args(SamplerName)
_DEFAULT_TRIALS = 100
_MAX_SEARCHED_WHOLE = 20_000
_OP_SHARE, _MIN_OP_SECONDS = 0.05, 5  # of --time
_MIN_SECONDS_FOR_RAY = 30  # it takes several seconds to start


@dataclass(frozen=True)
class Settings:
    backend: str | None = None
    replay: Path | None = None
    socs: tuple[str, ...] = ()
    trials: int | None = None
    measurements: int | None = None
    time: float | None = None
    pairs: int = 200
    seed: int = 0
    warm_start: bool | None = None  # by default, only where times are measured
    sampler: str | BaseSampler = "auto"
    workers: int | None = None
    address: str | None = None
    results: Path = RESULTS
    resume: bool = False
    apply: bool = False
    allow_modelled: bool = False
    allow_failing_current: bool = False
    # A run does not store these. A URL may hold a password.
    storage: Storage | None = field(default=None, repr=False)
    callbacks: tuple[Callback, ...] = field(default=(), repr=False)
    measure: Measure | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        floors = {"trials": 1, "measurements": 1, "pairs": MIN_PAIRS, "workers": 0, "seed": 0}
        for name, least in floors.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= least):
                raise InputError(f"{name} must be an integer of {least} or more, not {value!r}")
        if self.replay and self.backend not in (None, "replay"):
            raise InputError(f"a replay table is for the replay back end, not {self.backend!r}")
        if self.address is not None and self.workers == 0:
            raise InputError("a cluster's work is done by workers, so workers cannot be 0")
        for soc in self.socs:
            platform_of(soc)  # so that no space's file is blamed for it
        if self.seed >= 2**32:
            raise InputError(f"seed must be below 2^32, not {self.seed}")
        if self.time is not None and not 0 < self.time < math.inf:
            raise InputError(f"time must be a positive number of seconds, not {self.time}")
        if self.measure and (self.replay or self.backend not in (None, FunctionBackend.name)):
            raise InputError("measure gives the times, so it goes with no backend and no replay")
        if not isinstance(self.sampler, str | BaseSampler):
            raise InputError(
                f"sampler must be a name or an Optuna sampler, such as TPESampler(), "
                f"not {self.sampler!r:.80}"
            )
        if not self.own_sampler and self.sampler not in _SAMPLERS:
            raise InputError(unknown("sampler", str(self.sampler), _SAMPLERS))

    @property
    def own_sampler(self) -> BaseSampler | None:
        return self.sampler if isinstance(self.sampler, BaseSampler) else None

    @property
    def has_callers_objects(self) -> bool:
        """Whether a run must stay in this process, as an actor would only get copies."""
        stored_here = not isinstance(self.storage, str | None)
        return bool(self.own_sampler or self.callbacks or stored_here)

    def stored(self) -> dict[str, Any]:
        """As `run.json` has them."""
        kept = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return kept | ({"sampler": type(self.sampler).__name__} if self.own_sampler else {})

    def backend_or(self, default: str) -> str:
        if self.measure:
            return FunctionBackend.name
        return "replay" if self.replay else self.backend or default

    @property
    def op_seconds(self) -> float:
        """How long an op may take to load, and to plan its own values."""
        return min(max(_OP_SHARE * (self.time or math.inf), _MIN_OP_SECONDS), LOAD_SECONDS)

    @property
    def has_budget(self) -> bool:
        return bool(self.trials or self.measurements or self.time)

    @property
    def has_time_for_ray(self) -> bool:
        return self.time is None or self.time >= _MIN_SECONDS_FOR_RAY

    def device_workers(self, backend: Backend[Any]) -> int:
        """How many of the back end's devices get a Ray actor each."""
        if backend.capabilities.offline or backend.capabilities.host:
            return 0  # Ray's own processes would run while the host is timed
        if self.workers is not None:
            return self.workers
        devices = backend.devices()
        if self.address is not None or len({device.soc for device in devices}) > 1:
            return len(devices)
        pays = self.has_time_for_ray and (len(devices) > 1 or backend.spare_builds)
        return len(devices) if pays else 0

    def trial_limit(self, size: int | None, modelled: bool) -> int:
        """`size` counts the valid candidates, if they could be counted."""
        if self.trials is not None:
            return self.trials
        small = size is not None and size <= _MAX_SEARCHED_WHOLE
        if self.measurements or self.time or (modelled and small):
            # A cached trial is free, so the other budgets alone might never end a search.
            return _MAX_SEARCHED_WHOLE + 1  # the current candidate may lie outside the ranges
        return _DEFAULT_TRIALS

    def sampler_for(
        self, size: int | None, trials: int, costly: bool
    ) -> SamplerName | BaseSampler:
        """Where every candidate will be tried, their order hardly matters.

        `costly` says that measurements take device time, so another budget may end the search.
        """
        if self.sampler != "auto":
            return self.own_sampler or cast(SamplerName, self.sampler)
        whole = size is not None and size <= trials
        if not whole or self.measurements or (costly and self.time):
            return "gp"
        # Only all of a grid is a fair sample.
        return "random" if costly or self.time else "grid"
