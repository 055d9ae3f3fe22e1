"""What this machine can run, why not, and whether a real run on an NPU works."""

import os
import shlex
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tuner.ascend import msprof, ttk
from tuner.backends.command.process import Limits, run_command
from tuner.backends.npu import raw
from tuner.backends.registry import capabilities_of
from tuner.errors import TunerError
from tuner.measure.executor import Executor
from tuner.measure.problem import Problem
from tuner.measure.ray.startup import NO_TOKEN, environment, takes_token
from tuner.measure.scratch import scratch_folder
from tuner.records import Failure, socs_of
from tuner.session.diagnosis.findings import Finding, Notes, Status
from tuner.session.diagnosis.real_run import real_run
from tuner.session.load import load_problem
from tuner.session.settings import Settings
from tuner.socs import is_host
from tuner.space.drift.check import DriftCheck
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.space.workspace import any_space_files, space_file

_PROGRAM = "#include <optional>\nint main() { return std::optional<int>().value_or(0); }\n"
_COMPILER_LIMITS = Limits(timeout=60, seconds=60, output_bytes=2**20)


def examine(
    names: Sequence[str], address: str | None, tell: Callable[[str], None], notes: Notes
) -> Iterator[Finding]:
    """With an `address`, the toolchain that counts is the nodes', and a real run shows that."""
    files = [*map(space_file, names)] or any_space_files()
    notes.files += files
    with (
        scratch_folder() as kept,
        environment({raw.VARIABLE: None if address else str(kept)}),
        Executor(address) as executor,
    ):
        yield (ray := _ray(executor, address))
        if address is None:
            yield from (_compiler(), _cann(), _profiler(), _kit())
        elif ray.status != "ok":
            return
        devices = _devices(executor, notes)
        yield from devices

        ready: list[Problem] = []
        for file in files:
            yield from _space(file, address, executor, ready, notes)
        on_npus = [problem for problem in ready if problem.backend.capabilities.npus]
        for problem in on_npus[: None if names else 1]:
            tell(f"building {problem.space.name} once, to run it on an NPU")
            notes.spaces.append(problem.space)
            yield real_run(problem, executor, address, kept, notes)
        if not on_npus and any(finding.status == "ok" for finding in devices):
            yield Finding("real run", "missing", "it needs a space that is ready for npu")


def _ray(executor: Executor, address: str | None) -> Finding:
    try:
        version = executor.actors(1).ray_version()
    except TunerError as error:
        if error.exit_status == 2:
            raise
        return Finding("Ray", "failed", str(error))
    detail = f"{version} runs a worker, on {address or 'loopback'}"
    if address is None and not takes_token(version):
        detail += f"\nwarning: {NO_TOKEN}"
    return Finding("Ray", "ok", detail)


def _compiler() -> Finding:
    compiler = os.environ.get("CXX", "").strip() or "g++"
    with scratch_folder() as folder:
        (folder / "a.cpp").write_text(_PROGRAM)
        command = f"{compiler} -std=c++17 a.cpp && ./a.out && {compiler} --version"
        ran = run_command(command, folder, os.environ, _COMPILER_LIMITS, read=True)
    if ran.failure is None:
        return Finding("compiler", "ok", ran.stdout.decode(errors="replace").partition("\n")[0])
    advice = "install g++, or name a C++17 compiler in CXX"
    if not shutil.which(compiler.split()[0]):
        return Finding("compiler", "missing", f"there is no {shlex.quote(compiler)}; {advice}")
    return Finding("compiler", "failed", f"{ran.failure.cause}; {advice}")


def _cann() -> Finding:
    if not (home := os.environ.get("ASCEND_HOME_PATH")):
        return Finding("CANN", "missing", f"ASCEND_HOME_PATH is not set; {msprof.SET_UP}")
    if not Path(home, "include/acl/acl.h").is_file():
        return Finding("CANN", "failed", f"{home} has no include/acl/acl.h; install the toolkit")
    return Finding("CANN", "ok", home)


def _profiler() -> Finding:
    cause = msprof.missing(os.environ)
    return Finding("msprof", "missing" if cause else "ok", cause or "it is on PATH")


def _kit() -> Finding:
    try:
        return Finding("test kit", "ok", str(ttk.locate(os.environ)))
    except TunerError as error:
        return Finding("test kit", "missing", str(error))


def _devices(executor: Executor, notes: Notes) -> list[Finding]:
    try:
        found = executor.discover()
    except TunerError as error:
        return [Finding("devices", "missing", str(error))]
    notes.nodes |= {device.node.name for device, _ in found if device.node}
    return [
        Finding(f"device {device.name}", "missing", skipped)
        if skipped
        else Finding(f"device {device.name}", "ok", device.soc or "npu-smi does not name its SoC")
        for device, skipped in found
    ]


def _space(
    file: Path, address: str | None, executor: Executor, ready: list[Problem], notes: Notes
) -> Iterator[Finding]:
    try:
        space = load_space(file)
    except TunerError as error:
        yield Finding(file.stem, "failed", str(error))
        return
    notes.spaces.append(space)
    if drift := DriftCheck(space).at_some_values():
        status: Status = "ok" if drift.status == "none" else "warning"
        notes.private.add(check := f"{space.name} port")
        yield Finding(check, status, drift.text)
    for backend in _backends(space):
        kind = capabilities_of(backend)
        joined = address if kind.builds and not kind.host else None
        settings = Settings(backend=backend, workers=1, address=joined)
        check = f"{space.name} --backend {backend}"
        try:
            problem = load_problem(file, settings, executor)
            plans = problem.space.plans(problem.space.current)
            if isinstance(plans, Failure):
                raise TunerError(f"the current constants fail: {plans}")
        except TunerError as error:
            yield Finding(check, "missing", str(error).removeprefix(f"{file}: "))
        else:
            ready.append(problem)
            yield Finding(check, "ok", "ready")


def _backends(space: Space) -> list[str]:
    hosted = any(map(is_host, socs_of(space.workloads)))
    real = "npu" if space.npu else "cpu" if hosted else "command"
    return list(
        dict.fromkeys([space.backend, *([real] if space.command or space.is_for_kit else [])])
    )
