"""Read what msprof prints: its failures, the kernels that it skipped, and its figures."""

import os
import re
from pathlib import Path

from tuner.ascend import names, profiles
from tuner.ascend.launch import Launch
from tuner.io.tables import Table
from tuner.records import Failure

_CHILD = (
    r"Child process (exited with return value|exited with status|killed by signal):? (-?\d{1,20})"
)
_UNMATCHED = r"No profiling data matched --kernel-name=\S*"
# An [ERROR] line alone is no failure: an optional metric can log one beside a good time.
_LOST = r"Analyzing kernel data failed|Profiling kernels result is: \d+ success, [1-9]\d* failed"
_NO_TIME = (
    r"Get profiling data failed|Profiling data parse failed|Profiling results are empty"
    rf"|Failed to find profiling data|{_LOST}"
)
_DEVICE_PASS = "Start analyze kernel on device"
_FAILED_NEXT = re.compile(r"\s*.*Analyzing kernel data failed")
_REPORT = r"Operator Basic Information:\s*\n((?:[ \t]*[A-Z][\w ()]*:.*\n?)+)"


def is_console(text: str) -> bool:
    marks = f"Op profiling|Operator Basic Information|{_CHILD}|{_NO_TIME}"
    return re.search(r"\[(INFO|WARN|ERROR)\]", text) is not None and bool(re.search(marks, text))


def failure_in(text: str) -> Failure | None:
    """The failure that the profiler printed, if any. A failed run may still write tables."""
    text = _without_timeline(text)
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


def timed_in_part(text: str) -> bool:
    """Whether the program ended well, and `msprof op` lost at most some of its launches."""
    return failure_in(re.sub(_LOST, "", text)) is None


def _without_timeline(text: str) -> str:
    """A timeline is parsed before the times are, and reports its failures in the same words."""
    if "TimelineDetail data collection failed" not in text:
        return text
    ran = "All task success."
    runs = (run.partition(_DEVICE_PASS) for run in text.split(ran)[1:])
    return ran.join([text.partition(ran)[0], *(b + c if b else a for a, b, c in runs)])


def started(text: str) -> bool:
    """Whether `msprof op` began to record any kernel."""
    return "Start profiling on device" in text


def skipped(text: str) -> list[str]:
    """The kernels that `msprof op` saw and did not record."""
    return re.findall(r"Kernel (\S+) skipped", text)


def reported(file: Path, text: str) -> list[Launch]:
    """The launches whose figures `msprof op` printed. One that it failed on has no duration."""
    launches, line, counted = [], 1, 0
    for report in re.finditer(_REPORT, text):
        lines = (line.partition(":") for line in report[1].splitlines())
        cells = {name.strip(): [cell.strip()] for name, _, cell in lines}
        if "Task Duration(us)" in cells:
            line += text.count("\n", counted, counted := report.start(1))
            [launch] = profiles.launches_of(Table(file, [*cells], [*cells.values()], [line]))
            lost = _FAILED_NEXT.match(text, report.end())
            launches.append(launch._replace(duration_us=0) if lost else launch)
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
