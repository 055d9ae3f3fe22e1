"""Count the rows that an import does not use, so that none is lost in silence."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import fsum

from tuner.ascend.launch import Launch
from tuner.report.summary import counted

_log = logging.getLogger(__name__)
_MAX_CAUSES = 10


class LeftOut:
    def __init__(self) -> None:
        self._by_cause: dict[str, list[Launch]] = defaultdict(list)

    def add(self, cause: str, launches: Sequence[Launch]) -> None:
        if launches:
            self._by_cause[cause] += launches

    def timed(self, launches: Sequence[Launch]) -> list[Launch]:
        self.add("it has no possible duration", [each for each in launches if not each.timed])
        return [each for each in launches if each.timed]

    def lines(self) -> list[str]:
        """The causes that cost the most time come first."""
        causes = sorted(self._by_cause.items(), key=lambda item: -spent_us(item[1]))
        lines = [f"{_amount(each)}, first at {each[0].place}: {cause}" for cause, each in causes]
        if rest := [launch for _, each in causes[_MAX_CAUSES:] for launch in each]:
            more = counted(len(causes) - _MAX_CAUSES, "other cause")
            lines[_MAX_CAUSES:] = [f"{_amount(rest)} for {more}"]
        return lines

    def warn(self) -> None:
        for line in self.lines():
            _log.warning("left out %s", line)


def spent_us(launches: Iterable[Launch]) -> float:
    return round(fsum(each.duration_us for each in launches if each.timed), 6)


def _amount(launches: Sequence[Launch]) -> str:
    return f"{counted(len(launches), 'row')} ({spent_us(launches):,.2f} us)"
