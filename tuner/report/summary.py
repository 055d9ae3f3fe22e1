"""A verdict and its write-back, as the terminal shows them."""

from collections.abc import Iterator, Sequence

from tuner.report.checks import check_rows, updates
from tuner.report.metrics import cell_text, metric_text
from tuner.report.model_error import model_rows
from tuner.report.text import (
    by_hand_text,
    calibration_text,
    columns,
    confirmation_text,
    counted,
    headroom_text,
    labels_text,
    one_line,
    ratio_text,
    search_text,
    sensitivity_text,
    speedup_text,
    uncertainty_text,
    usage_rows,
    value_text,
    values_text,
)
from tuner.report.why import contribution_text, piece_rows, plan_change, plan_text, suggestion_text
from tuner.verdict import Verdict
from tuner.verdict.candidates import FailureGroup, Finalist
from tuner.verdict.writeback import Applied, Change

_MAX_WORKLOADS = 24
_MAX_CAUSES = 8
_MAX_UPDATES = 20
_MAX_LITERAL = 200

Row = tuple[str, str]


def verdict_text(verdict: Verdict) -> str:
    lines, parts = [], (_result_rows, _metric_rows, check_rows, _finalist_rows, _run_rows)
    if failure := verdict.test_failure:
        lines.append(f"{verdict.space}: the winner FAILS the space's test: {failure}")
    lines += [
        f"{verdict.space}: {verdict.verdict} ({verdict.basis})",
        *columns(_constant_rows(verdict)),
        *_rule_table(verdict),
        "",
        *columns(row for rows in parts for row in rows(verdict)),
        *_update_lines(verdict),
        *_soc_table(verdict),
        *_workload_table(verdict),
        *_failure_lines(verdict.failures, verdict.trials),
        *_suggestion_lines(verdict),
    ]
    return "\n".join(lines)


def applied_text(applied: Applied) -> str:
    lines = [f"  wrote {change_text(change)}" for change in applied.changes]
    if not (lines or applied.left_behind):
        lines.append("  no source needed a change")
    lines.append(f"  accepted in {applied.record}")
    if applied.left_behind:
        lines.append(f"  {left_behind_text(applied)}")
    return "\n".join(lines)


def left_behind_text(applied: Applied) -> str:
    groups: dict[tuple[str, str], list[str]] = {}
    for place in applied.left_behind:
        value = f"{place.name}={value_text(place.value)}"
        groups.setdefault((place.file, place.why), []).append(value)
    lines = [f"    {file}: {' '.join(values)} ({why})" for (file, why), values in groups.items()]
    return "\n".join(["not written:", *lines])


def change_text(change: Change) -> str:
    old, new = value_text(change.old), value_text(change.new)
    return f"{change.file}:{change.line}: {change.name} {old} -> {new}"


def _constant_rows(verdict: Verdict) -> Iterator[Row]:
    for name, current in verdict.current.items():
        old, new = value_text(current), value_text(verdict.chosen[name])
        text = f"{old} -> {new}" if new != old else f"{old}, unchanged"
        note = contribution_text(verdict, name)
        yield name, f"{text} ({note})" if note else text


def _result_rows(verdict: Verdict) -> Iterator[Row]:
    over = counted(len(verdict.comparisons), "workload")
    if held_out := sum(comparison.workload.holdout for comparison in verdict.comparisons):
        over += f", {held_out} held out from the search"
    speedup = speedup_text(verdict.speedup, verdict.interval)
    if verdict.verdict == "repaired":
        yield "speedup", f"none is claimed; the chosen constants work on {over}"
        yield "why", verdict.reason
        return
    if verdict.verdict == "inconclusive":
        yield "speedup", f"none confirmed, over {over}"
    else:
        yield "speedup", f"{speedup} {verdict.evidence}, over {over}"
    if verdict.verdict != "improved":
        yield "worst workload", "none is slower, as nothing changes"
        yield "why", verdict.reason
        if verdict.best != verdict.current:
            yield "best candidate", values_text(verdict.best)
        return
    if by_hand := by_hand_text(verdict):
        yield "set by hand", f"{by_hand}: no patch sets that, and the speedup rests on it"
    best = min(verdict.comparisons, key=lambda comparison: comparison.ratio)
    yield "best workload", f"{ratio_text(best.ratio)}: {best.workload.label}"
    yield from _plan_rows(verdict, "most")
    yield "worst workload", f"{ratio_text(verdict.worst_ratio)}: {verdict.worst_workload}"
    yield from _plan_rows(verdict, "least")
    if uncertainty := verdict.doubt:
        yield "model uncertainty", uncertainty_text(uncertainty, verdict.interval)
        if term := sensitivity_text(uncertainty):
            yield "depends most on", term


def _plan_rows(verdict: Verdict, gains: str) -> Iterator[Row]:
    if change := plan_change(verdict, gains):
        yield "  its plan", plan_text(change, "->")
        said = gains == "least" and change.work == verdict.plan_changes[0].work
        if change.work and not said:
            yield "  its work", change.work


def _metric_rows(verdict: Verdict) -> Iterator[Row]:
    for worst in verdict.metrics:
        yield f"metric {worst.name}", metric_text(verdict, worst, "->")


def _finalist_rows(verdict: Verdict) -> Iterator[Row]:
    for number, finalist in enumerate(verdict.finalists, start=1):
        explained_above = number == 1 and finalist.reason in verdict.reason
        if finalist.outcome != "passed" and not explained_above:
            yield f"finalist {number}", f"{values_text(finalist.values)} {finalist.reason}"
        if finalist.outcome == "unsettled":
            yield from _undecided_rows(finalist)
    if risky := verdict.set_aside:
        yield "riskier candidate", f"{values_text(risky.values)} {risky.reason}"


def _undecided_rows(finalist: Finalist) -> Iterator[Row]:
    if finalist.speedup:
        yield "  its speedup", f"{speedup_text(finalist.speedup, finalist.interval)}, unconfirmed"
    if finalist.unsettled:
        yield "  may be too slow on", labels_text(finalist.unsettled)
    if runs := finalist.runs_to_settle:
        pairs = f"with --pairs {finalist.pairs_to_settle} or more and the time for them"
        yield "  needed to decide", f"about {runs:,} more measurements, {pairs}"


def _run_rows(verdict: Verdict) -> Iterator[Row]:
    if headroom := headroom_text(verdict):
        yield "headroom", headroom
    yield from model_rows(verdict)
    for source in verdict.calibrations:
        yield "calibration", calibration_text(source)
    yield "search", f"{search_text(verdict)}, {counted(verdict.measurements, 'measurement')}"
    yield "confirmation", confirmation_text(verdict)
    if verdict.reused:
        yield "reused", counted(verdict.reused, "earlier measurement")
    if verdict.test:
        yield "test", verdict.test
    yield from usage_rows(verdict)
    yield "run", str(verdict.run)
    yield "curve", str(verdict.curve)


def _rule_table(verdict: Verdict) -> list[str]:
    rows = piece_rows(verdict)
    return ["", *columns(rows)] if rows else []


def _suggestion_lines(verdict: Verdict) -> list[str]:
    if not (rule := verdict.suggested_rule):
        return []
    return ["", f"  {suggestion_text(rule)}", *(f"    {line}" for line in rule.toml.splitlines())]


def _update_lines(verdict: Verdict) -> list[str]:
    lines = [
        f"  {each.file}:{each.line}: {each.test}: "
        f"{one_line(each.old, _MAX_LITERAL)} -> {one_line(each.new, _MAX_LITERAL)}"
        for each in updates(verdict)
    ]
    if more := lines[_MAX_UPDATES:]:
        lines[_MAX_UPDATES:] = [f"  and {counted(len(more), 'other literal')}, in verdict.json"]
    return ["", *lines] if lines else []


def _soc_table(verdict: Verdict) -> list[str]:
    bests = verdict.own_bests
    if bests and verdict.rule and all(best.values == verdict.chosen for best in bests):
        # No SoC has been given a rule of its own.
        speedups = ((best.soc, f"{best.shared_speedup:.3f}x") for best in bests)
        return ["", *columns([("SoC", "speedup"), *speedups])]
    rows = [
        (
            best.soc,
            f"{best.shared_speedup:.3f}x",
            f"{best.speedup:.3f}x" + ("" if best.confirmed else ", unconfirmed"),
            ratio_text(1 + best.cost),
            values_text(best.values),
        )
        for best in bests
    ]
    header = "SoC", "shared values", "if tuned alone", "cost of sharing", "values if tuned alone"
    return ["", *columns([header, *rows])] if rows else []


def _workload_table(verdict: Verdict) -> list[str]:
    """The workloads that were measured in pairs, the worst first."""
    metrics = verdict.guarded_metrics
    rows = [
        (
            speedup_text(1 / row.ratio, row.interval),
            str(row.pairs),
            *(cell_text(row, metric, "->") for metric in metrics),
            row.workload.label,
        )
        for row in sorted(verdict.comparisons, key=lambda row: -row.ratio)
        if row.pairs
    ]
    header = "speedup", "pairs", *(metric.name for metric in metrics), "workload"
    lines = columns([header, *rows[:_MAX_WORKLOADS]])
    if len(rows) > _MAX_WORKLOADS:
        lines.append(f"  and {len(rows) - _MAX_WORKLOADS:,} that gain more")
    return ["", *lines] if rows else []


def _failure_lines(groups: Sequence[FailureGroup], trials: int) -> list[str]:
    """A search that lost candidates says so, or `kept` could hide a broken build."""
    if not groups:
        return []
    failed = sum(group.trials for group in groups)
    lines = ["", f"  {failed:,} of {counted(trials, 'trial')} failed"]
    for group in groups[:_MAX_CAUSES]:
        such_as = "such as " if group.trials > 1 else ""
        see = f"; see {group.logs[0]}" if group.logs else ""
        lines.append(f"  {group.trials:>5,}  {group.kind}: {group.cause}")
        lines.append(f"         {such_as}{values_text(group.values)}{see}")
    if more := groups[_MAX_CAUSES:]:
        lines.append(f"  and {counted(len(more), 'other cause')}, in trials.csv")
    return lines
