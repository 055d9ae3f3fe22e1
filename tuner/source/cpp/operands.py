"""What C++ does with a number, told from the tokens around it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tuner.source.cpp import integers
from tuner.source.cpp.tokens import Tokens, is_name

Role = Literal[
    "index",  # a subscript, an array's length, or the argument of an accessor
    "key",  # it goes into a tiling key
    "equality",
    "alignment",
    "reserve",  # it is taken from the room in a buffer
    "footprint",  # that room is divided by it
    "bound",  # of a comparison, a minimum or a maximum
    "size",  # any other arithmetic or assignment
    "message",  # in a log line or a check of the input, so no plan follows from it
]

_MAX_BACK = 150  # tokens
_ENDS = frozenset(";{}")
_ORDER = frozenset(["<", ">", "<=", ">="])
_CAST = re.compile(r"u?int\d*(_t)?|size_t|long|unsigned|float|double|\w+_cast")
_MESSAGE = re.compile(r"(\w+_)?(LOG|CHECK|ASSERT|REPORT)\w*|static_assert|assert|\w*printf\w*")
_ACCESSOR = re.compile(r"[GS]et\w*(Input|Output|Attr|Dim|Desc|Tensor|Int|Bool|Str|Float)\w*|at")
_LAUNCH = re.compile(r"(?i)set_?\w*block_?(dim|num)")
_KEY = re.compile(r"(?i)\w*(key|mode|schid|policy|template|priority)_?(id|val\w*)?_?|\w*TPL\w*")
_BOUND = re.compile(r"(?i)(get)?_?(min|max|clamp)(_?(val\w*|num|imum))?")
_ALIGN = re.compile(r"(?i)align|round")
_ROOM = re.compile(
    r"(?<![a-z])ub(?![a-z])|Ub(?![a-z])|(?<![A-Z])UB(?![A-Z])|(?i:ubsize|workspace)"
)


class Use(NamedTuple):
    role: Role
    target: int | None = None  # the name that takes its value, or a multiple or a part of it


def use_at(tokens: Tokens, first: int, stop: int) -> Use:
    """The use of the operand from token `first` up to `stop`."""
    words = tokens.words
    first, stop = _with_casts(tokens, first, stop)
    before, after = words[first - 1], words[stop]
    start, brackets = _statement(words, first)
    calls = [_callee(words, at) for at in brackets]
    of_text = words[first - 4 : first - 1] == ["length", "(", ")"]
    if of_text or any(map(_MESSAGE.fullmatch, calls)):
        return Use("message")
    whole = before in "(," and after in "),"
    call = calls[0] if calls else ""
    if brackets and words[brackets[0]] == "[":
        return Use("index")
    if whole and _ACCESSOR.fullmatch(call) and not _LAUNCH.match(call):
        return Use("index")
    if {before, after} & {"==", "!=", "case"}:
        return Use("equality")
    if before in "<," and after == ">" and not _is_operand(words[stop + 1]):
        return Use("index")  # a template's argument, as in std::array
    sign = next((at for at in range(start, first) if words[at] in ("=", "+=", "|=")), None)
    if _is_compared(words, first, stop):
        return Use("bound")
    for operand in [first, *([] if call else brackets[:1])]:
        left = max([sign or start, *(at for at in brackets if at < operand)])
        if words[operand - 1] in "/-" and any(map(_ROOM.search, words[left:operand])):
            return Use("footprint" if words[operand - 1] == "/" else "reserve")
    if before == "-=" and _ROOM.search(words[first - 2]):
        return Use("reserve")
    if _BOUND.fullmatch(call):
        return Use("bound")
    if any(map(_KEY.fullmatch, [*calls, words[sign - 1] if sign else ""])):
        return Use("key")
    times = stop + (whole and after == ")")  # as in `n / A * A` and `CeilDiv(n, A) * A`
    rounds = (whole or before == "/") and words[times : times + 2] == ["*", words[stop - 1]]
    if rounds or (before == "%" and words[stop + 1] == "0") or (whole and _ALIGN.search(call)):
        return Use("alignment")
    leads = sign and words[sign] == "=" and set(words[sign + 1 : first]) <= {"("}
    return Use("size", sign - 1 if sign and leads and is_name(words[sign - 1]) else None)


def number_spans(tokens: Tokens) -> Iterator[tuple[int, int]]:
    """Each integer literal, with any that multiply or shift it, as in `30 << 10`."""
    words, stop = tokens.words, 0
    for first in tokens.matching("0"):
        if first >= stop and integers.literal(words[first]):
            stop = first + 1
            divides = words[first - 1] in "/%"
            while not divides and words[stop] in ("*", "<<") and integers.literal(words[stop + 1]):
                stop += 2
            yield first, stop


def function_bodies(tokens: Tokens) -> Iterator[range]:
    """The tokens of each outermost function."""
    stop = 0
    for brace in tokens.matching(r"\)a*+\{"):
        if brace >= stop:
            stop = tokens.after_brackets(brace)
            yield range(brace, stop)


def subject_of(tokens: Tokens, first: int, stop: int) -> tuple[str, bool]:
    """The variable that an operand is about, and whether it is compared with that.

    If not, that is the one which its statement assigns, or else the nearest.
    """
    words = tokens.words
    start, end = _statement(words, first)[0], stop
    is_compared = _is_compared(words, *_with_casts(tokens, first, stop))
    assigns = not is_compared and "=" in words[start:first]
    if assigns and is_name(assigned := words[words.index("=", start) - 1]):
        return assigned, False
    while words[end] not in _ENDS:
        end += 1
    places = [*range(first - 1, start - 1, -1), *range(stop, end)]
    places.sort(key=lambda at: first - at if at < first else at - stop + 1.5)
    names = (
        words[at]
        for at in places
        if is_name(words[at])
        and words[at + 1] not in ("(", "::", ".", "->")
        and not _CAST.fullmatch(words[at])
        and not _BOUND.fullmatch(words[at])
        and words[at] not in ("return", "const", "auto", "else")
    )
    return next(names, "size"), is_compared


def _with_casts(tokens: Tokens, first: int, stop: int) -> tuple[int, int]:
    """The operand with its scope, and the brackets and casts around it."""
    words = tokens.words
    while words[first - 1] == "::":
        first -= 1 + is_name(words[first - 2])
    while first > 4:
        if words[first - 1] == ")" and _CAST.fullmatch(words[first - 2]):
            if words[first - 3] != "(":
                break
            first -= 3
        elif (words[first - 1], words[stop]) not in (("(", ")"), ("{", "}")):
            break
        elif words[first - 2] == ">" and words[first - 5].endswith("_cast"):
            first, stop = first - 5, stop + 1
        elif _CAST.fullmatch(words[first - 2]):
            first, stop = first - 2, stop + 1
        elif words[first - 1] == "(" and not _callee(words, first - 1):
            first, stop = first - 1, stop + 1
        else:
            break
    return first, stop


def _statement(words: Sequence[str], at: int) -> tuple[int, list[int]]:
    """Where the statement starts, and the brackets that are open at `at`, the innermost first."""
    depth, brackets, first = 0, [], max(at - _MAX_BACK, 0)
    while at > first and (word := words[at - 1]) not in _ENDS and word[0] != "#":
        at -= 1
        if word in ")]":
            depth += 1
        elif word in "([" and depth:
            depth -= 1
        elif word in "([":
            brackets.append(at)
    return at, brackets


def _callee(words: Sequence[str], bracket: int) -> str:
    """Empty for brackets that only group."""
    at = bracket - 1
    if words[at] == ">" and "<" in (near := [*reversed(words[max(at - 6, 0) : at])]):
        at -= near.index("<") + 2
    return words[at] if is_name(words[at]) and words[at] != "return" else ""


def _is_compared(words: Sequence[str], first: int, stop: int) -> bool:
    """Also as a factor of one side, as in `count < cores * LIMIT`."""
    while words[first - 1] in ("*", "/") and _is_operand(words[first - 2]):
        first -= 2
    while words[stop] in ("*", "/") and _is_operand(words[stop + 1]):
        stop += 2
    shifts = words[first - 2 : first] == [">", ">"] or words[stop : stop + 2] == [">", ">"]
    return not shifts and not _ORDER.isdisjoint([words[first - 1], words[stop]])


def _is_operand(word: str) -> bool:
    return is_name(word) or word[0].isdigit()
