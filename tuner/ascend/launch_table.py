"""Read one table of launches: OpBasicInfo, op_summary or kernel_details."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tuner.ascend.launch import Launch, Tensor
from tuner.ascend.tensors import parse_tensors
from tuner.errors import InputError
from tuner.io.tables import Table, has_header, parse_table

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
_DESCRIBED = "Task Duration(us) or Duration(us), as in op_summary, kernel_details or OpBasicInfo"


def is_launch_table(text: str) -> bool:
    return has_header(text, _DURATION)


def parse_launches(file: Path, text: str) -> list[Launch]:
    """Parse a table of launches, keeping the order of its rows."""
    return launches_of(parse_table(file, text, _DURATION, _DESCRIBED))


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
    return [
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
        return self._table.columns[self._found[self.spelt[meaning]]]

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
