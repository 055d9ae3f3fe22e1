"""Read tables whose rows describe their own kernels, and what `published.toml` adds to them."""

import logging
import math
from collections.abc import Callable, Mapping
from statistics import median
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import Field

from tuner import socs
from tuner.ascend.launch import LONGEST_US, SHORTEST_US
from tuner.backends.replay.recording import Recording
from tuner.cost.terms import chip_of, family_of
from tuner.cost.timed import WIDTHS, Calls, ElementwiseKernel, Kind, Timed, work_of
from tuner.errors import InputError, unknown
from tuner.io import limits, textfile
from tuner.io.header import fold
from tuner.io.tables import EMPTY, Table
from tuner.records import Failure, Fields
from tuner.report.text import counted
from tuner.space.schema import StrictTable
from tuner.space.workspace import SHIPPED
from tuner.store.calibrations import CALIBRATIONS
from tuner.timings.calibrating.l2 import states_in

FORMAT = 1

Count = Annotated[int, Field(ge=0, le=10**6)]

_TEXTS = ("sweep", "soc", "op", "dtype", "context", "source")
_COUNTS = ("elements", "inputs", "outputs", "bytes_moved", "cores", "tile_elements", "buffers")
_CALLS = ("light_calls", "heavy_calls")
_DTYPES = {"fp16": "float16", "half": "float16", "bf16": "bfloat16", "fp32": "float32"}
_MAX_COUNTED = 10**15
_SMALL_OPERAND = 0.1  # of a tensor: a broadcast input no larger counts as none
_USUAL = Calls(light=2)

T = TypeVar("T")
_log = logging.getLogger(__name__)


class _Calls(StrictTable):
    light: Count = 0
    heavy: Count = 0
    scalar_reads: Count = 0


class _File(StrictTable):
    format: int = FORMAT
    operators: dict[str, _Calls] = Field(default_factory=dict)
    credits: dict[str, str] = Field(default_factory=dict)


class Published(NamedTuple):
    operators: Mapping[str, Calls]  # by folded name
    credits: Mapping[str, str]

    def calls(self, operator: str) -> Calls | None:
        return self.operators.get(fold(operator))


def read_published() -> Published:
    """The workspace's entries go over the shipped ones."""
    operators, credits = dict[str, Calls](), dict[str, str]()
    for file in (folder / "published.toml" for folder in (SHIPPED / CALIBRATIONS, CALIBRATIONS)):
        if not file.exists():
            continue
        with textfile.naming(file):
            document = textfile.toml_of(textfile.text_of(textfile.read(file, limits.TOML_BYTES)))
            textfile.check_format(document.get("format", FORMAT), FORMAT)
            own = _File.model_validate(document)
        operators |= {fold(name): Calls(**dict(calls)) for name, calls in own.operators.items()}
        credits |= own.credits
    return Published(operators, credits)


def is_described(table: Table) -> bool:
    found = table.find(_COUNTS)
    return "elements" in found and ("bytes_moved" in found or "inputs" in found)


def described_timings(recording: Recording, soc: str | None, published: Published) -> list[Timed]:
    """`soc` is for the rows that name none."""
    table = recording.table
    found = table.find([*_TEXTS, *_COUNTS, *_CALLS])
    columns: dict[str, Any] = {
        name: table.columns[found[name]] for name in _TEXTS if name in found
    }
    for name in found.keys() - set(_TEXTS):
        columns[name] = table.parsed(found[name], lambda cell: _count(cell, table))

    timings, unlisted, states = [], set[str](), states_in(table)
    for number, time_us in timed_rows(recording):
        row = {name: columns[name][number] for name in columns if columns[name][number] != ""}
        try:
            timed = _timed(row, time_us, soc, published, table.file.stem, unlisted)
        except InputError as error:
            raise InputError(f"{table.where(number)}: {error}") from None
        timings.append(timed._replace(place=table.where(number), l2=states[number]))
    if "cores" not in found:
        _log.warning("%s: it has no column cores, so they are guessed from the sizes", table.file)
    if unlisted:
        _log.warning(
            "%s: with no light_calls or heavy_calls, these take two light calls an element: %s",
            table.file,
            ", ".join(sorted(unlisted)),
        )
    return timings


def timed_rows(recording: Recording) -> list[tuple[int, float]]:
    """Each row that has a time, with its median. A row with no sample is a failed run."""
    table, rows, empty = recording.table, [], []
    for row, outcome in enumerate(recording.outcomes):
        if isinstance(outcome, Failure) and outcome.kind == "bad_time":
            raise InputError(outcome.cause)
        if isinstance(outcome, Failure):
            empty.append(row)
        elif SHORTEST_US <= (time_us := median(outcome)) <= LONGEST_US:
            rows.append((row, time_us))
        else:
            raise InputError(f"{table.where(row)}: {time_us:g} us is no possible time")
    if not rows:
        raise InputError(f"{table.file}: no row has a time")
    if empty:
        first = table.where(empty[0])
        _log.warning("left out %s with no time, first at %s", counted(len(empty), "row"), first)
    return rows


def _timed(
    row: Fields,
    time_us: float,
    usual_soc: str | None,
    published: Published,
    stem: str,
    unlisted: set[str],
) -> Timed:
    if not (label := row.get("soc", usual_soc)):
        raise InputError("soc: missing; give the table that column, or give --soc a SoC's name")
    soc, platform = _field("soc", socs.timed_on, label)
    family, chip = _field("soc", family_of, platform), chip_of(platform)
    if family == "cpu":
        raise InputError("soc: a host's timings need an op to describe them; give --op")
    context = fold(row.get("context", "isolated"))
    if context not in ("isolated", "inmodel"):
        raise InputError(f"context: should be isolated or in_model, not {row['context']!r}")
    kind: Kind = "sweep_points" if "sweep" in row else "isolated"
    if context == "inmodel":
        kind = "in_model"

    name = row.get("op", "unnamed")
    operator = name.removesuffix("_simt").removesuffix("_bcast")
    calls = published.calls(operator)
    if row.keys() & set(_CALLS):
        light, heavy = (row.get(column, 0) for column in _CALLS)
        calls = (calls or _USUAL)._replace(light=light, heavy=heavy)
    elif calls is None and kind != "in_model" and not name.endswith("_simt"):
        unlisted.add(operator)
    described = _described(row, calls or _USUAL)._replace(
        broadcast=name.endswith("_bcast"),
        simt=name.endswith("_simt"),
        single_buffered=row.get("buffers") == 1,
    )
    source = row.get("source", stem)
    project = source.partition("-")[0] if "source" in row else stem
    sweep = row.get("sweep")
    return Timed(
        work=work_of(described, int(chip.cores)),
        chip=chip,
        time_us=time_us,
        soc=soc,
        family=family,
        project=project,
        operator=name,
        kernel=(source, label.lower(), fold(name)),
        binary=sweep or described.dtype,
        size=described.elements,
        sweep=sweep if described.elements else None,  # an empty kernel leaves nothing to pick
        kind=kind,
    )


def _described(row: Fields, calls: Calls) -> ElementwiseKernel:
    if "elements" not in row:
        raise InputError("elements: missing")
    elements, dtype = row["elements"], row.get("dtype", "").lower()
    dtype = _DTYPES.get(dtype, dtype)
    if elements and dtype not in WIDTHS:
        raise InputError(f"dtype: {unknown('dtype', dtype, WIDTHS) if dtype else 'missing'}")
    tensor = elements * WIDTHS.get(dtype, 0)
    if "bytes_moved" in row:
        moved = row["bytes_moved"]
    elif row.keys() >= {"inputs", "outputs"}:
        moved = tensor * (row["inputs"] + row["outputs"])
    else:
        raise InputError("it needs bytes_moved, or both inputs and outputs")
    if "outputs" in row:
        written = min(tensor * row["outputs"], moved)
    else:  # one output, which is what is left after whole inputs: it may be of a narrower type
        inputs = max(math.ceil(moved / max(tensor, 1) - _SMALL_OPERAND) - 1, 0)
        written = min(tensor, moved - inputs * tensor, moved if inputs else math.ceil(moved / 2))
    for name in ("cores", "tile_elements", "buffers"):
        if row.get(name) == 0:
            raise InputError(f"{name}: should be 1 or more, or empty where it is not known")
    return ElementwiseKernel(
        elements, dtype, moved, written, calls, row.get("cores"), row.get("tile_elements")
    )


def _field(name: str, parse: Callable[[Any], T], value: Any) -> T:
    try:
        return parse(value)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _count(cell: str, table: Table) -> int | str:
    if cell.lower() in EMPTY:
        return ""
    if not 0 <= (count := table.integer(cell)) <= _MAX_COUNTED:
        raise ValueError(f"{cell!r:.60} is no possible count")
    return count
