"""Time a kernel with msprof: the command line, what it printed, and the times of a run.

Neither its exit status nor `All task success` proves that a run gave a time.
"""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tuner.ascend import names, profiles
from tuner.ascend.launch import Launch, distinct
from tuner.errors import InputError
from tuner.io.tables import Table
from tuner.records import Failure

Profiler = Literal["msprof-op", "msprof"]

# Plain msprof records every launch in one pass, where `msprof op` replays each for about 5 s.
DEFAULT_PROFILER: Profiler = "msprof"

SET_UP = "source CANN's set_env.sh, usually in /usr/local/Ascend/cann"

_REPLAYED_LAUNCHES = 3  # the first is cold in spite of the warm-up
_MAX_COLD_LAUNCHES = 5

_CHILD = (
    r"Child process (exited with return value|exited with status|killed by signal):? (-?\d{1,20})"
)
_UNMATCHED = r"No profiling data matched --kernel-name=\S*"
# An [ERROR] line alone is no failure: an optional metric can log one beside a good time.
_NO_TIME = (
    r"Get profiling data failed|Profiling data parse failed|Analyzing kernel data failed"
    r"|Profiling results are empty|Profiling kernels result is: \d+ success, [1-9]\d* failed"
)
_REPORT = r"Operator Basic Information:\s*\n((?:[ \t]*[A-Z][\w ()]*:.*\n?)+)"


@dataclass(frozen=True)
class Profiled:
    """One run's warm times. The other tuples hold the distinct values seen, and may be empty."""

    samples_us: tuple[float, ...]
    blocks: tuple[int, ...]
    mix_blocks: tuple[int, ...]
    devices: tuple[int, ...]
    on_ai_cpu: bool  # as a built-in operator may, with no block count to give it away
    throttled: str | None


def missing(environment: Mapping[str, str]) -> str | None:
    """Why the profiler cannot run, if it cannot."""
    if shutil.which("msprof", path=environment.get("PATH", os.defpath)):
        return None
    return f"msprof is not on PATH; {SET_UP}"


def arguments(profiler: Profiler, kernel: str, output_folder: Path, program: Path) -> list[str]:
    """The command line that profiles `program`.

    Run the command with ASCEND_RT_VISIBLE_DEVICES unset, on an empty folder of mode 0700.
    """
    for path in (output_folder, program):
        if re.search(r"\s", str(path)):
            raise InputError(
                f"{path}: msprof splits its arguments on spaces, so it takes no such path"
            )
    output, run = f"--output={output_folder.absolute()}", str(program.absolute())
    if profiler == "msprof":
        return ["msprof", output, "--task-time=l1", run]  # l0 would drop the block counts
    if not re.fullmatch(r"[\w*]+(\|[\w*]+)*", kernel, re.ASCII) or len(kernel) >= 1023:
        raise InputError(
            f"kernel {kernel!r:.60}: `msprof op` takes letters, digits, _ and *, with | between "
            "names, and under 1023 characters in all"
        )
    # No --kill: the program must live to check its result.
    recorded = [f"--kernel-name={kernel}", f"--launch-count={_REPLAYED_LAUNCHES}"]
    return ["msprof", "op", output, *recorded, "--aic-metrics=BasicInfo", run]


def read_run(
    profiler: Profiler, kernel: str, log_text: str, output_folder: Path
) -> Profiled | Failure:
    """Read a profiled run's times. `log_text` is its standard output and error together."""
    if failure := failure_in(log_text):
        return failure
    try:
        launches = profiles.read_folder(output_folder)
        own = names.pick(kernel, launches)
    except InputError as error:
        return Failure("bad_time", f"the profiler's table cannot be read: {error}")
    except names.Ambiguous as error:
        return Failure("wrong", str(error))

    # A launch that the profiler lost has no name either.
    for launch in own or [launch for launch in launches if not launch.name]:
        if not launch.timed:
            return Failure("bad_time", f"the profiler gave {kernel} {launch.duration_us:g} us")
    if not own:
        return _absent(profiler, kernel, log_text, launches)
    warm = _warm(own)
    return Profiled(
        samples_us=tuple(launch.duration_us for launch in warm),
        blocks=distinct(launch.blocks for launch in own),
        mix_blocks=distinct(launch.mix_blocks for launch in own),
        devices=distinct(launch.device for launch in own),
        on_ai_cpu=any(launch.core == "AI_CPU" or "AiCpu_" in launch.name for launch in own),
        throttled=next((launch.throttled for launch in warm if launch.throttled), None),
    )


def _absent(profiler: Profiler, kernel: str, log_text: str, launches: Sequence[Launch]) -> Failure:
    seen = [*(launch.name for launch in launches), *skipped(log_text)]
    if launches or (seen and not started(log_text)):
        longer = any(name.startswith(kernel) for name in seen)
        hint = f"; {kernel}* would take a longer name" if longer else ""
        return Failure("wrong", f"no kernel is named {kernel}; seen: {names.listed(seen)}{hint}")
    table = "op_summary" if profiler == "msprof" else "OpBasicInfo"
    lines = [line.strip() for line in log_text.splitlines() if line.strip()]
    cause = next((line for line in lines if "[ERROR]" in line), lines[-1] if lines else None)
    said = f"it said: {cause:.200}" if cause else "it said nothing"
    return Failure("bad_time", f"the profiler wrote no {table} table; {said}")


def _warm(launches: Sequence[Launch]) -> Sequence[Launch]:
    """Drop the cold launches: the first fifth, and at least one if there are several."""
    cold = min(max(len(launches) // 5, 1), _MAX_COLD_LAUNCHES)
    return launches[cold:] or launches


def is_console(text: str) -> bool:
    marks = f"Op profiling|Operator Basic Information|{_CHILD}|{_NO_TIME}"
    return re.search(r"\[(INFO|WARN|ERROR)\]", text) is not None and bool(re.search(marks, text))


def failure_in(text: str) -> Failure | None:
    """The failure that the profiler printed, if any. A failed run may still write tables."""
    for how, number in re.findall(_CHILD, text):
        if int(number):
            return Failure("crash", f"the program {_ending(how, int(number))}{_first_error(text)}")
    passed_over = skipped(text) and not started(text)
    if re.search(_UNMATCHED, text) or (passed_over and re.search(_NO_TIME, text)):
        return Failure(
            "wrong", f"no kernel had the name asked for; seen: {names.listed(skipped(text))}"
        )
    if "Running task failed" in text:
        return Failure("crash", f"the profiler could not run the program{_first_error(text)}")
    if said := re.search(_NO_TIME, text):
        first = _first_error(text[: said.start()])
        return Failure("bad_time", f"the profiler says: {said[0]}{first}")
    return None


def started(text: str) -> bool:
    """Whether `msprof op` began to record any kernel."""
    return "Start profiling on device" in text


def skipped(text: str) -> list[str]:
    """The kernels that `msprof op` saw and did not record."""
    return re.findall(r"Kernel (\S+) skipped", text)


def reported(file: Path, text: str) -> list[Launch]:
    """The launches whose figures `msprof op` printed."""
    launches, line, counted = [], 1, 0
    for report in re.finditer(_REPORT, text):
        lines = (line.partition(":") for line in report[1].splitlines())
        cells = {name.strip(): [cell.strip()] for name, _, cell in lines}
        if "Task Duration(us)" in cells:
            line += text.count("\n", counted, counted := report.start(1))
            launches += profiles.launches_of(Table(file, [*cells], [*cells.values()], [line]))
    return launches


def _ending(how: str, number: int) -> str:
    if how.endswith("status") and 0 < number < 2**16:  # older builds print a raw wait status
        if os.WIFSIGNALED(number):
            return f"was killed by signal {os.WTERMSIG(number)}"
        number = os.WEXITSTATUS(number)
    return f"was {how} {number}" if how.endswith("signal") else f"exited with status {number}"


def _first_error(text: str) -> str:
    errors = re.findall(r"\[ERROR\][ \t]*(?:<\w+>[ \t]*)?(\S.*)", text)
    first = next((error for error in errors if not re.search(_CHILD, error)), None)
    return f"; first error: {first.strip():.200}" if first else ""
