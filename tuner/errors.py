"""The errors that a user is meant to read, and the wording that they share."""

import difflib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

_VALUE_TYPES = ("bool", "int", "float", "str")


class TunerError(Exception):
    """A job could not be done. The message is complete, and needs no traceback."""

    exit_status = 1


class InputError(TunerError):
    """Bad input, or a refused edit. Nothing was changed."""

    exit_status = 2


class OtherChips(InputError):
    """A space is for none of the chips at hand."""


class NoCompiler(TunerError):
    """The machine lacks what an operator's C++ needs."""


class NoModelledTime(TunerError):
    """An operator gives plans, but its kernel's work cannot be counted."""


class OutOfTime(TunerError):
    """Work was cut short by `--time`. A run catches it, and concludes from what it has."""

    def __str__(self) -> str:
        return "the time ran out"


class Overdue(BaseException):
    """Far over its time. Not an `Exception`, which might be held against one candidate."""


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower_case = {word.lower(): word for word in known}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """Say that `word` is unknown, and offer the nearest known word or else the first few."""
    names = list(known)
    if match := nearest(word, names):
        return f"unknown {kind} {word!r}; did you mean {match!r}?"
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return f"unknown {kind} {word!r}; known: {listed or 'none'}"


def first_few(names: Sequence[str], most: int) -> str:
    """As in `a, b and 3 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def refuse_typos(keys: Iterable[str], known: Sequence[str], kind: str = "key") -> None:
    """Where any key is allowed, one that is nearly a known one is still a typo."""
    for key in keys:
        if key not in known and nearest(key, known, cutoff=0.8):
            raise InputError(unknown(kind, key, known))


def explain(error: "ValidationError") -> str:
    """The first problem that pydantic found, as `key: cause`. List items count from 1."""
    problems = error.errors()
    first, place = problems[0], problems[0]["loc"]
    cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    # Of a constant's value, pydantic has a problem for each kind that it might have been.
    if [p["loc"] for p in problems[:4]] == [(*place[:-1], kind) for kind in _VALUE_TYPES]:
        place, cause = place[:-1], "should be a number, true, false or a text"
    key = "".join(f"[#{p + 1}]" if isinstance(p, int) else f".{p}" for p in place)
    if first["type"].startswith("missing"):
        cause = "missing"
    elif cause.startswith("should"):
        cause += f", not {first['input']!r:.60}"
    return f"{key.removeprefix('.')}: {cause}" if key else cause
