"""Read lines such as `time_us=12.5` and `check=ab12`."""

import re
from collections.abc import Iterable
from itertools import islice

from tuner.backends.command.results.rows import MAX_ROWS, Row, Unusable


def read_lines(stdout: str, keys: Iterable[str], timed: bool) -> Row:
    """The lines of these keys, and those of `time_us` if the run is `timed` by them."""
    times = []
    for text in _values(stdout, "time_us") if timed else ():
        try:
            times.append(float(text))
        except ValueError:
            raise Unusable(f"time_us={text:.40} is not a number") from None
    if timed and not times:
        raise Unusable(
            "it printed no line `time_us=<number>` on standard output, and the space has no "
            "`output` or `pattern` to read it by"
        )
    return Row(None, times, {key: _values(stdout, key) for key in keys})


def _values(stdout: str, key: str) -> list[str]:
    found = [*islice(re.finditer(rf"^[ \t]*{key}=(.*)$", stdout, re.MULTILINE), MAX_ROWS + 1)]
    if len(found) > MAX_ROWS:
        raise Unusable(f"it printed over {MAX_ROWS:,} of one line", "flood")
    return [match[1].strip() for match in found]
