"""Time a program's kernel with a profiler: its command line, and what a run of it gave."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tuner.ascend import console, names, profiles
from tuner.ascend.launch import Launch, distinct
from tuner.errors import InputError
from tuner.records import Failure

Profiler = Literal["msprof-op", "msprof"]

# It records every launch in one pass, where `msprof op` replays each for some five seconds.
DEFAULT_PROFILER: Profiler = "msprof"

SET_UP = "source CANN's set_env.sh, usually in /usr/local/Ascend/cann"

_REPLAYED_LAUNCHES = 3  # the first is cold in spite of the warm-up
_MAX_COLD_LAUNCHES = 5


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
    if failure := console.failure_in(log_text):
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
    seen = [*(launch.name for launch in launches), *console.skipped(log_text)]
    if launches or (seen and not console.started(log_text)):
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
