"""The npu back end with the test kit as its launcher: one call times all workloads of a SoC."""

import os
import secrets
import shlex
import shutil
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tuner.ascend import ttk
from tuner.backends.command.commands import RUN_BYTES, Built
from tuner.backends.command.process import Limits, run_command
from tuner.backends.npu.backend import NpuBackend
from tuner.backends.npu.proof import DevicePlan
from tuner.backends.npu.ttk import package
from tuner.backends.npu.ttk.cases import Case, copy_plugins, row_of, write_cases
from tuner.backends.npu.ttk.outputs import CurrentOutputs
from tuner.backends.protocol import BackendOptions, BuildRequest, Host
from tuner.errors import InputError, TunerError
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.plan.planner import as_failure
from tuner.records import Failure, Timing, Workload
from tuner.source.outline import digest
from tuner.space.kit import BUILD
from tuner.space.space import Space

_LEAVE_OUT = '; `_backends = ["model"]` leaves a workload out'
_NO_GOLDEN = "; with `golden = false`, outputs are compared with current's instead"
_NO_BYTES = (
    "the test kit's `bin_tiling_data` is missing or in a form that is not known, so only block "
    "counts and tiling keys are compared with the host's plans"
)


class TtkBackend(NpuBackend):
    _commands_type = package.PackageCommands

    def __init__(self, space: Space, options: BackendOptions) -> None:
        assert space.command is not None and space.npu is not None
        if not space.command.build:
            raise InputError(
                f"{space.file}: command.build: missing; give it, or set {BUILD} to one command "
                "that builds any operator of the library and installs it into $TUNER_PREFIX"
            )
        super().__init__(space, options)
        self.times_all = True
        self._golden = space.npu.golden
        self._ops = [*dict.fromkeys(map(self._op_of, space.workloads))]
        self._cases: dict[Hashable, Case] = {}
        self._referenced: set[Hashable] = set()  # the cases that need no dump
        self._timed_socs: set[str | None] = set()  # those on which current has run
        self._refused: set[str] = set()  # the flags that this version of the kit lacks
        if not self._remote:  # before the tree is copied
            ttk.locate(os.environ)

    def new_run(self, workload: Workload) -> Hashable | None:
        return None if (key := _key(workload)) in map(_key, self.space.workloads) else key

    def facts(self) -> dict[str, str]:
        return super().facts() | {"npu.timer": "ttk", "npu.golden": str(self._golden).lower()}

    def pack(self, folder: Path) -> None:
        super().pack(folder)
        for number, op in enumerate(self._ops):
            copy_plugins(op.folder, folder / "plugins" / str(number))

    def set_up(self, host: Host) -> None:
        here = [each for each in self.space.workloads if host.soc in (None, each.soc)]
        self._built_ops = [*dict.fromkeys(map(self._op_of, here))]
        self._platform = self._built_ops[0].platform.record(here[0].soc, here[0].platform)
        names = ",".join(op.folder.resolve().name for op in self._built_ops)
        ours = {"TUNER_OPS": names, "TUNER_CHIP": self._platform.chip}
        super().set_up(host._replace(environment={**host.environment, **ours}))
        self._outputs = CurrentOutputs(host.folder / "outputs", self._command.tolerance)

    def build(self, request: BuildRequest) -> Built | Failure:
        before = package.shared_state(self._host.environment)
        built = super().build(request)
        if package.shared_state(self._host.environment) != before:
            raise TunerError(
                "$ASCEND_OPP_PATH/vendors changed during a build, and others use it; check what "
                "is there now, and have your command install into $TUNER_PREFIX alone"
            )
        if isinstance(built, Failure):
            return built
        types = [op.kernel_key for op in self._built_ops]
        if cause := package.lacking(built.prefix, types, self._platform.soc):
            self.discard(built)
            return Failure("build", cause)
        return built

    def measure(
        self, build: Built, request: BuildRequest, workload: int, device: str | None
    ) -> Timing | Failure:
        indices = self._in_call_of(request.workloads or self.space.workloads, workload)
        token = secrets.token_hex(6)
        names = {f"tuner_{token}_{index}": index for index in indices}
        try:
            with TemporaryDirectory(prefix="ttk-", dir=self._host.folder) as name:
                timings = self._timings(build, request, names, Path(name), device or "0")
        except InputError as error:
            return as_failure(error)
        finally:
            for case in names:
                shutil.rmtree(ttk.profiles_of(self._root, case), ignore_errors=True)
        if isinstance(timings, Failure):
            return self._commands.in_users_terms(timings, build) or timings
        warnings = [build.warning, *(timing.warning for timing in timings.values())]
        warning = "; ".join(dict.fromkeys(filter(None, warnings))) or None
        return replace(timings.pop(workload), warning=warning, code=build.code, others=timings)

    def _check_tools(self, environment: Mapping[str, str]) -> None:
        self._root = ttk.locate(environment)

    def _in_call_of(self, workloads: Sequence[Workload], index: int) -> list[int]:
        return [n for n, each in enumerate(workloads) if each.soc == workloads[index].soc]

    def _timings(
        self, build: Built, request: BuildRequest, names: Mapping[str, int], at: Path, device: str
    ) -> dict[int, Timing] | Failure:
        every = request.workloads or self.space.workloads
        workloads = {name: every[index] for name, index in names.items()}
        if isinstance(ran := self._call(build, request, workloads, at, device), Failure):
            return ran
        table, output = ran
        has_plugin = any(self._host.folder.glob("plugins/*"))
        results, timings = ttk.read_results(table, [*names], self._golden, has_plugin), {}
        is_current = request.candidate == self.space.current
        [soc] = {workload.soc for workload in workloads.values()}
        is_first = is_current and not (soc in self._timed_socs or request.workloads)
        for (name, index), result in zip(names.items(), results, strict=True):
            outcome = self._timing(request, index, result, at / name)
            if isinstance(outcome, Failure):
                cause = f"{every[index].label}: {outcome.cause}"
                unrun = _cannot_run(names.values(), results) if is_first else {}
                return replace(outcome, cause=cause, output=output, cannot_run=unrun)
            timings[index] = replace(outcome, output=output)
        self._timed_socs |= {soc} if is_current else set()
        return timings

    def _call(
        self,
        build: Built,
        request: BuildRequest,
        workloads: Mapping[str, Workload],
        folder: Path,
        device: str,
    ) -> tuple[str, str] | Failure:
        """Its table of results, and all that a log should have."""
        listed, rows = package.operators_in(build.prefix, self._platform.soc) or {}, []
        for name, workload in workloads.items():
            case = self._case_of(workload)
            op_name = listed.get(case.definition.type) or case.default_name
            rows.append(row_of(case, name, op_name, self._outputs.inputs_of(case)))
        write_cases(folder / ttk.CASES, rows)

        environment = self._commands.run_of(build, request, 0, device).variables
        environment["NPU_DUMP_PATH"] = str(folder)
        plugins = sorted(self._host.folder.glob("plugins/*"))
        dump = not self._referenced.issuperset(map(_key, workloads.values()))
        limits = Limits(min(self._command.timeout, request.timeout), request.seconds, RUN_BYTES)
        while True:
            words = ttk.arguments(environment, device, plugins, self._golden, dump, self._refused)
            ran = run_command(shlex.join(words), folder, environment, limits)
            if not (ran.failure and (refused := ttk.refused_in(ran.output) - self._refused)):
                break
            self._refused |= refused
        cases, table = (_text_of(folder / name) for name in (ttk.CASES, ttk.RESULTS))
        # An error quotes the log's end, so the kit's own words come last.
        output = ran.output and f"# {ttk.CASES}\n{cases}# {ttk.RESULTS}\n{table}\n{ran.output}"
        return replace(ran.failure, output=output) if ran.failure else (table, output)

    def _timing(
        self, request: BuildRequest, index: int, result: ttk.Result | Failure, dumps: Path
    ) -> Timing | Failure:
        workload = (request.workloads or self.space.workloads)[index]
        is_current = request.candidate == self.space.current
        if isinstance(result, Failure):
            advice = _NO_GOLDEN if ttk.REFERENCE in result.cause else _LEAVE_OUT
            return replace(result, cause=result.cause + advice * is_current)
        seen = DevicePlan(result.block_dim, result.tiling_key, result.tiling_data)
        timing = self._proven(request, index, Timing((result.time_us,)), seen)
        if isinstance(timing, Failure):
            return timing
        if result.tiling_data is None and self._check_plan:
            timing = replace(timing, warning=_NO_BYTES)
        if result.has_reference:
            self._referenced.add(_key(workload))
            return timing
        self._referenced.discard(_key(workload))
        found = self._outputs.compare(self._case_of(workload), dumps, is_current)
        if not isinstance(found, str):
            return found or timing
        unchecked = (
            f"outputs of {self._op_of(workload).kernel_key} went unchecked: "
            f"there is no reference result, and {found}"
        )
        return replace(timing, warning="; ".join(filter(None, [timing.warning, unchecked])))

    def _case_of(self, workload: Workload) -> Case:
        if (key := _key(workload)) not in self._cases:
            op = self._op_of(workload)
            self._cases[key] = Case(op.definition, op.inferred_call(workload))
        return self._cases[key]

    def _op_of(self, workload: Workload) -> CompiledPlanner:
        op = self.space.op and self.space.op.op_of(workload.fields)
        assert isinstance(op, CompiledPlanner)
        return op


def _cannot_run(indices: Iterable[int], results: Sequence[ttk.Result | Failure]) -> dict[int, str]:
    """A wrong result is not among them: it is the operator's fault, and not the kit's."""
    pairs = zip(indices, results, strict=True)
    return {n: own.cause for n, own in pairs if isinstance(own, Failure) and own.kind != "wrong"}


def _key(workload: Workload) -> str:
    return digest([workload.fields, workload.soc])


def _text_of(file: Path) -> str:
    return file.read_bytes().decode("utf-8-sig", errors="replace") if file.is_file() else ""
