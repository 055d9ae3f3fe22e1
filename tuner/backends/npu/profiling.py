"""Run a command under a profiler."""

import re
import shlex
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tuner.ascend import msprof
from tuner.ascend.msprof import Profiled, Profiler
from tuner.backends.command.pipelines import Pipelines
from tuner.backends.command.process import (
    Limits,
    Ran,
    exit_failure,
    pipeline_failure,
    run_command,
)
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
    """Profile one run. What the program printed is kept apart from the profiler's lines."""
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

        called = shlex.join(msprof.arguments(timer, kernel, tables, script))
        ran = run_command(called, tree, environment, limits)
        printed = ran.output.partition("\n")[2]
        output = f"# run.sh runs: {command}\n{ran.output}"
        stopped = ran.failure if ran.failure and ran.failure.kind != "crash" else None
        failure = stopped or _program_failure(folder, printed, limits) or ran.failure
        failure = failure or pipeline_failure(pipelines, printed)
        profiled = failure or msprof.read_run(timer, kernel, printed, tables)
        if isinstance(profiled, Failure):
            return replace(profiled, output=output)
        if not (folder / "status").exists():
            return Failure("crash", "the profiler did not let the program end", output=output)
        return Ran((folder / "stdout").read_bytes(), b"", output, None), profiled


def _program_failure(folder: Path, printed: str, limits: Limits) -> Failure | None:
    if not (folder / "status").exists():
        return None
    if (folder / "stdout").stat().st_size > limits.output_bytes:
        return Failure("flood", f"it printed over {limits.output_bytes >> 20} MiB")
    status = int((folder / "status").read_bytes() or 1)
    own = re.sub(r"(?m)^.*\[(INFO|WARN)\].*$", "", printed)
    return exit_failure(status, own) if status else None


def _private_folder(parent: Path) -> tempfile.TemporaryDirectory[str]:
    spaced = re.search(r"\s", str(parent.resolve()))
    return tempfile.TemporaryDirectory(
        prefix="tuner-", dir="/tmp" if spaced else parent, ignore_cleanup_errors=True
    )
