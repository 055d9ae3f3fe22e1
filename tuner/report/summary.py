"""A verdict and its write-back, for a person and for a script."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from tuner.records import Applied, Change, Verdict


def verdict_text(verdict: Verdict) -> str:
    improved, evidence = verdict.verdict == "improved", verdict.evidence
    rows = [
        (key, f"{old} -> {new}" if (new := verdict.chosen[key]) != old else f"{old}, unchanged")
        for key, old in verdict.current.items()
    ]
    lines = [f"{verdict.space}: {verdict.verdict} ({verdict.basis})", *columns(rows), ""]

    held_out = sum(each.workload.holdout for each in verdict.comparisons)
    over = counted(len(verdict.comparisons), "workload")
    if held_out:
        over += f", {held_out} held out"
    best = min(verdict.comparisons, key=lambda each: each.ratio)
    rows = [("speedup", f"{verdict.speedup:.3f}x {evidence}, over {over}")]
    if improved:
        rows += [
            ("best workload", f"{_change(best.ratio)}: {best.workload.label}"),
            ("worst workload", f"{_change(verdict.worst_ratio)}: {verdict.worst_workload}"),
        ]
    else:
        rows += [("worst workload", "none is slower, as nothing changes"), ("why", verdict.reason)]
        if verdict.best != verdict.current:
            rows += [("best candidate", " ".join(f"{k}={v}" for k, v in verdict.best.items()))]
    measurements = counted(verdict.measurements, "measurement")
    whole = " (the whole space)" if verdict.whole_space else ""
    rows += [
        ("search", f"{counted(verdict.trials, 'trial')}{whole}, {measurements}"),
        ("run", str(verdict.run)),
        ("curve", str(verdict.curve)),
    ]
    return "\n".join(lines + columns(rows))


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    names = (
        "space verdict evidence current best chosen speedup worst_ratio worst_workload trials "
        "measurements whole_space reason backend socs"
    )
    paths = {"run": str(verdict.run), "curve": str(verdict.curve)}
    return {name: getattr(verdict, name) for name in names.split()} | paths


def applied_text(applied: Applied) -> str:
    lines = [f"  wrote {change_text(change)}" for change in applied.changes]
    lines = [*(lines or ["  no source needed a change"]), f"  accepted in {applied.record}"]
    if applied.left_behind:
        lines.append(f"  {left_behind_text(applied)}")
    return "\n".join(lines)


def left_behind_text(applied: Applied) -> str:
    by_file: dict[str, list[str]] = {}
    for twin in applied.left_behind:
        by_file.setdefault(twin.file, []).append(f"{twin.name}={twin.value}")
    lines = [f"    {file}: {' '.join(values)}" for file, values in by_file.items()]
    return "\n".join(["twins left behind, not written:", *lines])


def applied_json(applied: Applied) -> dict[str, Any]:
    return {
        "changes": [change_json(change) for change in applied.changes],
        "left_behind": [*map(asdict, applied.left_behind)],
        "record": str(applied.record),
    }


def change_text(change: Change) -> str:
    return f"{change.file}:{change.line}: {change.name} {change.old} -> {change.new}"


def change_json(change: Change) -> dict[str, Any]:
    return asdict(change) | {"file": str(change.file)}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def columns(rows: Iterable[Sequence[str]]) -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _change(ratio: float) -> str:
    return "same time" if ratio == 1 else f"{ratio - 1:+.2%} time"
