"""The sentences that the page works out from a stored run."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from tuner.records import Verdict
from tuner.report.summary import counted, night_text, values_text
from tuner.store.history import Night
from tuner.store.stored import StoredRun, StoredSpace

_LEAST_VALUES_FOR_AN_EDGE = 3


class Standing(NamedTuple):
    """How a verdict stands to the accepted record."""

    word: str
    text: str


def standing(space: StoredSpace) -> Standing:
    assert space.run is not None
    verdict, record = space.run.verdict, space.accepted
    if record and record.run == verdict.run.resolve().name:
        return Standing("accepted", "This verdict is the accepted record.")
    said = "No accepted record was read." if space.unread else "There is no accepted record."
    if record:
        holds = "these values" if record.chosen == verdict.chosen else values_text(record.chosen)
        said = f"The accepted record, of {night_text(record.date)}, holds {holds}."
    if verdict.verdict != "improved":
        return Standing("", said)
    if record and record.chosen == verdict.chosen:
        return Standing("accepted from another run", said)
    if record and record.date > space.run.origin.started:
        return Standing("superseded", said)
    return Standing("not applied" if verdict.test == "failed" else "waiting", said)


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


def edge_advice(run: StoredRun) -> list[str]:
    verdict, advice = run.verdict, []
    ours = "chosen" if verdict.verdict == "improved" else "current"
    for key, axis in run.survey.axes.items() if run.survey else ():
        if axis.no_difference or axis.count < _LEAST_VALUES_FOR_AN_EDGE:
            continue
        for edge, end, side in (axis.low, "bottom", "below"), (axis.high, "top", "above"):
            if edge not in (verdict.chosen.get(key), verdict.best.get(key)):
                continue
            whose = f"The {ours}" if verdict.chosen.get(key) == edge else "The best candidate's"
            advice.append(
                f"{whose} {key} is {edge}, the {end} of its range. A better value may lie "
                f"{side} it: widen the range, if the operator allows."
            )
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
