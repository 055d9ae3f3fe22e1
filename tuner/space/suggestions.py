"""The values that a draft suggests, by a constant's kind, its name and its uses."""

from collections.abc import Iterable, Set

from tuner.source import roles
from tuner.source.knobs import words_of
from tuner.source.scan import ScannedConstant
from tuner.values import Value

_SWITCH = frozenset(
    """use uses enable enabled disable disabled has have is with without no allow force should do
    flag switch on""".split()  # noqa: SIM905
)
_EXPONENT = frozenset(["log", "lg", "bits", "shift", "exponent", "pow", "order"])
_BUFFERS = frozenset(
    ["buffer", "buffers", "buf", "bufs", "buffering", "stages", "db", "pingpong", "ping"]
)
_PERCENT = frozenset(["percent", "percentage", "pct"])
_SHARE = frozenset(["ratio", "fraction", "frac", "share", "fill", "load", "probability", "rate"])
_ALIGNMENT = frozenset(["align", "aligned", "alignment", "cacheline"])
_MAX_EXPONENT, _MAX_BUFFERS, _MAX_LEVEL = 31, 6, 22
_NEAR = 3


def suggested(found: ScannedConstant) -> list[Value]:
    """They include the current value, and fit the constant and its twins."""
    now, words = found.definition.value, words_of(found.site.name)
    assert now is not None
    values: Iterable[Value]
    if isinstance(now, bool):
        values = [False, True]
    elif isinstance(now, str):
        values = found.members or (["float", "double"] if now in ("float", "double") else [now])
    elif isinstance(now, float):
        values = sorted({now, *(float(f"{near:.3g}") for near in _floats(now, words))})
    else:
        values = sorted({now, *_integers(now, words, found)})
    copies = [found, *found.twins]
    return [v for v in values if not any(copy.definition.misfit(v) for copy in copies)]


def _integers(now: int, words: Set[str], found: ScannedConstant) -> Iterable[int]:
    if now in (0, 1) and (words & _SWITCH or roles.is_condition(found.site.name, found.scanned)):
        return 0, 1
    if 0 <= now <= _MAX_EXPONENT and _is_exponent(words, found):
        return _exponents_near(now)
    if 0 < now <= _MAX_BUFFERS and words & _BUFFERS and "size" not in words:
        return range(1, max(now + 1, 3) + 1)
    if 0 <= now <= 100 and (words & _PERCENT or (now >= 10 and words & _SHARE)):
        return (near for step in (-20, -10, -5, 5, 10, 20) if 0 < (near := now + step) <= 100)
    if now > 1 and (now + 1).bit_count() == 1 and "mask" in words:
        return (2**bits - 1 for bits in _exponents_near(now.bit_length()))
    if now > 0 and now.bit_count() == 1 and words & _ALIGNMENT:
        return filter(None, (now // 4, now // 2, now * 2, now * 4))
    if 0 <= now <= _MAX_LEVEL and any(word.endswith("level") for word in words):
        return range(max(now - _NEAR, 1), now + _NEAR + 1)
    # All the way down, as an untuned size can be far too large.
    largest, sign = 8 * abs(now or 8), -1 if now < 0 else 1
    return (sign * (largest >> step) for step in range(largest.bit_length()))


def _exponents_near(now: int) -> range:
    return range(max(now - _NEAR, min(now, 1)), min(now + _NEAR, _MAX_EXPONENT) + 1)


def _is_exponent(words: Set[str], found: ScannedConstant) -> bool:
    by_name = words & _EXPONENT or any(word.endswith("log") for word in words - {"backlog"})
    return bool(by_name) or roles.is_exponent(found.site.name, found.scanned)


def _floats(now: float, words: Set[str]) -> Iterable[float]:
    """A share stays below its whole, and a factor of growth above 1."""
    if not now:
        return 0.1, 0.25, 0.5
    floor = 1 if now > 1 and words & {"grow", "growth"} else 0
    near = [floor + (now - floor) * factor for factor in (0.5, 0.75, 1.25, 1.5, 2)]
    is_share = 0 < now < 1 or (now == 1 and words & _SHARE)
    whole = 100 if words & _PERCENT and 1 < now <= 100 else 1 if is_share else None
    if whole is None or max(near) < whole:
        return near
    return *(value for value in near if value < whole), (now + whole) / 2
