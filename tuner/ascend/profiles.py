"""Read launches from a profiler's tables: OpBasicInfo, op_summary or kernel_details."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from math import prod
from pathlib import Path
from unicodedata import normalize

from tuner.ascend.launch import Launch, Tensor
from tuner.errors import InputError
from tuner.io import limits, tables
from tuner.io.header import has_header
from tuner.io.tables import Table, parse_table

_TABLE = re.compile(r"(OpBasicInfo|op_summary(?!_no_op_name)|kernel_details).*\.csv(\.gz)?")

_DURATIONS = {
    f"{task}Duration({unit})": scale
    for task in ("Task ", "")
    for unit, scale in (("us", 1), ("ns", 1e-3), ("ms", 1e3))
}
_COLUMNS = {
    "name": ["Op Name", "Name"],
    "duration": [*_DURATIONS],
    "op_type": ["OP Type", "Type"],
    "core": ["Task Type", "Accelerator Core"],
    "start": ["Task Start Time(us)", "Start Time(us)", "Task Start Time"],
    "blocks": ["Block Dim", "Block Num"],
    "mix_blocks": ["Mix Block Dim", "Mix Block Num"],
    "device": ["Device Id"],
    "pid": ["Pid"],
    "mhz": ["Current Freq"],
    "rated_mhz": ["Rated Freq"],
    "input_shapes": ["Input Shapes"],
    "input_dtypes": ["Input Data Types"],
    "output_shapes": ["Output Shapes"],
    "output_dtypes": ["Output Data Types"],
}
_DURATION = r"(task)?duration[unm]s"
_PROFILERS_OWN = r"(task)?starttime(us)?|ratedfreq"
_DESCRIBED = "Task Duration(us) or Duration(us), as in op_summary, kernel_details or OpBasicInfo"

_DTYPES = {"float": "float32", "bf16": "bfloat16", "double": "float64"}
_NOT_RECORDED = ("", "N/A", "NA")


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
        if all(launch.start_us is not None or launch.broken for launch in launches):
            launches.sort(key=lambda launch: math.inf if launch.broken else launch.start_us or 0)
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


def is_launch_table(text: str) -> bool:
    return has_header(text, _DURATION)


def parse_launches(file: Path, text: str) -> list[Launch]:
    """Parse a table of launches, keeping the order of its rows. Broken ones come last."""
    if not has_header(text, _PROFILERS_OWN):  # people leave a row's last cells out
        with suppress(InputError):
            return launches_of(parse_table(file, text, _DURATION, _DESCRIBED))
    return launches_of(parse_table(file, text, _DURATION, _DESCRIBED, skip_broken=True))


def launches_of(table: Table) -> list[Launch]:
    cells = _Cells(table)
    if "name" not in cells.spelt:
        raise InputError(f"{table.file}: it has no column Op Name or Name")
    if cells.spelt.keys() <= {"name", "duration"} and cells.spelt["name"] == "Name":
        raise InputError(f"{table.file}: it lists no launches; give kernel_details.csv")
    scale = _DURATIONS[cells.spelt["duration"]]
    names, kinds, cores = cells.text("name"), cells.words("op_type"), cells.words("core")
    if "rated_mhz" in cells.spelt or {*kinds} <= {"vector", "cube", "mix"}:
        kinds, cores = cores, kinds  # OpBasicInfo's Op Type is the kind of core
    durations, starts = cells.numbers("duration"), cells.numbers("start")
    blocks, mix_blocks = cells.counts("blocks"), cells.counts("mix_blocks")
    devices, pids = cells.counts("device"), cells.counts("pid")
    mhz, rated_mhz = cells.numbers("mhz"), cells.numbers("rated_mhz")
    inputs, outputs = cells.tensors("input"), cells.tensors("output")
    whole = [
        Launch(
            name=names[row],
            duration_us=(durations[row] or 0.0) * scale,
            op_type=kinds[row],
            core=cores[row],
            blocks=blocks[row] or None,  # 0 stands for unknown
            mix_blocks=mix_blocks[row] or None,
            device=devices[row],
            pid=pids[row],
            mhz=mhz[row],
            rated_mhz=rated_mhz[row],
            inputs=inputs[row][0],
            outputs=outputs[row][0],
            unreadable=inputs[row][1],
            start_us=starts[row],
            place=table.where(row),
        )
        for row in range(len(names))
    ]
    return [*whole, *cells.broken()]


class _Cells:
    """A table's columns by their meaning. A missing column reads as empty."""

    def __init__(self, table: Table) -> None:
        self._table, self._rows = table, len(table.places)
        self._found = table.find(name for names in _COLUMNS.values() for name in names)
        self.spelt = {
            meaning: name
            for meaning, names in _COLUMNS.items()
            for name in reversed(names)
            if name in self._found
        }

    def text(self, meaning: str) -> Sequence[str]:
        if meaning not in self.spelt:
            return [""] * self._rows
        cells = self._table.columns[self._found[self.spelt[meaning]]]
        # An input method may have left full-width letters.
        return [cell if cell.isascii() else normalize("NFKC", cell) for cell in cells]

    def broken(self) -> list[Launch]:
        """A name counts only if a cell follows it, as it may be where the row was cut."""
        column, file = self._found[self.spelt["name"]], self._table.file
        return [
            Launch(
                name=cells[column] if column + 1 < len(cells) else "",
                duration_us=0,
                place=f"{file}:{line}",
                broken=cause,
            )
            for line, cause, cells in self._table.broken
        ]

    def words(self, meaning: str) -> list[str | None]:
        return [None if cell in ("", "NA", "N/A") else cell for cell in self.text(meaning)]

    def numbers(self, meaning: str) -> Sequence[float | None]:
        if meaning not in self.spelt:
            return [None] * self._rows
        numbers = self._table.numbers(self._found[self.spelt[meaning]])
        return [None if math.isnan(number) else number for number in numbers]

    def counts(self, meaning: str) -> list[int | None]:
        numbers = self.numbers(meaning)
        for row, number in enumerate(numbers):
            if number is not None and not number.is_integer():
                cell = self.text(meaning)[row]
                where = f"{self._table.where(row)}: {self.spelt[meaning]}"
                raise InputError(f"{where}: {cell!r:.60} is not an integer")
        return [None if count is None or count < 0 else int(count) for count in numbers]

    def tensors(self, side: str) -> list[tuple[tuple[Tensor, ...], str | None]]:
        """Each row's tensors, or the reason that its shapes cannot be read."""

        @cache
        def parse(shapes: str, dtypes: str) -> tuple[tuple[Tensor, ...], str | None]:
            try:
                return parse_tensors(shapes, dtypes), None
            except ValueError as error:
                return (), str(error)

        return list(map(parse, self.text(f"{side}_shapes"), self.text(f"{side}_dtypes")))


def parse_tensors(shapes: str, dtypes: str) -> tuple[Tensor, ...]:
    """Parse the cells of shapes and of data types, each split by `;`. Raises `ValueError`."""
    shapes, dtypes = shapes.strip(), dtypes.strip('" ')
    typed = dtypes.upper() not in _NOT_RECORDED
    # A lone scalar is a pair of quotes with nothing between them.
    if shapes.strip('"').upper() in _NOT_RECORDED and not (typed and shapes == '""'):
        return ()
    read = [_shape(text, shapes) for text in shapes.strip('"').split(";")]
    if not typed:
        return tuple(Tensor(shape, None) for shape in read)
    names = dtypes.split(";")
    if len(names) != len(read):
        raise ValueError(f"it has {len(read)} shapes and {len(names)} data types")
    return tuple(map(Tensor, read, map(_dtype, names)))


def _shape(text: str, cell: str) -> tuple[int, ...]:
    lengths = text.strip("[]() ")
    if not re.fullmatch(r"(-?\d{1,19}(\s*,\s*-?\d{1,19})*)?", lengths):
        raise ValueError(f"{cell!r:.60} is not a list of shapes")
    shape = tuple(map(int, lengths.split(","))) if lengths else ()
    if (
        len(shape) > limits.DIMENSIONS
        or prod(filter(None, shape)).bit_length() > limits.INTEGER_BITS
    ):
        raise ValueError(f"{cell!r:.60} has a shape that no tensor can have")
    return shape


def _dtype(text: str) -> str:
    name = text.strip().lower().removeprefix("dt_") or "undefined"
    return _DTYPES.get(name, name)
