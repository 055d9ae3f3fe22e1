"""Read the lines that a run prints."""

import re
from itertools import islice

from tuner.records import Failure, Timing

_LINE = rb"^[ \t]*%s=(.*)$"
_MAX_LINES = 100_000
_MAX_TEXT = 2**20


def read_lines(stdout: bytes, output: str, timed: bool = True) -> Timing | Failure:
    """Without `timed`, its samples are left to a profiler."""
    times, checks, plans = (_values(stdout, name) for name in (b"time_us", b"check", b"plan"))
    if max(map(len, (times, checks, plans))) > _MAX_LINES:
        return Failure("flood", f"it printed over {_MAX_LINES:,} of one line", output=output)
    check, plan = ("\n".join(each) or None for each in (checks, plans))
    if len(check or "") + len(plan or "") > _MAX_TEXT:
        return Failure("flood", "its check and its plan are over 1 MiB", output=output)
    if timed and not times:
        cause = "it printed no line `time_us=<number>` on standard output"
        return Failure("bad_time", cause, output=output)
    samples = []
    for text in times if timed else ():
        try:
            samples.append(float(text))
        except ValueError:
            return Failure("bad_time", f"time_us={text:.40} is not a number", output=output)
    return Timing(tuple(samples), check, plan, output)


def _values(stdout: bytes, name: bytes) -> list[str]:
    found = islice(re.finditer(_LINE % name, stdout, re.MULTILINE), _MAX_LINES + 1)
    return [each[1].strip().decode(errors="backslashreplace") for each in found]
