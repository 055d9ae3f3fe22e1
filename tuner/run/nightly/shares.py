"""Share a night's time among the spaces."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tuner.store.history import Night

_CHANGED = 3
_OPEN = 2
_MIN_SECONDS = 2  # less buys no verdict, and a space that gets none comes early the next night


@dataclass(frozen=True)
class Claim:
    weight: float = 1
    favour: str | None = None  # why the weight is above 1
    enough: float = math.inf  # seconds, where an earlier night has shown them


def claim(nights: Sequence[Night], fingerprint: str, current: Mapping[str, int]) -> Claim:
    last = next((each for each in reversed(nights) if each.verdict), None)
    changed = _change(last, fingerprint, current)
    still_open = bool(nights) and nights[-1].verdict in (None, "inconclusive")
    if last and not (changed or still_open):
        return Claim(enough=2 * last.seconds + _MIN_SECONDS if last.whole_space else math.inf)
    reasons = filter(None, [changed, still_open and "its last verdict was open"])
    weight = (_CHANGED if changed else 1) * (_OPEN if still_open else 1)
    return Claim(weight, " and ".join(map(str, reasons)))


def share(seconds: float, own: Claim, others: Sequence[Claim]) -> float:
    """By weight, less what the others are known not to need. What it leaves goes to them."""
    left, weights = seconds, own.weight + sum(each.weight for each in others)
    for each in sorted(others, key=lambda each: each.enough / each.weight):
        if each.enough < left * each.weight / weights:
            left, weights = left - each.enough, weights - each.weight
    return max(left * own.weight / weights, min(_MIN_SECONDS, seconds), 0)


def _change(last: Night | None, fingerprint: str, current: Mapping[str, int]) -> str | None:
    if last is None:
        return "it is new"
    if last.fingerprint != fingerprint:
        return "its source or space changed"
    if current not in (last.current, last.chosen):
        return "its constants were edited"
    return "its time took a step" if last.step else None
