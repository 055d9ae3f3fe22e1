"""Find the tables in a profiler's folder, and put their launches in order."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from tuner.ascend.launch import Launch
from tuner.ascend.launch_table import parse_launches
from tuner.io import tables

_TABLE = re.compile(r"(OpBasicInfo|op_summary(?!_no_op_name)|kernel_details).*\.csv(\.gz)?")


def find_tables(folder: Path) -> list[Path]:
    """Search a folder's tree for launch tables, as their place depends on what was recorded."""
    found = (file for file in folder.rglob("*.csv*") if _TABLE.fullmatch(file.name))
    return sorted(filter(Path.is_file, found), key=_by_number)


def read_text(file: Path) -> str:
    return tables.decode(file, tables.read(file))


def read_folder(folder: Path) -> list[Launch]:
    return in_order({file: parse_launches(file, read_text(file)) for file in find_tables(folder)})


def in_order(by_file: Mapping[Path, Sequence[Launch]]) -> list[Launch]:
    """Order launches by folder, then by start time, as a folder's tables may be slices of one.

    A launch that several tables hold counts once: torch_npu keeps the op_summary that it made
    kernel_details from, and each export of a profile adds another.
    """
    ordered: list[Launch] = []
    seen: dict[tuple[str, float, float], set[int | None]] = {}
    for _, files in groupby(sorted(by_file, key=_by_number), key=lambda file: file.parent):
        launches = [launch for file in files for launch in _unseen(by_file[file], seen)]
        if all(launch.start_us is not None for launch in launches):
            launches.sort(key=lambda launch: launch.start_us or 0)
        ordered += launches
    return ordered


def _unseen(
    launches: Iterable[Launch], seen: dict[tuple[str, float, float], set[int | None]]
) -> list[Launch]:
    def repeated(launch: Launch) -> bool:
        devices = launch.start_us and seen.get((launch.name, launch.start_us, launch.duration_us))
        # Older tables name no device.
        return bool(devices and (launch.device is None or devices & {None, launch.device}))

    fresh = [launch for launch in launches if not repeated(launch)] if seen else list(launches)
    for launch in fresh:
        if launch.start_us:
            seen.setdefault((launch.name, launch.start_us, launch.duration_us), set()).add(
                launch.device
            )
    return fresh


def _by_number(file: Path) -> list[list[str | int]]:
    """A natural sort key: launch 5 precedes launch 13, whatever their files' time stamps."""
    return [
        [int(piece) if n % 2 else piece for n, piece in enumerate(re.split(r"(\d+)", part))]
        for part in file.parts
    ]
