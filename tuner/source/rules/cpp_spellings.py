"""The ways in which C++ might spell a size at a read of a constant."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tuner.source.cpp.scopes import Scopes, scopes_of
from tuner.source.cpp.tokens import is_name
from tuner.source.rules.parts import Read, Variable

_MAX_SPELLINGS = 200
_OF_A_SHAPE = ".GetShapeSize()", ".GetDim(0)"
_GETTER = re.compile(r"get_\w+|GetShapeSize|GetStorageShape|GetOriginShape")
_CONTEXT = re.compile(r"(?:[a-z]\w*C|c)(?:ontext|tx)_?")
_WIDE = re.compile(r"int64_t|size_t|long")


class Spelling(NamedTuple):
    """It has no side effect, but it may be no integer, and may not even compile."""

    text: str
    pointers: tuple[str, ...] = ()  # those that it follows, in order
    asks_context: bool = False  # if so, it means the same wherever it compiles
    is_wide: bool = False  # whether it is known to have 64 bits


def spellings(read: Read, data: bytes, inputs: int) -> list[Spelling]:
    """The plainest first. The first so many `inputs` of a tiling context are always there."""
    scopes = scopes_of(data)
    function = scopes.around[scopes.tokens.at(read.start)].function
    assert function is not None
    body = range(function.opener, function.closer)
    own = [v for v in read.variables() if v.kind != "global" and "constexpr" not in v.type]
    plain = [Spelling(v.name, is_wide=bool(_WIDE.search(v.type))) for v in own]
    members = {v.name for v in own if v.kind == "member"}
    chains = (
        *_chains(scopes, body, {v.name for v in own}),
        *_chains(scopes, range(scopes.tokens.count), members),
        *(each for variable in own for each in _of_shape(variable)),
    )
    asked = [
        Spelling(f"{shape}->GetStorageShape(){call}", (*pointers, shape), asks_context=True)
        for context, pointers in _contexts(scopes, body, own)
        for shape in (f"{context}GetInputShape({index})" for index in range(inputs))
        for call in _OF_A_SHAPE
    ]
    return [*[*dict.fromkeys((*plain, *chains))][:_MAX_SPELLINGS], *asked]


def _chains(scopes: Scopes, among: range, roots: set[str]) -> Iterator[Spelling]:
    """As `tiling->rows` and `data_.get_rows()`, where the source has them."""
    words = scopes.words
    for first in (at for at in among if words[at] in roots):
        if words[first - 1] in (".", "->", "::"):
            continue
        at, pointers = first + 1, []
        while words[at] in (".", "->") and is_name(name := words[at + 1]):
            is_called = words[at + 2] == "(" or name.startswith(("Get", "Set"))
            if is_called and not (_GETTER.fullmatch(name) and words[at + 3] == ")"):
                break
            pointers += ["".join(words[first:at])] * (words[at] == "->")
            at += 4 if is_called else 2
            if (text := "".join(words[first:at])).isascii():
                yield Spelling(text, (*pointers,))


def _of_shape(variable: Variable) -> Iterator[Spelling]:
    words, name = variable.type.split(), variable.name
    start, pointers = (f"{name}->", (name,)) if "*" in words else (f"{name}.", ())
    if "<" not in words and "Shape" in words:
        yield Spelling(f"{start}GetShapeSize()", pointers)
    elif "<" not in words and "StorageShape" in words:
        yield Spelling(f"{start}GetStorageShape().GetShapeSize()", pointers)


def _contexts(
    scopes: Scopes, body: range, variables: Sequence[Variable]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each with its `->` or `.`, and as a pointer. A base class may be out of sight."""
    types = {each.name: each.type.split() for each in variables}
    for name, words in types.items():
        if "TilingContext" in words:
            yield (f"{name}->", (name,)) if "*" in words else (f"{name}.", ())
    words = scopes.words
    used = (words[at] for at in body if words[at - 1] not in (".", "->", "::"))
    for name in dict.fromkeys(filter(_CONTEXT.fullmatch, used)):
        if "auto" in types.get(name, ["auto"]):
            yield f"{name}->", (name,)
