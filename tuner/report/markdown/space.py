"""One space's part of a night's summary."""

from collections.abc import Iterator

from tuner.report import summary
from tuner.report.markdown.literal import code, fenced, table, text
from tuner.report.night import NightResult
from tuner.report.page.wording import sureness
from tuner.verdict import Verdict

_MAX_WORKLOADS = 8
_MAX_LISTED = 5
_MAX_OF_DIFF = 6_000  # characters


def section(entry: NightResult) -> str:
    assert entry.verdict is not None
    verdict = entry.verdict
    blocks = [f"## {code(entry.space)}: {verdict.verdict}"]
    if verdict.verdict == "improved":
        blocks += [_gain(verdict), _constants(verdict), _workloads(verdict)]
    else:
        basis = f" ({text(verdict.basis)})" * bool(verdict.comparisons)
        blocks += [f"Keep the current constants: {text(verdict.reason)}{basis}."]
    blocks += ["\n".join(f"- {line}" for line in (*_facts(verdict), *_notes(entry)))]
    if verdict.diff and entry.patches and len(verdict.diff) <= _MAX_OF_DIFF:
        blocks += [fenced(verdict.diff, "diff")]
    return "\n\n".join(blocks)


def _gain(verdict: Verdict) -> str:
    return (
        f"**{summary.speedup_text(verdict.speedup, verdict.interval)}, {text(verdict.basis)}**, "
        f"over {summary.counted(len(verdict.comparisons), 'workload')}. "
        f"The worst is {code(verdict.worst_workload)}: {summary.ratio_text(verdict.worst_ratio)}. "
        + sureness(verdict)
    )


def _constants(verdict: Verdict) -> str:
    rows = [
        [code(key), str(old), f"**{new}**" if (new := verdict.chosen[key]) != old else str(old)]
        for key, old in verdict.current.items()
    ]
    return table(["constant", "current", "chosen"], rows)


def _workloads(verdict: Verdict) -> str:
    """Both ends, the worst first."""
    ranked = sorted(verdict.comparisons, key=lambda each: -each.ratio)
    rows = [
        [
            code(each.workload.label) + " (held out)" * each.workload.holdout,
            f"{each.current_us:,.2f}",
            f"{each.chosen_us:,.2f}",
            summary.speedup_text(1 / each.ratio, each.interval),
        ]
        for each in ranked
    ]
    if (more := len(rows) - _MAX_WORKLOADS) > 1:
        half = _MAX_WORKLOADS // 2
        rows[half:-half] = [[f"{more:,} more between these", "", "", ""]]
    times = (f"{name}, µs {verdict.evidence}" for name in ("current", "chosen"))
    return table(["workload", *times, "speedup"], rows)


def _facts(verdict: Verdict) -> Iterator[str]:
    for each in verdict.finalists:
        if each.outcome == "unsettled" and each.speedup:
            gain = summary.speedup_text(each.speedup, each.interval)
            more = (
                f"; about {runs:,} more runs would settle it"
                if (runs := each.runs_to_settle)
                else ""
            )
            yield f"Unconfirmed: {code(summary.values_text(each.values))} at {gain}{more}."
    yield (
        f"Search: {summary.counted(verdict.trials, 'trial')}"
        f"{' (the whole space)' * verdict.whole_space}, "
        f"{summary.counted(verdict.measurements, 'measurement')}. "
        f"Confirmation: {summary.confirmation_text(verdict)}."
        + f" The space's test {verdict.test}."
        * bool(verdict.test)
    )
    for group in verdict.failures[:_MAX_LISTED]:
        yield f"{summary.counted(group.trials, 'trial')} failed, {group.kind}: {text(group.cause)}"
    for place in verdict.left_behind[:_MAX_LISTED]:
        where = f"{code(f'{place.name}={place.value}')} in {code(place.file)}"
        yield f"Left behind, not written: {where}: {text(place.why)}"


def _notes(entry: NightResult) -> Iterator[str]:
    if entry.withheld:
        yield f"No patch: {text(entry.withheld)}"
    if outlier := entry.outlier_text:
        yield f"Note: {outlier}."
    for warning in entry.warnings[:_MAX_LISTED]:
        yield f"Warning: {text(warning)}"
    if more := entry.warnings[_MAX_LISTED:]:
        yield f"{summary.counted(len(more), 'more warning')} in the job's log."
    home = "the workspace" + "'s repository" * bool(entry.night.commit)
    for patch in entry.patches:
        where = code(patch.repository) if patch.repository else home
        how = "is applied already, in" if entry.applied else "is for `git apply` at the top of"
        yield f"{code(patch.file.name)} {how} {where}."
    night = entry.night
    commits = {"commit": night.commit, **night.source_commits}
    at = "".join(f", {text(name)} {found[:12]}" for name, found in commits.items() if found)
    favour = f" It was favoured, as {entry.favour}." if entry.favour else ""
    yield f"Run {code(str(night.run))}{at}, {night.seconds:,.0f} s.{favour}"
