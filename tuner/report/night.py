"""The results of a nightly job, as text and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from math import inf
from typing import Any

from tuner.report.fields import applied_json, verdict_json
from tuner.report.ranking import Row, counts_text, night_row, ranked, verdict_row, with_step
from tuner.report.summary import applied_text, verdict_text
from tuner.report.text import columns, counted, one_line, step_text
from tuner.store.history import Night
from tuner.store.patches import PatchNote
from tuner.verdict import Verdict
from tuner.verdict.writeback import Applied
from tuner.writeback.patches import Patch

MAX_IN_FULL = 20  # spaces; a night with more gives each a line
_LARGEST_GAINS = 10
_MAX_CAUSE = 100


@dataclass(frozen=True)
class NightResult:
    space: str
    night: Night
    verdict: Verdict | None = None
    patches: Sequence[Patch] = ()
    applied: Applied | None = None
    withheld: str | None = None  # why a verdict that could be accepted is not offered
    share: float = inf  # seconds
    priority: str | None = None  # why the space had priority
    outlier: float | None = None  # tonight's time / the usual one, if no other night shows it
    warnings: Sequence[str] = ()
    unchanged: bool = False  # if so, the verdict is an earlier night's
    skipped: str | None = None  # why it was not tuned, though nothing is wrong with it
    joined: tuple[str, ...] = ()  # the other spaces whose changes are in one patch with its own
    carrier: Sequence[Patch] = ()  # another space's patches, if those hold its changes

    @property
    def patch_note(self) -> PatchNote:
        patches = [*self.carrier, *self.patches]
        files, changes_source = tuple(p.file for p in patches), any(p.sources for p in patches)
        return PatchNote(files, changes_source, bool(self.applied), self.withheld, self.joined)

    @cached_property
    def row(self) -> Row:
        if self.skipped:
            return Row(self.space, "skipped", self.skipped)
        if self.verdict is None:
            return with_step(night_row(self.space, self.night), self.night)
        row = verdict_row(self.space, self.verdict, self.patch_note, self.night.error)
        return with_step(row, self.night)

    @property
    def needs_attention(self) -> bool:
        night = self.night
        if self.skipped:
            return False
        return bool(night.error or night.step or not night.current_us or self.all_failed)

    @property
    def all_failed(self) -> bool:
        """Whether other candidates were tried, and each of them failed."""
        failed = sum(group.trials for group in self.verdict.failures) if self.verdict else 0
        return bool(self.verdict and 0 < failed == self.verdict.trials - 1)

    @property
    def step_text(self) -> str | None:
        step = self.night.step
        return f"{step_text(step)} ({self.night.evidence})" if step else None

    @property
    def outlier_text(self) -> str | None:
        if (ratio := self.outlier) is None:
            return None
        return (
            f"the current constants took {abs(ratio - 1):.1%} {'more' if ratio > 1 else 'less'} "
            f"time than usual ({self.night.evidence}); one night alone may be noise"
        )


def night_result_text(entry: NightResult) -> str:
    if entry.skipped:
        return f"{entry.space}: skipped: {entry.skipped}"
    if entry.verdict is None:
        return f"{entry.space}: could not be tuned"
    rows = [("STEP", entry.step_text), ("note", entry.outlier_text), ("no patch", entry.withheld)]
    rows += [("patch", f"{patch.file}, for `git apply` in {patch.top}") for patch in entry.patches]
    if entry.joined:
        where = "".join(f": {patch.file}" for patch in entry.carrier)
        rows.append(("note", f"one patch with {', '.join(entry.joined)}{where}"))
    if entry.unchanged:
        rows.append(("note", "nothing has changed since that run, so it was not tuned again"))
    changes = entry.verdict.changes_constants
    if changes and entry.patches and not entry.patch_note.changes_source:
        flag = "; --allow-modelled writes C++" if entry.verdict.evidence == "modelled" else ""
        rows.append(("note", f"it has the record only, and changes no source{flag}"))
    lines = columns((name, text) for name, text in rows if text)
    lines += [applied_text(entry.applied)] if entry.applied else []
    return "\n\n".join(filter(None, [verdict_text(entry.verdict), "\n".join(lines)]))


def night_result_line(entry: NightResult) -> str:
    row = entry.row
    parts = [
        f"{row.gain_text}, {row.evidence}" if row.gain else "",
        row.rule,
        "unchanged" if entry.unchanged else "",
        "" if entry.verdict else one_line(row.reason, _MAX_CAUSE),
        one_line(row.patch_text, _MAX_CAUSE) if row.held_back else "",
        "STEP in performance" if entry.night.step else "",
    ]
    return "; ".join(filter(None, [f"{row.name}: {row.status}", *parts]))


def night_totals_text(entries: Sequence[NightResult]) -> str:
    rows = ranked([entry.row for entry in entries], {})
    gains = [
        (row.name, row.gain_text, row.evidence, row.tests, _patch_cell(row))
        for row in rows[:_LARGEST_GAINS]
        if row.gain
    ]
    table = columns([("largest gains", "gain", "evidence", "tests", "patch"), *gains])
    return "\n".join([f"{counted(len(rows), 'space')}: {counts_text(rows)}", *table * bool(gains)])


def _patch_cell(row: Row) -> str:
    names = [file.name for file in row.patches if row.has_patch]
    return "; ".join(filter(None, [*names, row.rule, one_line(row.patch_text, _MAX_CAUSE)]))


def night_result_json(entry: NightResult) -> dict[str, Any]:
    night = entry.night
    fields = verdict_json(entry.verdict) if entry.verdict else {"space": entry.space}
    fields |= applied_json(entry.applied) if entry.applied else {}
    fields |= {"withheld": entry.withheld} if entry.withheld else {}
    fields |= {"error": night.error} if night.error else {}
    return fields | {
        "warnings": entry.warnings,
        "patches": [{"file": str(patch.file), "top": str(patch.top)} for patch in entry.patches],
        "step": night.step and asdict(night.step),
        "seconds": night.seconds,
        "share_seconds": round(entry.share, 1) if entry.share < inf else None,
        "favour": entry.priority,
        "unchanged": entry.unchanged,
        "skipped": entry.skipped,
        "joined": entry.joined,
    }
