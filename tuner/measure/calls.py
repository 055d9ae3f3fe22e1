"""Make a profiled run's times those of whole calls, by current's run of the same program."""

from dataclasses import replace
from math import ceil, fsum
from statistics import fmean, median

from tuner.ascend.calls import chunks, samples_of
from tuner.ascend.names import printable
from tuner.records import Calls, Candidate, Failure, Measurement, OtherKernel, Timing

_STEADY, _STEADY_ONCE = 1.02, 1.5  # another kernel that is slower by less is as it was
_SAY = "let the program print `calls=N`, the number of all its calls"
_MORE = "a candidate launches the kernel more often than current, so its launches are summed; "
_FEWER = "a candidate launches the kernel less often than current, "


class CallMatcher:
    """Holds each run's calls against those of current's first on that workload.

    In doubt, a candidate gets the longer time, and current the shorter.
    """

    def __init__(self, current: Candidate) -> None:
        self._current, self._references = current, dict[int, tuple[Calls, float]]()

    def matched(self, measurement: Measurement) -> Measurement:
        timing = measurement.outcome
        if not (isinstance(timing, Timing) and (calls := timing.calls)):
            return measurement
        index, is_current = measurement.workload, measurement.candidate == self._current
        if is_current:
            self._references.setdefault(index, (calls, median(timing.samples_us)))
        if not (calls.times_us and index in self._references):
            return measurement
        reference, reference_us = self._references[index]
        if is_current:
            outcome: Timing | Failure = _of_current(timing, calls, reference)
        else:
            outcome = _of_candidate(timing, calls, reference, reference_us)
        if isinstance(outcome, Timing):  # without its times, it is not matched a second time
            outcome = replace(outcome, calls=replace(calls, times_us=()))
        return replace(measurement, outcome=outcome)


def _of_current(timing: Timing, calls: Calls, first: Calls) -> Timing:
    if first.count % calls.count or _are_known(calls, first):
        return timing
    return _scaled(timing, calls.count / first.count)


def _of_candidate(
    timing: Timing, calls: Calls, current: Calls, current_us: float
) -> Timing | Failure:
    count, warning = calls.count, None
    if count > current.count and not _are_known(calls, current):
        size = ceil(count / current.count)
        sums = [*map(fsum, chunks(calls.times_us, size))] or [size * fmean(calls.times_us)]
        whole = count % current.count == 0
        samples = samples_of(sums, stated=False) if whole else (size * fmean(timing.samples_us),)
        timing = replace(timing, samples_us=samples)
        count, warning = current.count, None if whole else f"{_MORE}{_SAY}"
    elif count < current.count and not _are_known(calls, current):
        if _made_the_same_calls(calls, median(timing.samples_us), current, current_us):
            timing, count = _scaled(timing, count / current.count), current.count
            warning = f"{_FEWER}so all times are per launch of current's; {_SAY}"
        else:
            warning = f"{_FEWER}which earns it nothing, as it may have had fewer calls; {_SAY}"

    extra_us = 0.0
    for name, own in calls.others.items():
        if (more := _excess(own, count, current.others.get(name), current.count)) is None:
            cause = f"it launches {printable(name)} more often than current, with no time for it"
            return Failure("bad_time", cause, output=timing.output)
        extra_us += more
    samples = tuple(time + extra_us for time in timing.samples_us)
    return replace(timing, samples_us=samples, warning=timing.warning or warning)


def _are_known(one: Calls, other: Calls) -> bool:
    """Whether both counts are those of calls, though they may differ."""
    if one.stated and other.stated:
        return True
    # Each printed time took a call. But a program might print one for each launch.
    few, many = sorted((one.count, other.count))
    return many % few != 0 and all(each.count < 2 * each.times_printed for each in (one, other))


def _made_the_same_calls(calls: Calls, time_us: float, current: Calls, current_us: float) -> bool:
    """A program that runs for a set time gives a slower candidate fewer calls."""
    size, rest = divmod(current.count, calls.count)
    if rest:
        return False
    if calls.printed_us and calls.printed_us < (current.printed_us or 0) and time_us > current_us:
        return True  # by the program's own clock, a call is shorter than current's
    fills_the_time = (calls.count + 1) * time_us >= current.count * current_us
    doubles = any(calls.count == size**power for power in range(1, calls.count.bit_length()))
    return not (fills_the_time or doubles)


def _excess(
    own: OtherKernel, calls: int, current: OtherKernel | None, current_calls: int
) -> float | None:
    """What another kernel adds to a call of the candidate, beyond what it does to current's."""
    before = current or OtherKernel(0, 0)
    if own.launches <= before.launches and own.launches < calls:
        # It is not of every call, and has few times, of which one is cold.
        now, then = own.total_us or 0, before.total_us or 0
        return (now - then) / calls if now > _STEADY_ONCE * then else 0
    more_often = own.launches * current_calls > before.launches * calls
    if own.total_us is None:
        return None if more_often else 0
    now, then = own.total_us / calls, (before.total_us or 0) / current_calls
    return max(now - then, 0) if more_often or now > _STEADY * then else 0


def _scaled(timing: Timing, factor: float) -> Timing:
    return replace(timing, samples_us=tuple(time * factor for time in timing.samples_us))
