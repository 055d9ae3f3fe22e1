"""A space's commands on NPUs. A time counts only if it is of the candidate's own kernel."""

import hashlib
import time
from collections.abc import Mapping, Sequence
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
from tuner.backends.npu.profiling import Profiling
from tuner.backends.npu.proof import DevicePlan, Proof
from tuner.backends.protocol import BackendOptions, BuildRequest, Capabilities, Host
from tuner.errors import InputError, TunerError
from tuner.records import Failure, Timing, Workload
from tuner.source.outline import digest
from tuner.space.reading import Reading
from tuner.space.schema import NpuTable
from tuner.space.space import Space

_MAX_THROTTLED_RUNS = 4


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
        self.times_host_code = self._timer is None
        self._check_blocks, self._check_plan = table.check_blocks, table.check_plan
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
            counts_calls = all(metric.name != "calls" for metric in space.metrics)
            self._profiling = Profiling(self._timer, self._kernel, counts_calls)

    def facts(self) -> dict[str, str]:
        table = {"timer": self._timer or "program", "kernel": self._kernel}
        if self._timer:
            table["sample"] = "a call"  # earlier releases took a launch for one
        table["check_blocks"] = str(self._check_blocks).lower()
        if self.l2 == "cold" and self._timer != "msprof-op":  # else the timer tells it
            table["l2"] = self.l2
        table |= {} if self._check_plan else {"check_plan": "false"}  # as older runs lack it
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
            own = super().measure(build, request, workload, device)
            return own if isinstance(own, Failure) else self._all_proven(request, workload, own)
        command, environment = self._commands.run_of(build, request, workload, device)
        end = time.monotonic() + request.seconds
        timeout = min(self._command.timeout, request.timeout)
        for _ in range(_MAX_THROTTLED_RUNS):
            limits = Limits(timeout, end - time.monotonic(), RUN_BYTES)
            ran = self._profiling.run(command, build.tree, environment, limits)
            if isinstance(ran, Failure):
                return self._commands.in_users_terms(ran, build) or ran
            printed, profiled = ran
            lines = self._reader.timing(printed, workload, request.candidate)
            if isinstance(lines, Failure):
                return lines
            timing = replace(lines, samples_us=profiled.samples_us, calls=profiled.calls)
            if profiled.on_ai_cpu:
                cause = f"{self._kernel} ran on the AI CPU, so not from this build"
                return Failure("wrong", cause, output=timing.output, transient=True)
            if not profiled.throttled:
                warning = _wrong_device(profiled, device) or profiled.warning or timing.warning
                timing = replace(timing, code=build.code, warning=warning)
                blocks = profiled.blocks and (*profiled.blocks, *profiled.mix_blocks)
                return self._proven(request, workload, timing, profiled_blocks=blocks)
        cause = f"{profiled.throttled}, in the last of {_MAX_THROTTLED_RUNS} throttled runs"
        return Failure("bad_time", cause, output=timing.output)

    def _check_tools(self, environment: Mapping[str, str]) -> None:
        if self._timer and (cause := msprof.missing(environment)):
            raise TunerError(cause)

    def _inspected(self, build: Built, request: BuildRequest) -> Built:
        """A profiler times only the kernel, which host code is no part of."""
        if self._timer is None:
            return super()._inspected(build, request)
        of_kernels = {
            str(file): hashlib.sha256(data).hexdigest()
            for file, data in self._builder.patches.contents(request).items()
            if not self._is_of_host(file)
        }
        values = self.space.named(request.candidate)
        of_flags = {f"{{{key}}}": values[key] for key in sorted(self._steering.flags)}
        return replace(build, code=digest(of_kernels | of_flags))

    def _proven(
        self,
        request: BuildRequest,
        workload: int,
        timing: Timing,
        seen: DevicePlan | None = None,
        profiled_blocks: Sequence[int] = (),
    ) -> Timing | Failure:
        """The timing with its `plan`, if what ran is the candidate's. `seen` may be printed."""
        own = (request.workloads or self.space.workloads)[workload]
        values = self.space.named(request.candidate)
        of_kernel = {key: values[key] for key in values if self._kernel_may_read(key, own)}
        seen = DevicePlan.printed(timing.plan or "") if seen is None else seen
        index = None if request.workloads else workload
        proof = Proof(self.space, request.candidate, own, of_kernel, index)
        return proof.of(timing, seen, profiled_blocks)

    def _all_proven(
        self, request: BuildRequest, workload: int, timing: Timing
    ) -> Timing | Failure:
        every = {}
        for index, own in sorted({**timing.others, workload: timing}.items()):
            if isinstance(proven := self._proven(request, index, own), Failure):
                return replace(proven, output=timing.output)
            every[index] = proven
        return replace(every.pop(workload), others=every)

    def _kernel_may_read(self, key: str, workload: Workload) -> bool:
        """If so, it may do other work under an equal plan."""
        op, constant = self.space.op, self.space.constants[self.space.keys.index(key)]
        own = {site: constant.current for site, of in self.space.op_sites.items() if of == key}
        if op and own and op.is_compiled:
            return op.kernel_reads(own, workload)
        if key in self._steering.flags or not self._sites[key]:
            return True
        return constant.rebuild and not all(self._is_of_host(s.file) for s in self._sites[key])

    def _is_of_host(self, file: Path) -> bool:
        readers = file, *self._builder.patches.readers.includers.get(file, ())
        return all("op_host" in reader.parts for reader in readers)


def _wrong_device(profiled: Profiled, device: str | None) -> str | None:
    """A warning if the run used another device. A container may renumber devices."""
    if not profiled.devices or device in [*map(str, profiled.devices)]:
        return None
    return (
        f"the profiler saw device {profiled.devices[0]} in a run with TUNER_DEVICE={device}; "
        "a program that ignores it would share one device with other runs"
    )
