"""One constant's values by ranges of size, as a single value: `6 up to 250000, else 40`.

Being a text, it passes through candidates, stored files and messages like any other value.
"""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from tuner.values import Value, Values

_VALUE = r'-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|true|false|"(?:[^"\\]|\\["\\])*"'
_PIECE = re.compile(rf"({_VALUE}) up to (\d+), ", re.ASCII)
_RULE = re.compile(rf"(?P<bounded>(?:{_PIECE.pattern})+)else (?P<last>{_VALUE})", re.ASCII)


class Piece(NamedTuple):
    """A value for the sizes above the last piece's, up to and including `up_to`."""

    up_to: int | None  # None for the last
    value: Value


def piecewise(pieces: Iterable[Piece]) -> Value:
    """Equal neighbours are joined, and a single piece is a plain value."""
    return as_given([*alike][-1] for _, alike in groupby(pieces, lambda piece: piece.value))


def as_given(pieces: Iterable[Piece]) -> Value:
    """With none joined, as a source may hold them after an edit by hand."""
    *bounded, last = pieces
    if not bounded:
        return last.value
    texts = (f"{_spelt(value)} up to {up_to}, " for up_to, value in bounded)
    return f"{''.join(texts)}else {_spelt(last.value)}"


def rule_of(pieces: Iterable[tuple[int | None, Sequence[Value]]]) -> tuple[Value, ...]:
    """The candidate that has these candidates' values up to these sizes."""
    ends, candidates = zip(*pieces, strict=True)
    return tuple(piecewise(map(Piece, ends, own)) for own in zip(*candidates, strict=True))


def pieces_of(value: Value) -> tuple[Piece, ...]:
    """A plain value has one."""
    return (isinstance(value, str) and _parsed(value)) or (Piece(None, value),)


def is_rule(value: Value) -> bool:
    return isinstance(value, str) and bool(_parsed(value))


def value_at(value: Value, size: float) -> Value:
    return next(own for up_to, own in pieces_of(value) if up_to is None or size <= up_to)


def values_at(values: Values, size: float | None) -> Values:
    """A workload that has no size is of a space with no rule."""
    return {key: value_at(value, size or 0) for key, value in values.items()}


def each_value(value: Value) -> list[Value]:
    return [piece.value for piece in pieces_of(value)]


def thresholds(values: Sequence[Value]) -> list[int]:
    """The sizes after which any of them changes."""
    return sorted(
        {up_to for value in values for up_to, _ in pieces_of(value)[:-1] if up_to is not None}
    )


def _spelt(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> tuple[Piece, ...]:
    if not (found := _RULE.fullmatch(text)):
        return ()
    bounded = (Piece(int(n), json.loads(value)) for value, n in _PIECE.findall(found["bounded"]))
    return *bounded, Piece(None, json.loads(found["last"]))
