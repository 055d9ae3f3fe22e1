"""A stored run as an Optuna study, for Optuna's own tables and plots."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from tuner.errors import InputError
from tuner.piecewise import each_value, is_rule
from tuner.search.distributions import MAX_EXACT, axis_of, distribution_of
from tuner.search.live import evidence_attributes, local_time, verdict_attributes
from tuner.search.samplers import GUARD
from tuner.search.storage import create_study
from tuner.space.domain import Domain
from tuner.space.schema import ConstantTable
from tuner.store.results import StoredRun, read_run, resolve_targets, space_as_read, stored_spaces
from tuner.store.timeline import read_timeline
from tuner.store.trials import TrialRow
from tuner.values import Value
from tuner.verdict import Verdict

_log = logging.getLogger(__name__)


def study(results: Path, name: str | Path) -> optuna.Study:
    run = _one_run(results, name)
    verdict, tables = run.verdict, _constant_tables(run.verdict.run)
    spans = read_timeline(verdict.run)
    tried = zip(verdict.current.values(), *(row.candidate for row in run.trials), strict=True)
    distributions = {
        key: _distribution(
            tables.get(key), [v for own in values for v in each_value(own)], numeric=bool(spans)
        )
        for key, values in zip(verdict.current, tried, strict=True)
    }
    made = create_study(study_name=verdict.space)
    attributes = {
        **verdict_attributes(verdict),
        **evidence_attributes(verdict.evidence, verdict.backend),
        "run": str(verdict.run),
        "started": run.info.started,
    }
    for field, value in attributes.items():
        made.set_user_attr(field, value)
    trials = [_trial(row, distributions, verdict) for row in run.trials]
    for trial, span in zip(trials, spans, strict=False):
        trial.datetime_start, trial.datetime_complete = map(local_time, span)
    made.add_trials(trials)
    return made


def _one_run(results: Path, name: str | Path) -> StoredRun:
    target, *others = resolve_targets(results, [name])
    if others:
        raise InputError(f"{name}: it holds several spaces; name one, or a run's folder")
    if target.run:
        return read_run(target.run)
    if target.runs_with("verdict.json"):
        [space] = stored_spaces(target.folder.parent, [target.folder.name])
        if space.run:
            return space.run
    raise InputError(f"{target.folder}: it holds no run with a verdict that can be read")


def _constant_tables(run: Path) -> Mapping[str, ConstantTable]:
    if space := space_as_read(run):
        return space.constants
    _log.warning("%s: its space.toml cannot be read, so the ranges are the values tried", run)
    return {}


def _distribution(
    table: ConstantTable | None, tried: Sequence[Value], numeric: bool
) -> BaseDistribution:
    """The constant's range, widened to hold a current value that lies outside it.

    Listed numbers are categorical unless `numeric`, as scripts have had them for such runs.
    """
    if numeric and table and table.values:
        return axis_of(table.values, tried)
    if table and table.low is not None and table.high is not None:
        span = Domain.between(table.low, table.high, table.step).numbers
        ends = span[0], span[-1], span[-1] - span[0], *Domain.of(tried).numbers
        if max(map(abs, ends)) <= MAX_EXACT:
            return axis_of(span, tried)
    return distribution_of((table and table.values) or (), tried)


def _trial(
    row: TrialRow, distributions: dict[str, BaseDistribution], verdict: Verdict
) -> FrozenTrial:
    values, scored = dict(zip(distributions, row.candidate, strict=True)), row.speedup is not None
    # No distribution holds a rule.
    rules = {key: value for key, value in values.items() if is_rule(value)}
    params = {key: value for key, value in values.items() if key not in rules}
    unscored = TrialState.FAIL if row.status == "failed" else TrialState.PRUNED
    return optuna.trial.create_trial(
        state=TrialState.COMPLETE if scored else unscored,
        value=row.speedup,
        params=params,
        distributions={key: distributions[key] for key in params},
        user_attrs={
            "status": row.status,
            "worst_ratio": row.worst_ratio,
            "cause": row.cause,
            "evidence": verdict.evidence,
            "current": values == verdict.current,
            "chosen": values == verdict.chosen,
            **({"rules": rules} if rules else {}),
        },
        # Optuna passes over a trial that breaks a constraint when it looks for the best.
        constraints={GUARD: float(row.status != "ok")} if scored else None,
    )
