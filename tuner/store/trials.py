"""A run's `trials.csv`: a row for each trial, and a column for each constant."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.io import tables
from tuner.io.header import fold
from tuner.piecewise import is_rule, pieces_of
from tuner.records import Candidate, Evidence, Failure, Pruned, Trial
from tuner.values import Value, Values, kind_of, spelt

_OWN_COLUMNS = ("status", "speedup", "worst_ratio", "cause", "evidence")
_MAX_CAUSE = 30_000  # characters; a spreadsheet's cell holds few more
_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
_ESCAPE = r"\\(?:[nrt]|x[0-9a-f]{2}|u[0-9a-f]{4})"
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"  # a tab or a line's end can end a cell
    r'|;(?=[\s"]*[-=+@])'  # and in many countries so can a semicolon
    rf"|(?={_ESCAPE})\\"  # it would be read back as one of ours
    r"|\A\s|\s\Z"  # readers strip it
)
_AS_TEXT = "'"  # a spreadsheet takes what follows it for text
_FORMULA_STARTS = ("-", "=", "+", "@")


class TrialRow(NamedTuple):
    candidate: Candidate
    status: str  # ok, outside_guard, dropped or failed
    speedup: float | None
    worst_ratio: float | None
    cause: str


def write_trials(
    run: Path, keys: Sequence[str], trials: Sequence[Trial], evidence: Evidence
) -> None:
    rows = [
        (number, *map(_cell, trial.candidate), *_cells(trial), evidence)
        for number, trial in enumerate(trials)
    ]
    with (run / "trials.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([("trial", *keys, *_OWN_COLUMNS), *rows])


def read_trials(run: Path, like: Values) -> list[TrialRow]:
    """A run's trials, in the order of the search. A run that was cut short lists none.

    `like` is any of its candidates. It gives each column's kind, which a cell does not show.
    """
    file, keys = run / "trials.csv", [*like]
    text = tables.decode(file, tables.read(file)) if file.exists() else ""
    if len(text.strip().splitlines()) < 2:
        return []
    table, first = tables.parse_table(file, text, "trial", "trial"), len(keys) + 1
    # Ours go by position, as a constant may be named like one. A formatter may have sorted `keys`.
    found = replace(table, names=["", *table.names[1:first]]).find(keys)
    own = map(fold, table.names[first : first + 4])
    if len(found) < len(keys) or [*own] != [*map(fold, _OWN_COLUMNS[:4])]:
        raise InputError(f"{file}: its columns are not those of the run")
    candidates = zip(*(_values(table, found[key], like[key]) for key in keys), strict=True)
    speedups, ratios = (
        [None if isnan(number) else number for number in table.numbers(first + n)] for n in (1, 2)
    )
    statuses, causes = table.columns[first], map(_unescaped, table.columns[first + 3])
    return [*map(TrialRow, candidates, statuses, speedups, ratios, causes)]


def _cell(value: Value) -> str:
    if not isinstance(value, str):
        return spelt(value)
    return _AS_TEXT * value.startswith((*_FORMULA_STARTS, _AS_TEXT)) + _escaped(value)


def _values(table: tables.Table, column: int, like: Value) -> Sequence[Value]:
    if is_rule(like):  # it is the first trial, and the others are of its pieces' kind
        plain, columns = pieces_of(like)[0].value, [*table.columns]
        columns[column] = [_cell(plain), *columns[column][1:]]
        return [like, *_values(replace(table, columns=columns), column, plain)[1:]]
    kind = kind_of(like)
    if kind == "choice":
        return table.parsed(column, lambda cell: _unescaped(cell.removeprefix(_AS_TEXT)))
    # A formatter of JSON may have left 1 where `like` was 1.0.
    if kind == "int" and any(number % 1 for number in table.numbers(column)):
        kind = "float"
    return table.values(column, kind)


def _cells(trial: Trial) -> tuple[str, float | None, float | None, str]:
    outcome = trial.outcome
    if isinstance(outcome, Failure):
        return "failed", None, None, _escaped(str(outcome))[:_MAX_CAUSE]
    if isinstance(outcome, Pruned):
        status = "outside_guard" if outcome.outside_guard else "dropped"
        return (
            status,
            None,
            outcome.worst_ratio,
            f"measured on {outcome.measured} of the workloads",
        )
    status = "ok" if outcome.guarded else "outside_guard"
    return status, outcome.speedup, outcome.worst_ratio, ""


def _escaped(text: str) -> str:
    """The text as one cell, so that no later part of it can read as a formula."""
    return _UNSAFE.sub(lambda found: _escape(found[0]), text)


def _escape(character: str) -> str:
    code = ord(character)
    return _SHORT.get(character) or (f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}")


def _unescaped(cell: str) -> str:
    short = {escape: character for character, escape in _SHORT.items()}
    return re.sub(_ESCAPE, lambda found: short.get(found[0]) or chr(int(found[0][2:], 16)), cell)
