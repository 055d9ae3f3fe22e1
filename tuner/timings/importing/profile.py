"""Read profiler files, each as its content shows it to be, and count the rows left out."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from pathlib import Path

from tuner.ascend import console, pipes, profiles
from tuner.ascend.launch import Launch
from tuner.ascend.profiles import parse_launches
from tuner.errors import InputError
from tuner.report.text import counted

_log = logging.getLogger(__name__)
_NO_KERNEL = ("", "total")  # a launch that the profiler lost, or a sum added in a spreadsheet
_MAX_CAUSES = 10


@dataclass(frozen=True)
class Profile:
    files: tuple[Path, ...]
    launches: Sequence[Launch]
    cores: Mapping[Path, Sequence[pipes.Core]]  # of each PipeUtilization.csv that was named


class LeftOut:
    """Counts the rows that an import does not use, so that none is lost in silence."""

    def __init__(self) -> None:
        self._by_cause: dict[str, list[Launch]] = defaultdict(list)

    def add(self, cause: str, launches: Sequence[Launch]) -> None:
        if launches:
            self._by_cause[cause] += launches

    def timed(self, launches: Sequence[Launch]) -> list[Launch]:
        self.add(
            "it has no possible duration", [launch for launch in launches if not launch.timed]
        )
        return [launch for launch in launches if launch.timed]

    def lines(self) -> list[str]:
        """The causes that cost the most time come first."""
        causes = sorted(self._by_cause.items(), key=lambda item: -spent_us(item[1]))
        lines = [f"{_amount(own)}, first at {own[0].place}: {cause}" for cause, own in causes]
        if rest := [launch for _, own in causes[_MAX_CAUSES:] for launch in own]:
            more = counted(len(causes) - _MAX_CAUSES, "other cause")
            lines[_MAX_CAUSES:] = [f"{_amount(rest)} for {more}"]
        return lines

    def conclude(self, any_used: bool) -> None:
        """Warn of what was left out, or refuse an import that has nothing else."""
        if not any_used:
            raise InputError(f"no launch can be used: left out {'; '.join(self.lines())}")
        self.warn()

    def warn(self) -> None:
        for line in self.lines():
            _log.warning("left out %s", line)


def read_profile(paths: Sequence[Path]) -> Profile:
    files = {file.resolve(): file for path in paths for file in _files(path)}
    launches, cores = {}, {}
    for file in files.values():
        text = profiles.read_text(file)
        if pipes.is_pipe_table(text):
            cores[file] = pipes.parse_pipes(file, text)
        elif console.is_console(text):
            launches[file] = _from_console(file, text)
        else:
            launches[file] = parse_launches(file, text)
    ordered = profiles.in_order(launches)
    if repeats := sum(map(len, launches.values())) - len(ordered):
        _log.warning("left out %s: another table has the same launch", counted(repeats, "row"))
    left_out = LeftOut()
    for launch in ordered:
        if launch.broken:
            left_out.add(launch.broken, [launch])
    ordered = [launch for launch in ordered if not launch.broken]
    left_out.add("it names no kernel", [e for e in ordered if e.name.lower() in _NO_KERNEL])
    left_out.warn()
    named = [launch for launch in ordered if launch.name.lower() not in _NO_KERNEL]
    return Profile(tuple(files.values()), named, cores)


def spent_us(launches: Iterable[Launch]) -> float:
    return round(fsum(launch.duration_us for launch in launches if launch.timed), 6)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (found := profiles.find_tables(path)):
        raise InputError(
            f"{path}: it holds no op_summary, kernel_details or OpBasicInfo table; "
            "`msprof --export=on --output=DIR` makes one from a raw profile"
        )
    return found


def _from_console(file: Path, text: str) -> list[Launch]:
    failure, launches = console.failure_in(text), console.reported(file, text)
    if failure and not (console.timed_in_part(text) and any(e.timed for e in launches)):
        raise InputError(f"{file}: the profiled run failed, so it has no timing: {failure.cause}")
    if not launches:
        raise InputError(f"{file}: this log gives no duration; import the run's output folder")
    return launches


def _amount(launches: Sequence[Launch]) -> str:
    return f"{counted(len(launches), 'row')} ({spent_us(launches):,.2f} us)"
