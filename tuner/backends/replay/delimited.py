"""Read a replay table in CSV."""

import math
import re
from dataclasses import replace
from pathlib import Path

from tuner.backends.replay.recording import Recording, RowResult, result_of
from tuner.errors import InputError
from tuner.io.tables import fold, has_header, parse_table

_SAMPLES = r"timeus|timems|us\d+"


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
        if min(cells) > 0 and sum(cells) < math.inf:  # the usual row, which needs no place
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
