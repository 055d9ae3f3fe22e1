"""Time a kernel with msprof: the command line, and the times of a run.

Neither its exit status nor `All task success` proves that a run gave a time.
"""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from tuner.ascend import calls, names, profiles
from tuner.ascend.calls import Printed
from tuner.ascend.console import failure_in, skipped, started
from tuner.ascend.launch import Launch, distinct
from tuner.errors import InputError
from tuner.records import Calls, Failure

Profiler = Literal["msprof-op", "msprof"]

# Plain msprof records every launch in one pass, where `msprof op` replays each for about 5 s.
DEFAULT_PROFILER: Profiler = "msprof"

SET_UP = "source CANN's set_env.sh, usually in /usr/local/Ascend/cann"

# `msprof op` splits its arguments on spaces, and plain msprof refuses the others in a path.
UNUSABLE_IN_PATH = r"""[\s\x08\x7f"'\\%<>|&$;`]"""

_REPLAYED_CALLS = 3  # the first is cold in spite of the warm-up
_MAX_REPLAYED = 1000  # it would record 5000 launches, but parses no folder of four digits
_NOTHING_PRINTED = Printed()


class Replay(NamedTuple):
    """What `msprof op` must record to time the first calls of a run that msprof has seen."""

    launch_count: int
    calls: int
    own_launches: int  # of the launches that the name selects, those of the operator


@dataclass(frozen=True)
class Profiled:
    """The times of one run's warm calls. The other tuples hold the distinct values seen."""

    samples_us: tuple[float, ...]
    blocks: tuple[int, ...]
    mix_blocks: tuple[int, ...]
    devices: tuple[int, ...]
    on_ai_cpu: bool  # as a built-in operator may, with no block count to give it away
    throttled: str | None
    warning: str | None = None
    calls: Calls | None = field(default=None, compare=False)
    replay: Replay | None = field(default=None, compare=False)  # None where all must be recorded


def missing(environment: Mapping[str, str]) -> str | None:
    """Why the profiler cannot run, if it cannot."""
    if shutil.which("msprof", path=environment.get("PATH", os.defpath)):
        return None
    return f"msprof is not on PATH; {SET_UP}"


def arguments(
    profiler: Profiler,
    kernel: str,
    output_folder: Path,
    program: Path,
    launch_count: int | None = None,
) -> list[str]:
    """The command line that profiles `program`. With no `launch_count`, it records every kernel.

    Run the command with ASCEND_RT_VISIBLE_DEVICES unset, on an empty folder of mode 0700.
    """
    for path in (output_folder, program):
        if found := re.search(UNUSABLE_IN_PATH, str(path)):
            raise InputError(
                f"{path}: msprof splits its arguments on spaces, and refuses {found[0]!r}"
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
    recorded = [f"--kernel-name={kernel}"] if launch_count else []
    recorded.append(f"--launch-count={launch_count or _MAX_REPLAYED}")
    return ["msprof", "op", output, *recorded, "--aic-metrics=BasicInfo", run]


def read_run(
    profiler: Profiler,
    kernel: str,
    log_text: str,
    output_folder: Path,
    printed: Printed = _NOTHING_PRINTED,
    seen: Profiled | None = None,
) -> Profiled | Failure:
    """Read a profiled run's times. `log_text` is its standard output and error together.

    `seen` is plain msprof's run of the same program, if only its `replay` was recorded.
    """
    if failure := failure_in(log_text):
        return failure
    try:
        rows = profiles.read_folder(output_folder)
        launches = calls.mended(rows)
        own = names.pick(kernel, launches)
    except InputError as error:
        return Failure("bad_time", f"the profiler's table cannot be read: {error}")
    except names.Ambiguous as error:
        return Failure("wrong", str(error))
    broken = next((_at_line(row) for row in rows if row.broken), None)
    if broken and not calls.are_alike(own):
        return Failure("bad_time", f"a call may lack a launch, as {broken}")
    if cause := _why_incomplete(profiler, kernel, own, launches):
        return Failure("bad_time", cause)
    if not own:
        return _absent(profiler, kernel, log_text, launches)

    if seen and seen.replay and seen.calls:
        if len(own) != (due := seen.replay.own_launches):
            cause = f"`msprof op` recorded {len(own)} launches of {kernel}, and msprof saw {due}"
            return Failure("bad_time", cause)
        groups = calls.grouped(own, seen.replay.calls)
        record = replace(seen.calls, times_us=calls.times_of(groups))
    else:
        groups, record = calls.split(own, launches, printed)
    if printed.calls and len(own) < printed.calls and not (seen or broken):
        cause = f"it printed calls={printed.calls}, and launched {kernel} only {len(own)} times"
        return Failure("bad_time", cause)
    clocks = (launch.throttled for call in calls.warm(groups) for launch in call)
    return Profiled(
        samples_us=calls.samples_of(record.times_us, record.stated or record.count > len(groups)),
        blocks=distinct(launch.blocks for launch in own),
        mix_blocks=distinct(launch.mix_blocks for launch in own),
        devices=distinct(launch.device for launch in own),
        on_ai_cpu=any(launch.core == "AI_CPU" or "AiCpu_" in launch.name for launch in own),
        throttled=next(filter(None, clocks), None),
        warning=broken and f"a row is left out: {broken}",
        calls=record,
        replay=_replay(kernel, groups, own, launches),
    )


def _at_line(row: Launch) -> str:
    return f"line {row.place.rpartition(':')[2]} of the profiler's table is broken: {row.broken}"


def _why_incomplete(
    profiler: Profiler, kernel: str, own: Sequence[Launch], launches: Sequence[Launch]
) -> str | None:
    """A launch that is missing would make its call look short."""
    # A launch that the profiler lost has no name either.
    for launch in [*own, *(launch for launch in launches if not launch.name)]:
        if not launch.timed:
            return f"the profiler gave {kernel} {launch.duration_us:g} us"
    if profiler == "msprof-op" and len(launches) >= _MAX_REPLAYED:
        return f"`msprof op` records {_MAX_REPLAYED} launches at most; make fewer calls"
    return None


def _replay(
    kernel: str, groups: Sequence[calls.Call], own: Sequence[Launch], launches: Sequence[Launch]
) -> Replay | None:
    """None unless the first calls are the operator's first launches."""
    # A few may prove to be the launches of one call.
    first = groups if len(groups) < 2 * _REPLAYED_CALLS else groups[:_REPLAYED_CALLS]
    wanted = {id(launch) for call in first for launch in call}
    if wanted != {*map(id, own[: len(wanted)])}:
        return None
    last = own[len(wanted) - 1]
    before = launches[: next(n for n, launch in enumerate(launches) if launch is last)]
    starts = tuple(kernel.split("|"))  # so a kernel with a longer name is recorded too
    longer = sum(id(e) not in wanted and names.operator_of(e).startswith(starts) for e in before)
    count = len(wanted) + longer
    return Replay(count, len(first), len(wanted)) if count < _MAX_REPLAYED else None


def _absent(profiler: Profiler, kernel: str, log_text: str, launches: Sequence[Launch]) -> Failure:
    seen = [*(launch.name for launch in launches), *skipped(log_text)]
    if launches or (seen and not started(log_text)):
        longer = any(name.startswith(kernel) for name in seen)
        hint = f"; {kernel}* would take a longer name" if longer else ""
        return Failure("wrong", f"no kernel is named {kernel}; seen: {names.listed(seen)}{hint}")
    table = "op_summary" if profiler == "msprof" else "OpBasicInfo"
    lines = [line.strip() for line in log_text.splitlines() if line.strip()]
    # Plain msprof only warns when it cannot export its tables.
    marked = (line for mark in ("[ERROR]", "[WARN]") for line in lines if mark in line)
    cause = next((line for line in marked if "root permission" not in line), "".join(lines[-1:]))
    said = f"it said: {cause:.200}" if cause else "it said nothing"
    return Failure("bad_time", f"the profiler wrote no {table} table; {said}")
