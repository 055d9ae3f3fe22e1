"""What one night made of one space, for a person and for a script."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import inf
from pathlib import Path
from typing import Any

from tuner.report import summary
from tuner.report.fields import applied_json, verdict_json
from tuner.store.history import Night
from tuner.verdict import Applied, Verdict


@dataclass(frozen=True)
class Patch:
    repository: str | None  # its name, unless it is the workspace's
    top: Path  # where `git apply` takes it
    data: bytes
    sources: tuple[Path, ...]  # none if it only carries the record
    file: Path = Path()  # once it is written


@dataclass(frozen=True)
class NightResult:
    space: str
    night: Night
    verdict: Verdict | None = None
    patches: Sequence[Patch] = ()
    applied: Applied | None = None
    withheld: str | None = None  # why a verdict that could be accepted is not offered
    share: float = inf  # seconds
    favour: str | None = None
    outlier: float | None = None  # tonight's time / the usual one, if no other night shows it
    warnings: Sequence[str] = ()

    @property
    def step_text(self) -> str | None:
        step = self.night.step
        return f"{summary.step_text(step)} ({self.night.evidence})" if step else None

    @property
    def outlier_text(self) -> str | None:
        if (ratio := self.outlier) is None:
            return None
        return (
            f"the current constants took {abs(ratio - 1):.1%} {'more' if ratio > 1 else 'less'} "
            f"time than usual ({self.night.evidence}); one night may be an accident"
        )


def night_result_text(entry: NightResult) -> str:
    if entry.verdict is None:
        return f"{entry.space}: could not be tuned"
    rows = [("STEP", entry.step_text), ("note", entry.outlier_text), ("no patch", entry.withheld)]
    rows += [("patch", f"{each.file}, for `git apply` in {each.top}") for each in entry.patches]
    lines = summary.columns((name, text) for name, text in rows if text)
    lines += [summary.applied_text(entry.applied)] if entry.applied else []
    return "\n\n".join(filter(None, [summary.verdict_text(entry.verdict), "\n".join(lines)]))


def night_result_json(entry: NightResult) -> dict[str, Any]:
    night = entry.night
    fields = verdict_json(entry.verdict) if entry.verdict else {"space": entry.space}
    fields |= applied_json(entry.applied) if entry.applied else {}
    fields |= {"withheld": entry.withheld} if entry.withheld else {}
    fields |= {"error": night.error} if night.error else {}
    return fields | {
        "patches": [{"file": str(each.file), "top": str(each.top)} for each in entry.patches],
        "step": night.step and asdict(night.step),
        "seconds": night.seconds,
        "share_seconds": round(entry.share, 1) if entry.share < inf else None,
        "favour": entry.favour,
    }
