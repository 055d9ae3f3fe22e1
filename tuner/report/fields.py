"""A verdict and its write-back, as `--json` prints them. Scripts rely on these names."""

from dataclasses import asdict
from math import isfinite
from typing import Any

from tuner.verdict import Verdict
from tuner.verdict.workloads import MetricFigures
from tuner.verdict.writeback import Applied, Change


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    names = (
        "space verdict evidence current best chosen speedup worst_ratio worst_workload trials "
        "measurements whole_space reason backend socs interval confirmation_measurements test "
        "hangs_on attempt reused builds contributions put_back warnings headroom "
        "headroom_may_be_noise"
    )
    suggested = verdict.suggested_rule
    return {name: getattr(verdict, name) for name in names.split()} | {
        "run": str(verdict.run),
        "curve": str(verdict.curve),
        "finalists": [*map(asdict, verdict.finalists)],
        "failures": [*map(asdict, verdict.failures)],
        "test_failure": verdict.test_failure and str(verdict.test_failure),
        "calibrations": [*map(asdict, verdict.calibrations)],
        "doubt": verdict.doubt and asdict(verdict.doubt),
        "set_aside": verdict.set_aside and asdict(verdict.set_aside),
        "own_bests": [asdict(best) | {"cost": best.cost} for best in verdict.own_bests],
        "time_spent": verdict.time_spent and asdict(verdict.time_spent),
        "machine": verdict.machine and asdict(verdict.machine),
        "unlisted": verdict.unlisted and asdict(verdict.unlisted),
        "tiling_tests": verdict.tiling_tests and asdict(verdict.tiling_tests),
        "rule": verdict.rule and asdict(verdict.rule),
        "suggested_rule": suggested and asdict(suggested) | {"toml": suggested.toml},
        "plan_changes": [*map(asdict, verdict.plan_changes)],
        "l2": verdict.l2,
        "model_error": verdict.model_error and asdict(verdict.model_error),
        "workloads": [*map(asdict, verdict.workloads)],
        "metrics": [*map(_metric_json, verdict.metrics)],
    }


def _metric_json(figures: MetricFigures) -> dict[str, Any]:
    """Any change from 0 is an infinite share, which JSON cannot spell."""
    return asdict(figures) | {"loss": figures.loss if isfinite(figures.loss) else None}


def applied_json(applied: Applied) -> dict[str, Any]:
    return {
        "changes": [change_json(change) for change in applied.changes],
        "left_behind": [*map(asdict, applied.left_behind)],
        "record": str(applied.record),
    }


def change_json(change: Change) -> dict[str, Any]:
    return asdict(change) | {"file": str(change.file)}
