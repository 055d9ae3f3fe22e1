"""The numbers, tables and phrases that every format of a report shares."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tuner.cost.terms import term_text
from tuner.piecewise import is_rule
from tuner.records import Interval
from tuner.values import Value, Values, spelt
from tuner.verdict import Verdict
from tuner.verdict.model import CalibrationSource, ModelUncertainty
from tuner.verdict.usage import MachineInfo, TimeSpent

if TYPE_CHECKING:  # the store is slow to import, and `tuner set` needs none of it
    from tuner.store.history import Step

# Control characters, those that reorder the text around them, and those that UTF-8 lacks.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)

# A finalist's stored outcome, as a reader sees it.
OUTCOMES = {"passed": "confirmed", "failed": "rejected", "unsettled": "undecided"}


def printable(text: str, max_length: int | None = None) -> str:
    """A user's text, with escapes for the characters that no page or picture can show."""
    text = text.replace("\r\n", "\n")
    if max_length is not None and (more := len(text) - max_length) > 0:
        text = f"{text[:max_length]}… and {counted(more, 'more character')}"
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, max_length: int) -> str:
    """The start of a text, for a table's cell."""
    line = " ".join(printable(text[: max_length + 1]).split())
    return f"{line[:max_length]}…" if max(len(text), len(line)) > max_length else line


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spans(counts: Sequence[int]) -> str:
    """Rising counts, as `1, 2 and 4` or `1 to 40`."""
    if len(counts) > 6:
        return f"{counts[0]} to {counts[-1]}"
    return " and ".join(filter(None, [", ".join(map(str, counts[:-1])), str(counts[-1])]))


def columns(rows: Iterable[Sequence[str]]) -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def labels_text(labels: Sequence[str], shown: int = 3) -> str:
    more = f"; and {len(labels) - shown:,} more" if len(labels) > shown else ""
    return "; ".join(labels[:shown]) + more


def value_text(value: Value) -> str:
    """A constant's value where it stands alone, and so an empty choice would not show."""
    return f"({value})" if is_rule(value) else spelt(value) or '""'


def values_text(values: Values) -> str:
    """A rule is in brackets, as it has spaces of its own."""
    return " ".join(f"{key}={value_text(own) if own != '' else ''}" for key, own in values.items())


def by_hand_text(verdict: Verdict) -> str:
    """The values that a gain rests on and that no patch sets, if there are any."""
    if not verdict.changes_constants or verdict.evidence == "modelled":
        return ""
    values = (f"{place.name}={value_text(place.value)}" for place in verdict.left_behind)
    return " ".join(dict.fromkeys(values))


def night_text(started: str) -> str:
    """Stored moments are in UTC."""
    return f"{started[:10]} {started[11:16]} UTC"


def speedup_text(speedup: float, interval: Interval) -> str:
    low, high = interval
    if low == high:
        return f"{speedup:.3f}x"
    return f"{speedup:.3f}x ({f'{low:.3f}' if low else '?'} to {f'{high:.3f}' if high else '?'})"


def ratio_text(ratio: float) -> str:
    """New time / old time in words. `20.0% faster` is a speedup of 1.2x."""
    if ratio == 1:
        return "unchanged"
    factor, word = (ratio, "slower") if ratio > 1 else (1 / ratio, "faster")
    if factor >= 1.25:
        return f"{factor:.2f}x {word}"
    return f"under 0.1% {word}" if factor < 1.0005 else f"{factor - 1:.1%} {word}"


def search_text(verdict: Verdict) -> str:
    return counted(verdict.trials, "trial") + (" (the whole space)" if verdict.whole_space else "")


def headroom_text(verdict: Verdict) -> str:
    """Nothing, unless it says more than the speedup does."""
    if verdict.headroom is None or f"{verdict.headroom:.3f}" == f"{verdict.speedup:.3f}":
        return ""
    each = "searched " if any(row.workload.holdout for row in verdict.comparisons) else ""
    text = (
        f"{verdict.headroom:.3f}x if each {each}workload had its own best values "
        f"({verdict.evidence}, unconfirmed)"
    )
    return text + ("; not shown to be more than noise" if verdict.headroom_may_be_noise else "")


def confirmation_text(verdict: Verdict) -> str:
    text = counted(verdict.confirmation_measurements, "measurement")
    if verdict.builds and verdict.evidence == "measured":
        text += f", {counted(verdict.builds, 'build')} of each side"
    again = verdict.attempt > 1 and verdict.finalists
    return text + (f"; attempt {verdict.attempt}, so the test was stricter" if again else "")


def confidence_text(verdict: Verdict) -> str:
    """What the interval of an improved verdict means."""
    if verdict.evidence == "modelled":
        return "Nothing was timed: these are the cost model's figures."
    source = "The times are from a recorded table. " if verdict.evidence == "replayed" else ""
    if pairs := sum(comparison.pairs for comparison in verdict.comparisons):
        return (
            f"{source}Confirmed after the search, in {counted(pairs, 'pair')} of runs against "
            f"the current constants{_builds_text(verdict)}. "
            "Each bound of the interval is wrong at most 1 time in 300."
        )
    return f"{source}Each time was taken as exact, so there is no interval."


def _builds_text(verdict: Verdict) -> str:
    builds = verdict.builds if verdict.evidence == "measured" else 0
    if builds == 1:
        return ", with one build of each side, as both run the same code"
    return f", over {builds:,} independent builds of each side" if builds else ""


def usage_rows(verdict: Verdict) -> list[tuple[str, str]]:
    """Where a measured run's time went, and on what. Other runs have no such rows."""
    rows = [("time", _time_text(verdict.time_spent))] if verdict.time_spent else []
    if machine := verdict.machine:
        rows += [
            ("processor", machine.processor or ""),
            ("compiler", "; ".join(machine.compilers)),
            ("load", _load_text(machine)),
        ]
    return [(name, text) for name, text in rows if text]


def _time_text(spent: TimeSpent) -> str:
    whole = _duration_text(spent.seconds) + (" since it was resumed" if spent.resumed else "")
    parts = [f"{_duration_text(spent.measuring_seconds)} measuring"]
    if spent.build_count:
        builds = counted(spent.build_count, "build")
        parts.insert(0, f"{_duration_text(spent.building_seconds)} building ({builds})")
    if spent.parallel:
        return f"{whole}; summed over work in parallel, {' and '.join(parts)}"
    rest = max(spent.seconds - spent.building_seconds - spent.measuring_seconds, 0)
    return f"{whole}: {', '.join(parts)}, {_duration_text(rest)} other"


def _duration_text(seconds: float) -> str:
    if seconds >= 2 * 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 120 else f"{seconds:.1f} s"


def _load_text(machine: MachineInfo) -> str:
    if not (machine.load and machine.cores):
        return ""
    start, end = machine.load
    text = f"{start:.2f} at the start, {end:.2f} at the end, on {counted(machine.cores, 'core')}"
    busy = machine.busy_cores
    return text if busy is None else f"{text}; other processes took {busy:.1f}"


def uncertainty_text(uncertainty: ModelUncertainty, interval: Interval) -> str:
    low, high = interval
    bounds = f"{low:.2f}x to {high:.2f}x " if low and high else ""
    return (
        f"{bounds}over {counted(uncertainty.plausible, 'plausible calibration')}; "
        f"at worst, a workload is {ratio_text(uncertainty.worst_ratio)}"
    )


def sensitivity_text(uncertainty: ModelUncertainty) -> str:
    """The cost model's term that the verdict depends on most, if there is one."""
    if not (term := uncertainty.hangs_on):
        return ""
    return term_text(term, uncertainty.unmeasured)


def calibration_text(source: CalibrationSource) -> str:
    parts = [source.file]
    if source.cores:
        parts.append(f"from timings on {spans(source.cores)} cores")
    if source.refined:
        parts.append(f"refined by nights with {counted(source.refined, 'timing')} of this kernel")
    elif source.own_terms:
        parts.append("with terms fitted to this kernel")
    if source.l2:
        parts.append(f"for the L2 state {source.l2}")
    return ", ".join(parts)


def step_text(step: "Step") -> str:
    """A change point in the nightly time of the current constants."""
    where = f" on {labels_text(step.workloads)}" if step.workloads else ""
    text = (
        f"the current constants take {abs(step.ratio - 1):.1%} "
        f"{'more' if step.ratio > 1 else 'less'} time{where} since the "
        f"night of {night_text(step.night)}"
    )
    commits = [
        f"{name} {f'{before[:12]}..' if before else 'at '}{after[:12]}"
        for name, (before, after) in step.changes.items()
    ]
    if commits:
        text += f", which brought the commits {', '.join(commits)}"
    elif step.commit:
        text += f", with no new commit (at {step.commit[:12]})"
        text += "; look at the machine, and for uncommitted edits"
    if step.new_constants:
        text += "; the constants themselves changed then"
    return text
