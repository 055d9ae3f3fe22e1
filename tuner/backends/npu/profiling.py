"""Run a command under a profiler."""

import re
import shlex
import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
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


def run_profiled(
    timer: Profiler,
    kernel: str,
    command: str,
    tree: Path,
    environment: Mapping[str, str],
    limits: Limits,
) -> tuple[Ran, Profiled] | Failure:
    """Profile one run.

    `msprof op` takes seconds for each launch, so plain msprof first finds those that are needed.
    """
    end = time.monotonic() + limits.seconds
    first = _run("msprof", kernel, command, tree, environment, limits, None)
    unprofiled = isinstance(first, Failure) and first.kind in ("bad_time", "wrong")
    if timer == "msprof" or (isinstance(first, Failure) and not unprofiled):
        return first
    seen = None if isinstance(first, Failure) or not first[1].replay else first[1]
    rest = limits._replace(seconds=end - time.monotonic())
    return _run(timer, kernel, command, tree, environment, rest, seen)


def _run(
    timer: Profiler,
    kernel: str,
    command: str,
    tree: Path,
    environment: Mapping[str, str],
    limits: Limits,
    seen: Profiled | None,
) -> tuple[Ran, Profiled] | Failure:
    """What the program printed is kept apart from the profiler's lines."""
    with _private_folder(tree.parent) as name:
        folder = Path(name).resolve()  # older profilers refuse a link
        script, tables = folder / "run.sh", folder / "tables"
        tables.mkdir(mode=0o700)
        pipelines = Pipelines(command, folder / "stages")
        words = {"tree": str(tree), "command": pipelines.script, "folder": str(folder)}
        quoted = {key: shlex.quote(text) for key, text in words.items()}
        text = _SCRIPT.format(**quoted, most=limits.output_bytes + 1)
        script.write_text(text, encoding="utf-8", errors="surrogateescape")
        script.chmod(0o700)

        count = seen.replay.launch_count if seen and seen.replay else None
        called = shlex.join(msprof.arguments(timer, kernel, tables, script, count))
        ran = run_command(called, tree, environment, limits)
        raw.keep(environment, tables)
        printed = ran.output.partition("\n")[2]
        output = f"# run.sh runs: {command}\n{ran.output}"
        stopped = ran.failure if ran.failure and ran.failure.kind != "crash" else None
        failure = stopped or _program_failure(folder, printed, limits)
        failure = failure or pipeline_failure(pipelines, printed)
        ended = (folder / "status").exists()
        stdout = (folder / "stdout").read_bytes() if ended and not failure else b""
        profiled = failure or msprof.read_run(timer, kernel, printed, tables, _said(stdout), seen)
        if ran.failure and isinstance(profiled, Profiled):
            profiled = ran.failure
        if isinstance(profiled, Failure):
            return replace(profiled, output=output)
        if not ended:
            return Failure("crash", "the profiler did not let the program end", output=output)
        return Ran(stdout, b"", output, None), profiled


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
