"""Metrics before and after, in the words that every format of a report shares."""

from math import isinf

from tuner.records import Metric, planned_metric
from tuner.verdict import Verdict
from tuner.verdict.workloads import Comparison, MetricFigures

_DIGITS = range(5, 18)
_MAX_IN_FULL = 1e15


def evidence_of(verdict: Verdict, name: str) -> str:
    """Where a metric's figures are from. A plan's are never measured, whatever the times are."""
    planned = any(planned_metric(row.plan or {}, name) is not None for row in verdict.comparisons)
    return "planned" if planned else verdict.evidence


def metric_text(verdict: Verdict, worst: MetricFigures, arrow: str = "→") -> str:
    """Its figures, where they are from, and its limit."""
    text = worst_text(verdict, worst, arrow)
    if len(verdict.comparisons) > 1:
        which = "its worst workload, " if verdict.verdict == "improved" else ""
        text += f", on {which}{worst.workload}"
    return f"{text}; {limit_text(worst)}"


def worst_text(verdict: Verdict, worst: MetricFigures, arrow: str = "→") -> str:
    """Such as `1,000 → 900 measured, 10.0% better`."""
    figures = change_text(worst.before, worst.after, arrow)
    return f"{figures} {evidence_of(verdict, worst.name)}, {loss_text(worst.loss)}"


def cell_text(comparison: Comparison, metric: Metric, arrow: str = "→") -> str:
    """A metric on one workload, or nothing if it has no figures there."""
    if (change := comparison.metrics.get(metric.name)) is None:
        return ""
    text = change_text(change.before, change.after, arrow)
    loss = metric.loss(change.before, change.after)
    return f"{text} ({loss_text(loss)})" if loss else text


def change_text(before: float, after: float, arrow: str = "→") -> str:
    """With as many digits as it takes to tell the two apart."""
    if before == after:
        return _figure_text(before, _DIGITS[0])
    pairs = ((_figure_text(before, digits), _figure_text(after, digits)) for digits in _DIGITS)
    return next(f"{old} {arrow} {new}" for old, new in pairs if old != new)


def loss_text(loss: float) -> str:
    if not loss:
        return "unchanged"
    word = "worse" if loss > 0 else "better"
    if isinf(loss):
        return word
    return f"under 0.1% {word}" if abs(loss) < 0.0005 else f"{abs(loss):,.1%} {word}"


def limit_text(metric: Metric | MetricFigures) -> str:
    limit = f"at most {100 * metric.max_loss:g}%" if metric.max_loss else "no"
    return f"{metric.better} is better, and it may get {limit} worse"


def _figure_text(value: float, digits: int) -> str:
    """A count, such as of bytes, is given whole."""
    if 10 ** (digits - 1) <= abs(value) < _MAX_IN_FULL:
        return f"{value:,.0f}"
    return f"{value:,.{digits}g}"
