"""A stored run as an Optuna study, for Optuna's own tables and plots."""

import logging
from collections.abc import Mapping
from math import gcd
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from tuner.errors import InputError
from tuner.report.as_read import space_as_read
from tuner.space.schema import ConstantTable
from tuner.store.named import named_results
from tuner.store.stored import StoredRun, read_run, stored_spaces
from tuner.store.trials import TrialRow
from tuner.verdict import Verdict

_log = logging.getLogger(__name__)

_MAX_EXACT = 2**53  # Optuna holds an integer as a double


def study(results: Path, name: str | Path) -> optuna.Study:
    run = _one_run(results, name)
    verdict, tables = run.verdict, _constant_tables(run.verdict.run)
    distributions = {
        key: _distribution(tables.get(key), {now, *(row.candidate[n] for row in run.trials)})
        for n, (key, now) in enumerate(verdict.current.items())
    }
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # it announces each new study
    made = optuna.create_study(study_name=verdict.space, direction="maximize")
    optuna.logging.set_verbosity(verbosity)
    for field in ("verdict", "evidence", "backend", "current", "best", "chosen", "speedup"):
        made.set_user_attr(field, getattr(verdict, field))
    made.set_user_attr("run", str(verdict.run))
    made.set_user_attr("started", run.origin.started)
    made.add_trials(_trial(row, distributions, verdict) for row in run.trials)
    return made


def _one_run(results: Path, name: str | Path) -> StoredRun:
    named, *others = named_results(results, [name])
    if others:
        raise InputError(f"{name}: it holds several spaces; name one, or a run's folder")
    if named.run:
        return read_run(named.run)
    if named.runs_with("verdict.json"):
        [space] = stored_spaces(named.folder.parent, [named.folder.name])
        if space.run:
            return space.run
    raise InputError(f"{named.folder}: it holds no run with a verdict that can be read")


def _constant_tables(run: Path) -> Mapping[str, ConstantTable]:
    if space := space_as_read(run):
        return space.constants
    _log.warning("%s: its space.toml cannot be read, so the ranges are the values tried", run)
    return {}


def _distribution(table: ConstantTable | None, tried: set[int]) -> BaseDistribution:
    """The constant's range, widened to hold a current value that lies outside it."""
    if table and table.low is not None and table.high is not None:
        span = range(table.low, table.high + 1, table.step)
        values = tried | {*span[:2], span[-1]}
        low, high = min(values), max(values)
        if max(-low, high, high - low) <= _MAX_EXACT:
            return IntDistribution(low, high, step=gcd(*(each - low for each in values)) or 1)
    return CategoricalDistribution(sorted(tried.union(table.values or () if table else ())))


def _trial(
    row: TrialRow, distributions: dict[str, BaseDistribution], verdict: Verdict
) -> FrozenTrial:
    params, scored = dict(zip(distributions, row.candidate, strict=True)), row.speedup is not None
    unscored = TrialState.FAIL if row.status == "failed" else TrialState.PRUNED
    return optuna.trial.create_trial(
        state=TrialState.COMPLETE if scored else unscored,
        value=row.speedup,
        params=params,
        distributions=distributions,
        user_attrs={
            "status": row.status,
            "worst_ratio": row.worst_ratio,
            "cause": row.cause,
            "evidence": verdict.evidence,
            "current": params == verdict.current,
            "chosen": params == verdict.chosen,
        },
        # Optuna passes over a trial that breaks a constraint when it looks for the best.
        constraints={"guard": float(row.status != "ok")} if scored else None,
    )
