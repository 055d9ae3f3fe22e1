"""The back end of `tuner.tune(measure=...)`."""

import traceback
from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from math import isfinite
from numbers import Number
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from tuner.backends.protocol import Backend, BackendOptions, BuildRequest, Capabilities
from tuner.errors import InputError
from tuner.records import OUT_OF_TIME, Device, Evidence, Failure, Timing, Workload
from tuner.space.plain import plain
from tuner.space.space import Space
from tuner.values import is_number

Function = Callable[[dict[str, Any], dict[str, Any]], Any]
"""Takes a candidate's values and a workload's fields."""

_MAX_CAUSE = 300


class Measure(NamedTuple):
    function: Function
    digest: str  # differs for another function


class FunctionBackend(Backend[None]):
    name = "function"
    capabilities = Capabilities(host=True, opaque=True)
    evidence: Evidence = "measured"
    exact = False

    def __init__(
        self, space: Space, options: BackendOptions, measure: Measure | None = None
    ) -> None:
        if measure is None:
            raise InputError(
                f"{space.file}: the function back end needs `tuner.tune(measure=...)` in Python"
            )
        # The function sees the values themselves, so equal plans need not take equal times.
        self.space, self._measure = replace(space, use_cache=False), measure
        self._callers_threads: Callable[[], Any] = nullcontext

    def devices(self) -> tuple[Device, ...]:
        return (Device("0"),)

    def new_run(self, workload: Workload) -> Hashable | None:
        return repr(workload.fields)

    def facts(self) -> dict[str, str]:
        return {"the measure function": self._measure.digest}

    def build(self, request: BuildRequest) -> None:
        return None

    def measure(
        self, build: None, request: BuildRequest, workload: int, device: str | None
    ) -> Timing | Failure:
        if request.seconds <= 0:
            return OUT_OF_TIME
        given = (request.workloads or self.space.workloads)[workload]
        fields = plain({**self.space.defaults, **given.fields})
        pairs = zip(self.space.constants, self.space.on(request.candidate, given), strict=True)
        values = {constant.key: constant.domain.as_given(value) for constant, value in pairs}
        try:
            with self._callers_threads():
                returned = plain(self._measure.function(values, fields))
        except Exception as error:
            return _crash(error)
        if self._callers_threads is nullcontext:
            # The search limits numpy to one thread, and the function must not be timed so.
            pools = ThreadpoolController()
            self._callers_threads = partial(pools.limit, limits=pools.info())
        return self._timing(returned)

    def _timing(self, returned: Any) -> Timing | Failure:
        given = returned if isinstance(returned, Mapping) else {"time_us": returned}
        times: Any = given.get("time_us")
        samples = times if isinstance(times, list) else [times]
        if not all(map(is_number, samples)):
            wanted = "a time in microseconds, a list of them, or a dictionary with `time_us`"
            return Failure("bad_time", f"measure returned {returned!r:.80}, not {wanted}")
        metrics = {m.name: given[m.name] for m in self.space.metrics if m.name in given}
        for name, figure in metrics.items():
            if not (is_number(figure) and isfinite(figure)):
                return Failure("bad_time", f"{name}={figure!r:.40} is not a finite number")
        if not _is_plain(given.get("check")):  # its text may leave out the very difference
            return Failure("bad_time", "its check is no number, text, array or list of those")
        check = None if given.get("check") is None else str(given["check"])
        return Timing(tuple(map(float, samples)), check, metrics=metrics)


def _is_plain(check: object) -> bool:
    if isinstance(check, list | dict):
        return all(map(_is_plain, check.values() if isinstance(check, dict) else check))
    return isinstance(check, Number | str | bytes | None)


def _crash(error: Exception) -> Failure:
    """The traceback starts in the function."""
    own = error.__traceback__ and error.__traceback__.tb_next
    cause = f"measure raised {type(error).__name__}: {error}".splitlines()[0].removesuffix(": ")
    output = "".join(traceback.format_exception(type(error), error, own))
    return Failure("crash", cause[:_MAX_CAUSE], output=output)
