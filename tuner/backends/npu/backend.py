"""A space's commands on NPUs. A time counts only if it is of the candidate's own kernel."""

import hashlib
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tuner.ascend import msprof
from tuner.ascend.devices import VISIBLE
from tuner.ascend.msprof import Profiled, Profiler
from tuner.backends.command.backend import CommandBackend
from tuner.backends.command.commands import RUN_BYTES, Built
from tuner.backends.command.process import (
    Limits,
)
from tuner.backends.command.results.reader import Reader
from tuner.backends.npu.profiling import run_profiled
from tuner.backends.npu.proof import DevicePlan, proven
from tuner.backends.protocol import BackendOptions, BuildRequest, Capabilities, Host
from tuner.errors import InputError, TunerError
from tuner.plan.planner import as_failure, require
from tuner.records import Failure, Timing
from tuner.source.outline import digest
from tuner.space.reading import Reading
from tuner.space.schema import NpuTable
from tuner.space.space import Space

_MAX_THROTTLED_RUNS = 4
_PRINTED_BLOCKS = re.compile(r"\bblock_?dim[=: ]+(\d{1,9})\b", re.IGNORECASE)


class NpuBackend(CommandBackend):
    """Runs the command under the profiler, and checks that the right kernel ran."""

    name = "npu"
    capabilities = Capabilities(builds=True, npus=True)

    def __init__(self, space: Space, options: BackendOptions) -> None:
        super().__init__(space, options)
        assert options.devices
        self.spare_builds = self._command.builds  # the host is not what is timed
        table = space.npu or NpuTable()
        timer = table.timer or msprof.DEFAULT_PROFILER
        self._timer: Profiler | None = None if timer == "program" else timer
        self.l2 = table.l2_state
        if table.l2 not in (None, self.l2):
            timed_by = table.launcher or timer
            raise InputError(f"{space.file}: npu.l2: it is always {self.l2} under {timed_by}")
        self._times_host_code = self._timer is None
        self._check_blocks = table.check_blocks
        self._kernel = table.kernel or (space.op and space.op.kernel_name) or ""
        if self._timer:
            if self._command.output or self._command.pattern:
                cause = (
                    f'`output` and `pattern` need timer = "program", as {timer} gives the times'
                )
                raise InputError(f"{space.file}: npu.timer: {cause}")
            self._reader = Reader(space, timed=False)
            with Reading(space.file).at("npu.kernel"):
                if not self._kernel:
                    raise InputError(f'missing; {timer} needs it, and timer = "program" does not')
                msprof.arguments(self._timer, self._kernel, Path("/"), Path("/"))

    def facts(self) -> dict[str, str]:
        table = {"timer": self._timer or "program", "kernel": self._kernel}
        if self._timer:
            table["sample"] = "a call"  # earlier releases took a launch for one
        table["check_blocks"] = str(self._check_blocks).lower()
        if self.l2 == "cold" and self._timer != "msprof-op":  # else the timer tells it
            table["l2"] = self.l2
        return super().facts() | {f"npu.{key}": text for key, text in table.items()}

    def set_up(self, host: Host) -> None:
        self._check_tools(host.environment)
        # It would renumber the devices, and the profiler does not support it.
        environment = {k: text for k, text in host.environment.items() if k != VISIBLE}
        super().set_up(host._replace(environment=environment))

    def measure(
        self, build: Built, request: BuildRequest, workload: int, device: str | None
    ) -> Timing | Failure:
        if self._timer is None:
            return super().measure(build, request, workload, device)
        command, environment = self._commands.run_of(build, request, workload, device)
        end = time.monotonic() + request.seconds
        timeout = min(self._command.timeout, request.timeout)
        for _ in range(_MAX_THROTTLED_RUNS):
            limits = Limits(timeout, end - time.monotonic(), RUN_BYTES)
            ran = run_profiled(self._timer, self._kernel, command, build.tree, environment, limits)
            if isinstance(ran, Failure):
                return self._commands.in_users_terms(ran, build) or ran
            printed, profiled = ran
            lines = self._reader.timing(printed, workload, request.candidate)
            if isinstance(lines, Failure):
                return lines
            timing = replace(lines, samples_us=profiled.samples_us, calls=profiled.calls)
            if failure := self._wrong_kernel(request, workload, timing, profiled):
                return replace(failure, output=timing.output)
            if not profiled.throttled:
                warning = _wrong_device(profiled, device) or profiled.warning or timing.warning
                return replace(timing, code=build.code, warning=warning)
        cause = f"{profiled.throttled}, in the last of {_MAX_THROTTLED_RUNS} throttled runs"
        return Failure("bad_time", cause, output=timing.output)

    def _check_tools(self, environment: Mapping[str, str]) -> None:
        if self._timer and (cause := msprof.missing(environment)):
            raise TunerError(cause)

    def _inspected(self, build: Built, request: BuildRequest) -> Built:
        """A profiler times only the kernel, which host code is no part of."""
        if self._timer is None:
            return super()._inspected(build, request)
        includers = self._patches.readers.includers
        of_kernels = {
            str(file): hashlib.sha256(data).hexdigest()
            for file, data in self._patches.contents(request).items()
            if not all("op_host" in reader.parts for reader in (file, *includers.get(file, ())))
        }
        values = self.space.named(request.candidate)
        of_flags = {f"{{{key}}}": values[key] for key in sorted(self._steering.flags)}
        return replace(build, code=digest(of_kernels | of_flags))

    def _proven(
        self, request: BuildRequest, workload: int, timing: Timing, seen: DevicePlan
    ) -> Timing | Failure:
        """The timing with its `plan`, if what ran is the candidate's."""
        return proven(self.space, request, workload, timing, seen)

    def _wrong_kernel(
        self, request: BuildRequest, workload: int, timing: Timing, profiled: Profiled
    ) -> Failure | None:
        """A failure if something other than the candidate's build ran."""
        if profiled.on_ai_cpu:
            return Failure("wrong", f"{self._kernel} ran on the AI CPU, so not from this build")
        if not (self._check_blocks and profiled.blocks):
            return None
        try:
            planned = self._planned_blocks(request, workload, timing)
        except InputError as error:
            return as_failure(error)
        if planned is None or planned in (*profiled.blocks, *profiled.mix_blocks):
            return None
        return Failure(
            "wrong",
            f"{self._kernel} ran on {profiled.blocks[0]} blocks, and its plan has {planned}: the "
            "built-in operator ran, or the plan is not the C++'s (see `check_blocks`)",
        )

    def _planned_blocks(self, request: BuildRequest, workload: int, timing: Timing) -> int | None:
        if printed := _PRINTED_BLOCKS.search(timing.plan or ""):
            return int(printed[1])
        if self.space.op is None:
            return None
        space = (
            replace(self.space, workloads=request.workloads) if request.workloads else self.space
        )
        tiling = require(space.tilings(request.candidate, [workload])[0])
        if isinstance(blocks := tiling.fields.get("block_dim"), int):
            return blocks
        work = require(space.tilings(request.candidate, [workload], work=True)[0]).work
        assert work is not None
        return work.blocks or work.cores


def _wrong_device(profiled: Profiled, device: str | None) -> str | None:
    """A warning if the run used another device. A container may renumber devices."""
    if not profiled.devices or device in [*map(str, profiled.devices)]:
        return None
    return (
        f"the profiler saw device {profiled.devices[0]} in a run with TUNER_DEVICE={device}; "
        "a program that ignores it would share one device with other runs"
    )
