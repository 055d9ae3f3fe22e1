"""A verdict and its write-back, for a person."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from tuner.records import Interval
from tuner.verdict import (
    Applied,
    CalibrationSource,
    Change,
    Comparison,
    FailureGroup,
    Finalist,
    ModelUncertainty,
    SocBest,
    Verdict,
)

if TYPE_CHECKING:  # the store is slow to import, and `tuner set` needs none of it
    from tuner.store.history import Step

_MAX_LISTED = 24
_MAX_CAUSES = 8


def verdict_text(verdict: Verdict) -> str:
    improved, evidence = verdict.verdict == "improved", verdict.evidence
    rows = [
        (key, f"{old} -> {new}" if (new := verdict.chosen[key]) != old else f"{old}, unchanged")
        for key, old in verdict.current.items()
    ]
    lines = [f"{verdict.space}: {verdict.verdict} ({verdict.basis})", *columns(rows), ""]
    if failure := verdict.test_failure:
        lines.insert(0, f"{verdict.space}: the winner FAILS the space's test: {failure}")

    held_out = sum(each.workload.holdout for each in verdict.comparisons)
    over = counted(len(verdict.comparisons), "workload")
    if held_out:
        over += f", {held_out} held out"
    rows = [
        ("speedup", f"{speedup_text(verdict.speedup, verdict.interval)} {evidence}, over {over}")
    ]
    if improved:
        best = min(verdict.comparisons, key=lambda each: each.ratio)
        rows += [
            ("best workload", f"{ratio_text(best.ratio)}: {best.workload.label}"),
            ("worst workload", f"{ratio_text(verdict.worst_ratio)}: {verdict.worst_workload}"),
            *_doubt_rows(verdict.doubt),
        ]
    else:
        rows += [("worst workload", "none is slower, as nothing changes"), ("why", verdict.reason)]
        if verdict.best != verdict.current:
            rows += [("best candidate", values_text(verdict.best))]
    for number, finalist in enumerate(verdict.finalists, start=1):
        told = finalist.outcome == "passed" or (number == 1 and finalist.reason in verdict.reason)
        if not told:
            rows += [(f"finalist {number}", f"{values_text(finalist.values)} {finalist.reason}")]
        if finalist.outcome == "unsettled":
            rows += _unsettled_rows(finalist)
    if bold := verdict.set_aside:
        rows += [("set aside", f"{values_text(bold.values)} {bold.reason}")]
    rows += [("calibration", _provenance(each)) for each in verdict.calibrations]
    measurements = counted(verdict.measurements, "measurement")
    whole = " (the whole space)" if verdict.whole_space else ""
    rows += [
        ("search", f"{counted(verdict.trials, 'trial')}{whole}, {measurements}"),
        ("confirmation", confirmation_text(verdict)),
        *([("reused", counted(verdict.reused, "earlier measurement"))] if verdict.reused else []),
        *([("test", verdict.test)] if verdict.test else []),
        ("run", str(verdict.run)),
        ("curve", str(verdict.curve)),
    ]
    lines += (
        columns(rows) + _own_best_lines(verdict.own_bests) + _paired_lines(verdict.comparisons)
    )
    return "\n".join(lines + _failure_lines(verdict.failures, verdict.trials))


def confirmation_text(verdict: Verdict) -> str:
    text = counted(verdict.confirmation_measurements, "measurement")
    again = verdict.attempt > 1 and verdict.finalists
    return text + (f"; attempt {verdict.attempt}, so the test was stricter" if again else "")


def step_text(step: "Step") -> str:
    where = "; ".join(step.workloads[:3]) + "; and more" * (len(step.workloads) > 3)
    commits = [
        f"{name} {f'{before[:12]}..' if before else 'at '}{after[:12]}"
        for name, (before, after) in step.changes.items()
    ]
    advice = "look at the machine, and for uncommitted edits"
    still = f", with no new commit (at {step.commit[:12]}); {advice}" if step.commit else ""
    return (
        f"the current constants take {abs(step.ratio - 1):.1%} "
        f"{'more' if step.ratio > 1 else 'less'} time{f' on {where}' if where else ''} since the "
        f"night of {night_text(step.night)}"
        + (f", which brought the commits {', '.join(commits)}" if commits else still)
        + "; the constants themselves changed then" * step.new_constants
    )


def night_text(started: str) -> str:
    """Stored moments are in UTC."""
    return f"{started[:10]} {started[11:16]} UTC"


def _doubt_rows(doubt: ModelUncertainty | None) -> list[tuple[str, str]]:
    if doubt is None:
        return []
    over = f"the range is over {counted(doubt.plausible, 'plausible calibration')}"
    rows = [("doubt", f"{over}; the worst workload on any: {ratio_text(doubt.worst_ratio)}")]
    return rows + [("hangs on", doubt.blame)] * bool(doubt.hangs_on)


def _provenance(each: CalibrationSource) -> str:
    timed = f", from timings on {spans(each.cores)} cores" if each.cores else ""
    return each.file + timed + ", with this kernel's own terms" * each.own_terms


def _own_best_lines(bests: Sequence[SocBest]) -> list[str]:
    rows = [
        (
            each.soc,
            f"{each.shared_speedup:.3f}x",
            f"{each.speedup:.3f}x" + ", unconfirmed" * (not each.confirmed),
            ratio_text(1 + each.cost),
            values_text(each.values),
        )
        for each in bests
    ]
    header = "SoC", "shared choice", "its own best", "sharing costs", "its own values"
    return ["", *columns([header, *rows])] if rows else []


def _failure_lines(groups: Sequence[FailureGroup], trials: int) -> list[str]:
    """A search that lost candidates says so, or `kept` could hide a broken build."""
    lines = ["", f"  {sum(each.trials for each in groups):,} of {counted(trials, 'trial')} failed"]
    for each in groups[:_MAX_CAUSES]:
        lines.append(f"  {each.trials:>5,}  {each.kind}: {each.cause}")
        see = f"; see {each.logs[0]}" if each.logs else ""
        lines.append(f"         {'such as ' * (each.trials > 1)}{values_text(each.values)}{see}")
    if more := groups[_MAX_CAUSES:]:
        lines.append(f"  and {counted(len(more), 'other cause')}, in trials.csv")
    return lines if groups else []


def _unsettled_rows(finalist: Finalist) -> list[tuple[str, str]]:
    rows = []
    if finalist.speedup:
        rows += [
            ("  its speedup", speedup_text(finalist.speedup, finalist.interval) + ", unconfirmed")
        ]
    if labels := finalist.unsettled:
        more = f"; and {len(labels) - 3} more" if len(labels) > 3 else ""
        rows += [("  unsettled", "; ".join(labels[:3]) + more)]
    if runs := finalist.runs_to_settle:
        pairs = f"up to {finalist.pairs_to_settle:,} pairs a workload"
        rows += [("  to settle it", f"about {runs:,} more runs, {pairs}")]
    return rows


def _paired_lines(comparisons: Sequence[Comparison]) -> list[str]:
    """The workloads that were measured in pairs, the worst first."""
    paired = sorted((each for each in comparisons if each.pairs), key=lambda each: -each.ratio)
    rows = [
        (speedup_text(1 / c.ratio, c.interval), str(c.pairs), c.workload.label) for c in paired
    ]
    lines = columns([("speedup", "pairs", "workload"), *rows[:_MAX_LISTED]])
    if len(rows) > _MAX_LISTED:
        lines.append(f"  and {len(rows) - _MAX_LISTED:,} that gain more")
    return ["", *lines] if rows else []


def speedup_text(speedup: float, interval: Interval) -> str:
    low, high = interval
    if low == high:
        return f"{speedup:.3f}x"
    return f"{speedup:.3f}x ({f'{low:.3f}' if low else '?'} to {f'{high:.3f}' if high else '?'})"


def values_text(values: Mapping[str, int]) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())


def applied_text(applied: Applied) -> str:
    lines = [f"  wrote {change_text(change)}" for change in applied.changes]
    lines = [*(lines or ["  no source needed a change"]), f"  accepted in {applied.record}"]
    if applied.left_behind:
        lines.append(f"  {left_behind_text(applied)}")
    return "\n".join(lines)


def left_behind_text(applied: Applied) -> str:
    groups: dict[tuple[str, str], list[str]] = {}
    for each in applied.left_behind:
        groups.setdefault((each.file, each.why), []).append(f"{each.name}={each.value}")
    lines = [f"    {file}: {' '.join(values)} ({why})" for (file, why), values in groups.items()]
    return "\n".join(["left behind, not written:", *lines])


def change_text(change: Change) -> str:
    return f"{change.file}:{change.line}: {change.name} {change.old} -> {change.new}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spans(counts: Sequence[int]) -> str:
    """Rising counts, in few words."""
    if len(counts) > 6:
        return f"{counts[0]} to {counts[-1]}"
    return " and ".join(filter(None, [", ".join(map(str, counts[:-1])), str(counts[-1])]))


def columns(rows: Iterable[Sequence[str]]) -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def ratio_text(ratio: float) -> str:
    return "same time" if ratio == 1 else f"{ratio - 1:+.2%} time"
