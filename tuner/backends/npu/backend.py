"""A space's commands on NPUs. A time counts only if it is of the candidate's own kernel."""

import re
import time
from dataclasses import replace
from pathlib import Path

from tuner.ascend import msprof
from tuner.ascend.devices import VISIBLE
from tuner.ascend.msprof import Profiled, Profiler
from tuner.backends.command.backend import RUN_BYTES, Built, CommandBackend
from tuner.backends.command.process import Limits
from tuner.backends.npu.profiled import run_profiled
from tuner.backends.protocol import BuildRequest, Host, Options
from tuner.errors import InputError, TunerError
from tuner.op.variant import as_failure
from tuner.records import Failure, Timing, Workload
from tuner.space.reading import Reading
from tuner.space.schema import NpuTable
from tuner.space.space import Space

_MAX_THROTTLED_RUNS = 4
_PRINTED_BLOCKS = re.compile(r"\bblock_?dim[=: ]+(\d{1,9})\b", re.IGNORECASE)


class NpuBackend(CommandBackend):
    name = "npu"

    def __init__(self, space: Space, options: Options) -> None:
        super().__init__(space, options)
        assert options.devices
        self.spare_builds = self._command.builds  # the host is not what is timed
        table = space.npu or NpuTable()
        timer = table.timer or msprof.DEFAULT_PROFILER
        self._timer: Profiler | None = None if timer == "program" else timer
        self._check_blocks = table.check_blocks
        self._kernel = table.kernel or (space.op and space.op.variant({}).kernel_name) or ""
        if self._timer:
            with Reading(space.file).at("npu.kernel"):
                if not self._kernel:
                    raise InputError(f'missing; {timer} needs it, and timer = "program" does not')
                msprof.arguments(self._timer, self._kernel, Path("/"), Path("/"))

    def grounds(self) -> dict[str, str]:
        table = {"timer": self._timer or "program", "kernel": self._kernel}
        table["check_blocks"] = str(self._check_blocks).lower()
        return super().grounds() | {f"npu.{key}": text for key, text in table.items()}

    def settle(self, place: Host) -> None:
        if self._timer and (cause := msprof.missing(place.environment)):
            raise TunerError(cause)
        # It would renumber the devices, and the profiler does not support it.
        environment = {k: text for k, text in place.environment.items() if k != VISIBLE}
        super().settle(place._replace(environment=environment))

    def measure(
        self, build: Built, order: BuildRequest, workload: Workload, device: str | None
    ) -> Timing | Failure:
        if self._timer is None:
            return super().measure(build, order, workload, device)
        command, environment = self._run_of(build, order, workload, device)
        end = time.monotonic() + order.seconds
        for _ in range(_MAX_THROTTLED_RUNS):
            limits = Limits(self._command.timeout, end - time.monotonic(), RUN_BYTES)
            ran = run_profiled(self._timer, self._kernel, command, build.tree, environment, limits)
            if isinstance(ran, Failure):
                return self._at_home(ran, build) or ran
            timing, profiled = ran
            if failure := self._foreign(order, workload, timing, profiled):
                return replace(failure, output=timing.output)
            if not profiled.throttled:
                return replace(timing, warning=_strayed(profiled, device))
        cause = f"{profiled.throttled}, in the last of {_MAX_THROTTLED_RUNS} throttled runs"
        return Failure("bad_time", cause, output=timing.output)

    def _foreign(
        self, order: BuildRequest, workload: Workload, timing: Timing, profiled: Profiled
    ) -> Failure | None:
        """Whether something other than the candidate's build ran."""
        if profiled.on_ai_cpu:
            return Failure("wrong", f"{self._kernel} ran on the AI CPU, so not from this build")
        if not (self._check_blocks and profiled.blocks):
            return None
        try:
            planned = self._planned_blocks(order, workload, timing)
        except InputError as error:
            return as_failure(error)
        if planned is None or planned in (*profiled.blocks, *profiled.mix_blocks):
            return None
        return Failure(
            "wrong",
            f"{self._kernel} ran on {profiled.blocks[0]} blocks, and its plan has {planned}: the "
            "built-in operator ran, or the plan is not the C++'s (see `check_blocks`)",
        )

    def _planned_blocks(
        self, order: BuildRequest, workload: Workload, timing: Timing
    ) -> int | None:
        if printed := _PRINTED_BLOCKS.search(timing.plan or ""):
            return int(printed[1])
        if self.space.op is None:
            return None
        variant = self.space.variant(order.candidate)
        tiling = variant.tile(workload.fields, workload.platform)
        if isinstance(blocks := getattr(tiling.plan, "block_dim", None), int):
            return blocks
        work = variant.work(tiling)
        return work.blocks or work.cores


def _strayed(profiled: Profiled, device: str | None) -> str | None:
    """Only a warning, since a container may number its devices otherwise."""
    if not profiled.devices or device in [*map(str, profiled.devices)]:
        return None
    return (
        f"the profiler saw device {profiled.devices[0]} in a run with TUNER_DEVICE={device}; "
        "a program that ignores it would share one device with other runs"
    )
