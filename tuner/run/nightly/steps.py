"""Hold tonight's time of the current constants against the nights before."""

from collections.abc import Mapping, Sequence

from tuner.confirm.shift import Shift, find_shift
from tuner.store.history import Night, Step

_MAX_NIGHTS = 40
_HOME = "workspace"


def find_step(history: Sequence[Night]) -> tuple[Step | None, float | None]:
    """A step that the last night is the first to show, or else a ratio that is its alone."""
    nights, labels = _comparable(history)
    since = _level_since(nights)
    shift = find_shift(_levelled(nights, labels), nights[-1].exact, since) if labels else None
    if shift and shift.lasting:
        return _step(shift, nights, labels), None
    return None, shift.ratio if shift else None


def _comparable(history: Sequence[Night]) -> tuple[list[Night], list[str]]:
    """The latest nights that ran as the last did, back to one that lacks half its workloads."""
    last, labels = history[-1], [*history[-1].current_us]
    nights = [last]
    for night in reversed(history[:-1]):
        if night.current_us and night.setting == last.setting:
            shared = [each for each in labels if each in night.current_us]
            if 2 * len(shared) < len(last.current_us) or len(nights) == _MAX_NIGHTS:
                break
            nights.insert(0, night)
            labels = shared
    return nights, labels


def _level_since(nights: Sequence[Night]) -> int:
    """The night on which the last flagged step began. Two can start in one second."""
    for index, night in reversed([*enumerate(nights)]):
        if step := night.step:
            return max((n for n in range(index + 1) if nights[n].started <= step.night), default=0)
    return 0


def _levelled(nights: Sequence[Night], labels: Sequence[str]) -> list[list[float]]:
    """The times, less what merging a night's own choice was confirmed to change."""
    rows, factors = [], [1.0] * len(labels)
    for index, night in enumerate(nights):
        if chooser := _chooser(nights[:index], night):
            ratios = (chooser.chosen_us[each] / chooser.current_us[each] for each in labels)
            factors = [factor * ratio for factor, ratio in zip(factors, ratios, strict=True)]
        rows.append([night.current_us[each] / f for each, f in zip(labels, factors, strict=True)])
    return rows


def _chooser(earlier: Sequence[Night], night: Night) -> Night | None:
    """The one whose choice came into force on `night`."""
    if not earlier or earlier[-1].current == night.current:
        return None
    change = earlier[-1].current, night.current
    found = (each for each in reversed(earlier) if (each.current, each.chosen) == change)
    return next((each for each in found if each.chosen_us.keys() == each.current_us.keys()), None)


def _step(shift: Shift, nights: Sequence[Night], labels: Sequence[str]) -> Step:
    before, first = nights[shift.start - 1], nights[shift.start]
    old, new = _commits(before), _commits(first)
    changes = {name: (old.get(name), now) for name, now in new.items() if old.get(name) != now}
    [(_, commit)] = changes.values() if len(changes) == 1 else [(None, first.commit)]
    workloads = tuple(labels[index] for index in shift.workloads)
    moved = before.current != first.current
    return Step(first.started, shift.ratio, workloads, commit, changes, moved)


def _commits(night: Night) -> Mapping[str, str]:
    return {**night.source_commits, **({_HOME: night.commit} if night.commit else {})}
