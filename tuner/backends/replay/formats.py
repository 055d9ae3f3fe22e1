"""Read a replay table: detect its format from its content, and parse CSV."""

import json
import math
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from tuner.backends.replay.json_formats import close_interrupted, read_cache, read_t4
from tuner.backends.replay.recording import Recording, RowResult, result_of
from tuner.errors import InputError
from tuner.io import tables, textfile
from tuner.io.header import fold, has_header
from tuner.io.tables import parse_table

_SAMPLES = r"timeus|timems|us\d+"


def read_recording(file: Path) -> Recording:
    return _parse(file, tables.read(file))


@lru_cache(maxsize=16)  # a space is loaded twice, and spaces may share a table
def _parse(file: Path, data: bytes) -> Recording:
    text = tables.decode(file, data)
    is_json = re.match(r'\s*+(\[\s*+)?\{\s*["}]', text)
    # The name only picks the message for a file that is neither.
    if not is_json and (".json" not in file.suffixes or is_delimited(text)):
        return read_delimited(file, text)
    with textfile.naming(file):
        return _read_json(file, text)


def _read_json(file: Path, text: str) -> Recording:
    warnings: tuple[str, ...] = ()
    with textfile.parsing("JSON"):
        try:
            document = json.loads(text)  # Kernel Tuner appends, so a key may come twice
        except json.JSONDecodeError as error:
            if (document := close_interrupted(text, error)) is None:
                raise
            warnings = (f"{file}: it was cut short, and is read up to its last whole entry",)
    textfile.check_document(document)
    if isinstance(document, dict) and "cache" in document:
        return read_cache(file, document, warnings)
    if isinstance(document, dict) and "results" in document:
        return read_t4(file, document)
    raise InputError(
        f"{file}: it is JSON with neither Kernel Tuner's `cache` nor T4's `results` at the top"
    )


def is_delimited(text: str) -> bool:
    return has_header(text, _SAMPLES)


def read_delimited(file: Path, text: str) -> Recording:
    table = parse_table(file, text, _SAMPLES, "a sample column: time_us, time_ms or us_0")
    folded = [fold(name) for name in table.names]
    sampled = [column for column, name in enumerate(folded) if re.fullmatch(_SAMPLES, name)]
    if len(sampled) > 1 and any(folded[column].startswith("time") for column in sampled):
        names = ", ".join(sorted((table.names[c] for c in sampled), key=fold)[:3])
        raise InputError(
            f"{file}: it has several kinds of sample column ({names}); "
            "keep one time_us, one time_ms, or us_0, us_1, ..."
        )
    sampled.sort(key=lambda column: (len(folded[column]), folded[column]))
    columns = [table.numbers(column) for column in sampled]
    if folded[sampled[0]] == "timems":
        columns = [[1000 * time for time in columns[0]]]

    outcomes: list[RowResult] = []
    for row, cells in enumerate(zip(*columns, strict=True)):
        if min(cells) > 0 and sum(cells) < math.inf:  # the usual row, which needs no message
            outcomes.append(cells)
        else:
            outcomes.append(result_of([t for t in cells if not math.isnan(t)], table.where(row)))

    others = sorted({*range(len(folded))} - {*sampled})
    shared: dict[str, str] = {}  # keys repeat, so one object for each saves most of the memory
    cells_of = (table.columns[column] for column in others)
    keys = replace(
        table,
        names=[table.names[column] for column in others],
        columns=[list(map(shared.setdefault, cells, cells)) for cells in cells_of],
    )
    return Recording(keys, outcomes)
