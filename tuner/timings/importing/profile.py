"""Read the files and folders that a user names, each as what its content shows it to be."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tuner.ascend import msprof, pipes, profiles
from tuner.ascend.launch import Launch
from tuner.ascend.profiles import parse_launches
from tuner.errors import InputError
from tuner.report.summary import counted
from tuner.timings.importing.left_out import LeftOut

_log = logging.getLogger(__name__)
_NO_KERNEL = ("", "total")  # a launch that the profiler lost, or a sum added in a spreadsheet


@dataclass(frozen=True)
class Profile:
    files: tuple[Path, ...]
    launches: Sequence[Launch]
    cores: Mapping[Path, Sequence[pipes.Core]]  # of each PipeUtilization.csv that was named


def read_profile(paths: Sequence[Path]) -> Profile:
    files = {file.resolve(): file for path in paths for file in _files(path)}
    launches, cores = {}, {}
    for file in files.values():
        text = profiles.read_text(file)
        if pipes.is_pipe_table(text):
            cores[file] = pipes.parse_pipes(file, text)
        elif msprof.is_console(text):
            launches[file] = _from_console(file, text)
        else:
            launches[file] = parse_launches(file, text)
    ordered = profiles.in_order(launches)
    if repeats := sum(map(len, launches.values())) - len(ordered):
        _log.warning("left out %s: another table has the same launch", counted(repeats, "row"))
    left_out = LeftOut()
    left_out.add("it names no kernel", [e for e in ordered if e.name.lower() in _NO_KERNEL])
    left_out.warn()
    named = [each for each in ordered if each.name.lower() not in _NO_KERNEL]
    return Profile(tuple(files.values()), named, cores)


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
    if failure := msprof.failure_in(text):
        raise InputError(f"{file}: the profiled run failed, so it has no timing: {failure.cause}")
    if not (launches := msprof.reported(file, text)):
        raise InputError(f"{file}: this log gives no duration; import the run's output folder")
    return launches
