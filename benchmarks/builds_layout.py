"""Tune a real sort by padding that never runs, alone and beside a constant that matters."""

import json
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.builds_trees import SORT, TUNER, output_of
from benchmarks.simulation import print_table

_RUNS = 10
_PADDING = 'constants.kPadding = { file = "sort.h", low = 0, high = 56, step = 8 }\n'
_LIMIT = 'constants.kInsertionLimit = { file = "sort.h", values = [1, 16] }\n'


def report() -> None:
    rows = []
    for name, limit in (("the padding alone", 16), ("the padding, and a limit of 1 or 16", 1)):
        verdicts = [_tuned(limit, seed) for seed in range(_RUNS)]
        words = Counter(verdict["verdict"] for verdict in verdicts).most_common()
        picked = sum(
            any(f["values"]["kPadding"] for f in v["finalists"]) or bool(v["put_back"])
            for v in verdicts
        )
        padded = sum(bool(verdict["chosen"]["kPadding"]) for verdict in verdicts)
        rows.append(
            [
                name,
                ", ".join(f"{count} {word}" for word, count in words),
                f"{picked} of {_RUNS}",
                f"{padded} of {_RUNS}",
                f"{fmean(verdict['builds'] for verdict in verdicts):.1f}",
            ]
        )
    print_table(
        ["constants", "verdicts", "a finalist had padding", "padding chosen", "`builds`"], rows
    )


def _tuned(limit: int, seed: int) -> Any:
    with tempfile.TemporaryDirectory() as name:
        tree = SORT.lay_out(Path(name, "tree"))
        output_of(tree, TUNER, "set", "sort.h", f"kInsertionLimit={limit}")
        (tree / "sort.toml").write_text(_PADDING + _LIMIT * (limit == 1) + SORT.tables())
        flags = "--backend", "cpu", "--seed", str(seed), "--json"
        return json.loads(output_of(tree, TUNER, "tune", "sort.toml", *flags))
