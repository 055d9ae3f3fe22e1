"""Stored runs as pandas frames: their trials, their samples or their nights."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from tuner.errors import InputError, unknown
from tuner.store.history import Night, read_nights
from tuner.store.results import ResultsTarget, resolve_targets
from tuner.store.runs import RunFolder
from tuner.store.samples import read_samples
from tuner.store.trials import read_trials
from tuner.values import Value, Values

_log = logging.getLogger(__name__)

# Our own columns, after space, run and started. The constants follow them.
_COLUMNS = {
    "trials": "trial status speedup worst_ratio cause evidence",
    "samples": "measurement stage workload device time_us cause evidence copied_from",
    "nights": "verdict speedup speedup_low speedup_high current_us step reason error seconds "
    "commit backend socs evidence",
}
# These stay numbers where every cell is missing.
_FLOATS = "speedup speedup_low speedup_high worst_ratio time_us current_us step seconds"


class Row(NamedTuple):
    cells: Sequence[Any]  # our own
    candidate: Values
    metrics: Mapping[str, float] = {}


def frame(results: Path, names: Sequence[str | Path], table: str) -> pd.DataFrame:
    if table not in _COLUMNS:
        raise InputError(unknown("table", str(table), _COLUMNS))
    targets, own = resolve_targets(results, names), f"space run started {_COLUMNS[table]}".split()
    rows = [*_night_rows(targets)] if table == "nights" else [*_run_rows(targets, table)]
    # Where pyarrow is installed it would hold the text, and it refuses undecodable bytes.
    with pd.option_context("mode.string_storage", "python"):
        ours = pd.DataFrame([row.cells for row in rows], columns=own)
        # No name of a constant or a metric has a dot.
        constants = {
            f"constant.{key}" if key in own else key: _column([r.candidate.get(key) for r in rows])
            for key in dict.fromkeys(key for row in rows for key in row.candidate)
        }
    metrics = {
        f"metric.{name}" if name in (*own, *constants) else name: [
            row.metrics.get(name, nan) for row in rows
        ]
        for name in dict.fromkeys(name for row in rows for name in row.metrics)
    }
    ours = ours.astype({name: float for name in _FLOATS.split() if name in own})
    ours["started"] = pd.to_datetime(ours["started"], utc=True, format="ISO8601", errors="coerce")
    return pd.concat([ours, pd.DataFrame(constants | metrics, index=ours.index)], axis="columns")


def _column(values: list[Value | None]) -> Any:
    """Nullable, so that each value keeps its kind beside another space's rows."""
    kinds = {type(value) for value in values if value is not None}
    return pd.array(values) if len(kinds) == 1 else pd.Series(values, dtype=object)


def _run_rows(targets: Sequence[ResultsTarget], table: str) -> Iterator[Row]:
    read, needed = (_trials, "verdict.json") if table == "trials" else (_samples, "samples.jsonl")
    seen: set[Path] = set()
    for target in targets:
        for run in [target.run] if target.run else target.runs_with(needed):
            if run.resolve() in seen:
                continue
            seen.add(run.resolve())
            try:
                yield from read(RunFolder(run))
            except InputError as error:
                if target.run:
                    raise
                _log.warning("the run is left out: %s", error)


def _trials(folder: RunFolder) -> list[Row]:
    verdict, rows = folder.verdict(), list[Row]()
    first = verdict.space, folder.path.resolve().name, folder.info().started
    summary = folder.summary() if verdict.guarded_metrics else None
    losses = {each.trial: each.losses for each in (summary.tradeoffs if summary else ())}
    for number, row in enumerate(read_trials(folder.path, verdict.current)):
        cells = row.status, row.speedup, row.worst_ratio, row.cause or None, verdict.evidence
        values = dict(zip(verdict.current, row.candidate, strict=True))
        own = {f"{name}_loss": loss for name, loss in losses.get(number, {}).items()}
        rows.append(Row((*first, number, *cells), values, own))
    return rows


def _samples(folder: RunFolder) -> list[Row]:
    info, rows = folder.info(), list[Row]()
    space, workloads = info.subject.space, info.subject.workloads
    first = space, folder.path.resolve().name, info.started
    number = -1
    for line in read_samples(folder.path, len(workloads)):
        number += not line.same_run
        where = *first, number, line.stage, workloads[line.workload].label, line.device
        cause = line.failure and str(line.failure)
        times = line.samples_us or (None,)
        rest = cause, line.evidence, line.copied_from
        rows += [Row((*where, time, *rest), line.candidate, line.metrics) for time in times]
    return rows


def _night_rows(targets: Sequence[ResultsTarget]) -> Iterator[Row]:
    for folder in dict.fromkeys(target.folder for target in targets):
        runs = {
            target.run and target.run.resolve().name
            for target in targets
            if target.folder == folder
        }
        for night in read_nights(folder.parent, folder.name):
            if None in runs or night.run in runs:
                yield Row((folder.name, *_night_cells(night)), night.chosen)


def _night_cells(night: Night) -> tuple[Any, ...]:
    speedup = night.speedup if night.verdict else None
    return (
        *(night.run, night.started, night.verdict, speedup, *night.interval),
        *(night.mean_us, night.step and night.step.ratio, night.reason or None, night.error),
        *(night.seconds, night.commit, night.backend, " ".join(night.socs), night.evidence),
    )
