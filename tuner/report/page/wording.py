"""The sentences that the page works out from a stored run."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from tuner.report.summary import counted
from tuner.score import total_ratio
from tuner.store.history import Night
from tuner.store.stored import StoredRun
from tuner.verdict import Verdict

_MIN_VALUES_FOR_AN_EDGE = 3


def sureness(verdict: Verdict) -> str:
    """What the interval of an improved verdict means."""
    if verdict.evidence == "modelled":
        said = "Nothing was timed: these are the cost model's figures."
        if doubt := verdict.doubt:
            said += f" The range is over {counted(doubt.plausible, 'plausible calibration')}."
        return said
    said = "The times are from a recorded table. " * (verdict.evidence == "replayed")
    if pairs := sum(each.pairs for each in verdict.comparisons):
        return (
            f"{said}Confirmed apart from the search, in {counted(pairs, 'pair')} against the "
            "current constants. The interval misses at most 1 time in 300 on each side."
        )
    return f"{said}Each time was taken as exact, so there is no interval."


def total_rise(verdict: Verdict) -> float:
    """The share by which the weighted total time rises, as it can although the score improves."""
    rows = [
        (each.workload.weight, each.current_us, each.chosen_us) for each in verdict.comparisons
    ]
    return max(total_ratio(*zip(*rows, strict=True)) - 1, 0) if rows else 0


def edge_advice(run: StoredRun) -> list[str]:
    """A current value at an edge says nothing where the search found its best elsewhere."""
    verdict, advice = run.verdict, []
    if verdict.verdict == "improved":
        whose, values = "The chosen", verdict.chosen
    else:
        whose, values = "The best candidate's", verdict.best
    for key, axis in run.survey.axes.items() if run.survey else ():
        if axis.no_difference or axis.count < _MIN_VALUES_FOR_AN_EDGE:
            continue
        advice += [
            f"{whose} {key} is {edge}, the {end} of its range. A better value may lie "
            f"{side} it: widen the range, if the operator allows."
            for edge, end, side in ((axis.low, "bottom", "below"), (axis.high, "top", "above"))
            if values.get(key) == edge
        ]
    return advice


def nights_text(nights: Sequence[Night]) -> str:
    counts = Counter(each.verdict or "not tuned" for each in nights).most_common()
    days = " to ".join(dict.fromkeys(each.started[:10] for each in (nights[0], nights[-1])))
    tally = ", ".join(f"{count:,} {word}" for word, count in counts)
    return f"{counted(len(nights), 'night')}, {days}: {tally}."


def time_text(us: float) -> str:
    return f"{us:,.0f}" if us >= 1000 else f"{us:#.4g}".rstrip(".")


def days_old(now: datetime, started: str) -> int:
    try:
        moment = datetime.fromisoformat(started)
    except ValueError:
        return 0
    return max((now - moment.replace(tzinfo=moment.tzinfo or UTC)).days, 0)
