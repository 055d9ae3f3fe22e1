"""A row for each operator, ranked by what it stands to gain. Every format shows the same rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tuner.report import checks
from tuner.report.text import by_hand_text, labels_text, step_text
from tuner.store.discoveries import Discovery
from tuner.store.history import Night
from tuner.store.patches import PatchNote
from tuner.verdict import Verdict

# Rows that gain alike stand in this order.
STATUSES = (
    "improved",
    "repaired",
    "inconclusive",
    "kept",
    "failed",
    "device only",
    "skipped",
    "not tuned",
    "no constants",
)

_NEEDS_FLAG = "lead: needs --allow-modelled"


@dataclass(frozen=True)
class Row:
    name: str
    status: str
    reason: str = ""
    gain: float | None = None  # only of an improved verdict
    headroom: float | None = None
    evidence: str = ""
    tests: str = ""
    patches: tuple[Path, ...] = ()
    has_patch: bool = False  # one that changes a source, and not only the record
    patch_text: str = ""  # what else to know of the patches, or why there is none
    held_back: bool = False
    alert: str = ""  # trouble that the status does not show
    rule: str = ""  # what the chosen values go by, if they are a rule
    left_alone: Mapping[str, str] = field(default_factory=dict)  # why, by constant

    @property
    def is_lead(self) -> bool:
        return self.gain is not None and self.evidence == "modelled"

    @property
    def rank(self) -> tuple[float, int, float]:
        return -(self.gain or 0), STATUSES.index(self.status), -(self.headroom or 0)

    @property
    def gain_text(self) -> str:
        if self.gain is None:
            return ""
        return f"{self.gain:.3f}x" + (" lead" if self.is_lead else "")


def verdict_row(name: str, verdict: Verdict, note: PatchNote | None, error: str | None) -> Row:
    """There is no `note` unless a night has offered the verdict."""
    failure, rule = checks.failure_text(verdict), verdict.rule
    held = failure or (note and note.withheld) or error
    return Row(
        name,
        verdict.verdict,
        "" if verdict.verdict == "improved" else verdict.reason,
        gain=verdict.speedup if verdict.verdict == "improved" else None,
        headroom=verdict.headroom,
        evidence=verdict.evidence if verdict.comparisons else "",
        tests=checks.tests_word(verdict),
        patches=note.files if note else (),
        has_patch=bool(note and note.changes_source),
        patch_text=f"held back: {held}" if held else _patch_text(verdict, note),
        held_back=bool(held),
        rule=f"a rule by {rule.by}, in {len(rule.pieces)} pieces" if rule else "",
    )


def night_row(name: str, night: Night) -> Row:
    """Of a night that has no run to show."""
    if night.verdict is None:
        return Row(name, "failed" if night.error else "not tuned", night.error or night.reason)
    gain = night.speedup if night.verdict == "improved" else None
    row = Row(name, night.verdict, night.reason, gain, evidence=night.evidence or "")
    return replace(row, patch_text="the run's folder is gone")


def with_step(row: Row, night: Night | None) -> Row:
    if not (night and night.step):
        return row
    return replace(row, alert=f"performance changed: {step_text(night.step)} ({night.evidence})")


def with_discovery(row: Row, discoveries: Mapping[str, Discovery]) -> Row:
    if (found := discoveries.get(row.name)) is None:
        return row
    if row.status in ("skipped", "not tuned") and found.status != "modelled":
        reason = found.reason or (row.reason if row.status == "skipped" else "")
        row = replace(row, status=found.status.replace("_", " "), reason=reason)
    return replace(row, left_alone=found.left_alone)


def untuned(rows: Iterable[Row], discoveries: Mapping[str, Discovery]) -> list[Row]:
    """A row for each discovered operator that has none."""
    names = sorted(discoveries.keys() - {row.name for row in rows})
    return [Row(name, "not tuned", "no run is stored") for name in names]


def ranked(rows: Sequence[Row], discoveries: Mapping[str, Discovery]) -> list[Row]:
    whole = (with_discovery(row, discoveries) for row in (*rows, *untuned(rows, discoveries)))
    return sorted(whole, key=lambda row: row.rank)


def counts(rows: Sequence[Row]) -> dict[str, int]:
    found = Counter(row.status for row in rows)
    return {status: found[status] for status in STATUSES if found[status]}


def counts_text(rows: Sequence[Row]) -> str:
    parts = {status: f"{count:,} {status}" for status, count in counts(rows).items()}
    if leads := sum(row.is_lead for row in rows):
        parts["improved"] += f" ({leads:,} modelled)"
    return ", ".join(parts.values())


def _patch_text(verdict: Verdict, note: PatchNote | None) -> str:
    record_only = "the record only" if note and note.files and not note.changes_source else ""
    if not verdict.changes_constants:
        return record_only
    parts = [record_only, "applied" if note and note.applied and note.changes_source else ""]
    if note and note.joined:
        parts.append(f"one patch with {labels_text(note.joined)}")
    if any("--allow-modelled" in place.why for place in verdict.left_behind):
        parts.append(f"{_NEEDS_FLAG} for C++" if note and note.changes_source else _NEEDS_FLAG)
    elif by_hand := by_hand_text(verdict):
        parts.append(f"set by hand: {by_hand}")
    elif not (note and note.files):
        parts.append("none is needed" if note else "no night has made one")
    return "; ".join(filter(None, parts))
