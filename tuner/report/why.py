"""Why a verdict gains what it does: each constant's share, a rule's pieces, and the plans."""

from math import exp, inf, log
from statistics import fmean
from typing import Any

from tuner.errors import first_few
from tuner.report.text import counted, one_line, value_text, values_text
from tuner.space.rule import BY_NAME
from tuner.values import spelt
from tuner.verdict import Verdict
from tuner.verdict.candidates import SuggestedRule
from tuner.verdict.workloads import PlanChange

_MAX_FIELDS, _MAX_NAMES = 5, 3
_MAX_VALUE, _MAX_PRINTED = 24, 60  # characters


def contribution_text(verdict: Verdict, name: str) -> str:
    """What confirmation found of one constant."""
    if name in verdict.put_back:
        return f"the search's {value_text(verdict.put_back[name])} was not shown to add anything"
    if name not in (known := verdict.contributions):
        return ""
    if (ratio := known[name]) is None:
        together = "" if any(known.values()) else f"; together {verdict.speedup:.3f}x"
        return f"cannot be put back alone{together}"
    share = round(log(ratio) / log(verdict.speedup), 2) if verdict.speedup > 1 else 0
    words = "all" if share >= 1 else "none" if share <= 0 else f"{share:.0%}"
    return f"contributes {ratio:.3f}x, {words} of the gain"


def piece_rows(verdict: Verdict) -> list[tuple[str, str, str]]:
    """For each piece of the chosen rule: its sizes, its values, and how its workloads fare."""
    if not ((rule := verdict.rule) and verdict.comparisons):
        return []
    first, rows, above = rule.pieces[0].values, [], None
    varying = [key for key in first if any(p.values[key] != first[key] for p in rule.pieces)]
    for piece in rule.pieces:
        ends = {"above": above, "up to": piece.up_to}
        sizes = " and ".join(f"{word} {end}" for word, end in ends.items() if end is not None)
        low, high = -inf if above is None else above, inf if piece.up_to is None else piece.up_to
        own = [row for row in verdict.comparisons if low < (row.workload.size or 0) <= high]
        outcome = counted(len(own), "workload")
        if own and verdict.verdict == "improved":
            gain = fmean([-log(row.ratio) for row in own], [row.workload.weight for row in own])
            outcome = f"{exp(gain):.3f}x {verdict.evidence}, over {outcome}"
        values = values_text({key: piece.values[key] for key in varying})
        rows.append((f"{'size' if rule.by == BY_NAME else rule.by} {sizes}", values, outcome))
        above = piece.up_to
    return rows


def plan_change(verdict: Verdict, gains: str) -> PlanChange | None:
    return next((change for change in verdict.plan_changes if change.gains == gains), None)


def plan_text(change: PlanChange, arrow: str = "→") -> str:
    """The first fields that differ. Tables and long texts are only named."""
    if not change.before:
        return "unchanged"
    if [*change.before] == ["plan"]:  # as a run printed it
        return f" {arrow} ".join(
            _where_apart(str(change.before["plan"]), str(change.after.get("plan")))
        )
    shown, others = list[str](), list[str]()
    for name, old in change.before.items():
        texts = _field_text(old), _field_text(change.after.get(name))
        is_short = max(map(len, texts)) <= _MAX_VALUE and name != "tiling_data"
        if is_short and len(shown) < _MAX_FIELDS:
            shown.append(f"{name} {texts[0]} {arrow} {texts[1]}")
        else:
            others.append(name)
    # The bytes say nothing more where their fields are known.
    if others := [name for name in others if name != "tiling_data" or len(change.before) == 1]:
        names = first_few(others, _MAX_NAMES)
        return f"{', '.join(shown)}; also {names}" if shown else f"only {names} changed"
    return ", ".join(shown)


def _field_text(value: Any) -> str:
    if value is None:
        return "none"
    text = f"{value:.6g}" if isinstance(value, float) else spelt(value)
    return one_line(f"[{text}]" if isinstance(value, list | tuple) else text, _MAX_VALUE)


def _where_apart(old: str, new: str) -> list[str]:
    """Long texts are shown from just before their first difference."""
    alike = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    start = max(alike - _MAX_VALUE // 2, 0) if max(len(old), len(new)) > _MAX_PRINTED else 0
    room = _MAX_VALUE if start else _MAX_PRINTED
    return ["…" * bool(start) + one_line(text[start:], room) for text in (old, new)]


def suggestion_text(rule: SuggestedRule) -> str:
    if rule.obstacle:
        return f"A rule by size might claim some of the headroom, but {rule.obstacle}"
    return (
        "A rule by size may claim some of the headroom. Add these lines at the end of the space:"
    )
