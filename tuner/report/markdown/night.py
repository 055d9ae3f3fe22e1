"""The summary of a night: what needs a maintainer, every verdict, and then the details."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tuner.report import summary
from tuner.report.markdown.literal import code, table, text
from tuner.report.markdown.space import section
from tuner.report.night import NightResult

_MAX_CHARACTERS = 60_000  # GitHub takes 65,536 for a pull request
_ORDER = ("improved", "inconclusive", "kept", None)


def night_markdown(started: str, entries: Sequence[NightResult], waiting: Sequence[str]) -> str:
    """`waiting` names the spaces whose turn has not come."""
    ordered = sorted(entries, key=lambda e: (_ORDER.index(e.night.verdict), -e.night.speedup))
    lines = [*_failed_tests(ordered), f"# Tuning of {summary.night_text(started)}", ""]
    lines += [_tally(ordered, waiting), ""]
    if attention := [f"- {line}" for line in _attention(ordered)]:
        lines += ["## Needs attention", "", *attention, ""]
    if ordered:
        header = "space", "verdict", "speedup", "evidence", "worst workload", "patch"
        lines += ["## Verdicts", "", *table(header, map(_row, ordered)).splitlines(), ""]
    return _within_limit([*lines, *(f"{section(each)}\n" for each in ordered if each.verdict)])


def _failed_tests(entries: Sequence[NightResult]) -> Iterator[str]:
    for each in entries:
        if each.verdict and (failure := each.verdict.test_failure):
            yield f"> **The winner fails the space's test** in {code(each.space)}, so it is not"
            yield f"> offered: {text(str(failure))}\n"


def _tally(entries: Sequence[NightResult], waiting: Sequence[str]) -> str:
    counts = Counter(each.night.verdict or "could not be tuned" for each in entries)
    said = ", ".join(f"{count} {word}" for word, count in counts.items())
    lines = [f"{summary.counted(len(entries), 'space')}: {said}."] if entries else []
    if waiting:
        lines.append(f"**The job had not ended:** {', '.join(map(code, waiting))} still to come.")
    if any(each.night.evidence == "modelled" for each in entries):
        lines.append("Modelled figures come from a cost model: no device ran those kernels.")
    return " ".join(lines)


def _attention(entries: Sequence[NightResult]) -> Iterator[str]:
    editors: dict[Path, list[str]] = {}
    for each in entries:
        if error := each.night.error:
            what = "could not be written back" if each.verdict else "could not be tuned"
            yield f"{code(each.space)} {what}: {text(error)}"
        elif not each.night.current_us:
            advice = "It needs more `--time`, or a command hangs."
            yield f"{code(each.space)} has no times: {text(each.night.reason)}. {advice}"
        if step := each.step_text:
            yield f"**A step** in {code(each.space)}: {text(step)}"
        for file in (file for patch in each.patches for file in patch.sources if not each.applied):
            editors.setdefault(file, []).append(each.space)
    for file, spaces in editors.items():
        if len(spaces) > 1:
            yield (
                f"{' and '.join(map(code, spaces))} edit the same {code(file.name)}, and each was "
                "confirmed without the other. If they share a kernel, merge one a night."
            )


def _row(entry: NightResult) -> list[str]:
    if (verdict := entry.verdict) is None:
        return [code(entry.space), "could not be tuned", "", "", "", ""]
    improved = verdict.verdict == "improved"
    only = "" if any(each.sources for each in entry.patches) else " (the record only)"
    patches = ", ".join(code(each.file.name) for each in entry.patches)
    return [
        code(entry.space),
        "improved, but fails its test" if verdict.test == "failed" else verdict.verdict,
        summary.speedup_text(verdict.speedup, verdict.interval) if improved else "",
        text(verdict.basis) if entry.night.current_us else "nothing was timed",
        summary.ratio_text(verdict.worst_ratio) if improved else "",
        patches and patches + only,
    ]


def _within_limit(parts: Sequence[str]) -> str:
    kept, room = [], _MAX_CHARACTERS
    for part in parts:
        if (room := room - len(part) - 1) < 0:
            kept.append("\nThe rest is too long for a pull request; `report.html` has it.\n")
            break
        kept.append(part)
    return "\n".join(kept)
