"""Run a command under a profiler."""

import re
import shlex
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from tuner.ascend import msprof
from tuner.ascend.calls import Printed
from tuner.ascend.msprof import Profiled, Profiler
from tuner.backends.command.pipelines import Pipelines
from tuner.backends.command.process import (
    Limits,
    Ran,
    exit_failure,
    pipeline_failure,
    run_command,
)
from tuner.backends.npu import raw
from tuner.records import Failure

# The profiler splits its arguments on spaces, hides the program's exit status, and mixes its own
# lines with the program's. So it gets this script, which keeps the status and the lines apart.
_SCRIPT = """#!/bin/sh
cd {tree} || exit
{{ /bin/sh -c {command}; echo $? >{folder}/status; }} | head -c {most} | tee {folder}/stdout
exit "$(cat {folder}/status)"
"""


@dataclass(frozen=True)
class Profiling:
    """How a space's runs are profiled."""

    profiler: Profiler
    kernel: str
    counts_calls: bool  # whether a line `calls=` does, or gives a metric of that name

    def run(
        self, command: str, tree: Path, environment: Mapping[str, str], limits: Limits
    ) -> tuple[Ran, Profiled] | Failure:
        """`msprof op` takes seconds a launch, so plain msprof first finds those that it needs."""
        end = time.monotonic() + limits.seconds
        first = replace(self, profiler="msprof")._once(command, tree, environment, limits)
        unprofiled = isinstance(first, Failure) and first.kind in ("bad_time", "wrong")
        if self.profiler == "msprof" or (isinstance(first, Failure) and not unprofiled):
            return first
        seen = None if isinstance(first, Failure) or not first[1].replay else first[1]
        rest = limits._replace(seconds=end - time.monotonic())
        return self._once(command, tree, environment, rest, seen)

    def _once(
        self,
        command: str,
        tree: Path,
        environment: Mapping[str, str],
        limits: Limits,
        seen: Profiled | None = None,
    ) -> tuple[Ran, Profiled] | Failure:
        """What the program printed is kept apart from the profiler's lines."""
        with _private_folder(tree.parent) as name:
            folder = Path(name).resolve()  # older profilers refuse a link
            tables, pipelines = folder / "tables", Pipelines(command, folder / "stages")
            tables.mkdir(mode=0o700)
            script = _write_script(folder, tree, pipelines.script, limits)
            count = seen.replay.launch_count if seen and seen.replay else None
            called = msprof.arguments(self.profiler, self.kernel, tables, script, count)
            ran = run_command(shlex.join(called), tree, environment, limits)
            raw.keep(environment, tables)

            printed = ran.output.partition("\n")[2]
            output = f"# run.sh runs: {command}\n{ran.output}"
            stopped = ran.failure if ran.failure and ran.failure.kind != "crash" else None
            failure = stopped or _program_failure(folder, printed, limits)
            if failure := failure or pipeline_failure(pipelines, printed):
                return replace(failure, output=output)

            ended = (folder / "status").exists()
            stdout = (folder / "stdout").read_bytes() if ended else b""
            said = _said(stdout) if self.counts_calls else _said(stdout)._replace(calls=None)
            profiled = msprof.read_run(self.profiler, self.kernel, printed, tables, said, seen)
        if isinstance(profiled, Failure):
            return replace(profiled, output=output)
        if ran.failure:
            return replace(ran.failure, output=output)
        if not ended:
            return Failure("crash", "the profiler did not let the program end", output=output)
        return Ran(stdout, b"", output, None), profiled


def _write_script(folder: Path, tree: Path, command: str, limits: Limits) -> Path:
    words = {"tree": str(tree), "command": command, "folder": str(folder)}
    quoted = {key: shlex.quote(text) for key, text in words.items()}
    text, script = _SCRIPT.format(**quoted, most=limits.output_bytes + 1), folder / "run.sh"
    script.write_text(text, encoding="utf-8", errors="surrogateescape")
    script.chmod(0o700)
    return script


def _said(stdout: bytes) -> Printed:
    """Where several programs ran, their calls add up."""
    text = stdout.decode("utf-8-sig", "replace")
    counts = re.findall(r"(?m)^[ \t]*calls=[ \t]*(\d{1,9})\s*?$", text)
    times = re.findall(r"(?m)^[ \t]*time_us=[ \t]*(\d*\.?\d+(?:[eE][-+]?\d\d?)?)\s*?$", text)
    return Printed(sum(map(int, counts)) or None, [t for t in map(float, times) if 0 < t < inf])


def _program_failure(folder: Path, printed: str, limits: Limits) -> Failure | None:
    if not (folder / "status").exists():
        return None
    if (folder / "stdout").stat().st_size > limits.output_bytes:
        return Failure("flood", f"it printed over {limits.output_bytes >> 20} MiB")
    status = int((folder / "status").read_bytes() or 1)
    own = re.sub(r"(?m)^.*\[(INFO|WARN)\].*$", "", printed)
    return exit_failure(status, own) if status else None


def _private_folder(parent: Path) -> tempfile.TemporaryDirectory[str]:
    unusable = re.search(msprof.UNUSABLE_IN_PATH, str(parent.resolve()))
    return tempfile.TemporaryDirectory(
        prefix="tuner-", dir="/tmp" if unusable else parent, ignore_cleanup_errors=True
    )
