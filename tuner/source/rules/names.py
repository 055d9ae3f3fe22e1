"""The names that a rule adds beside its constant, in the style of the constant's own."""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

_LABELS = ("small", "medium", "large", "huge")
_WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[^\WA-Z_]+")
_TAG = re.compile(rb"(?:[Tt]uned|TUNED)(\d*)")
HINT = re.compile(rb"_SMALL|_small|Small")
"""A file with no match holds no rule, not even a mangled one."""
THRESHOLD = re.compile(rb"_SMALL_UP_TO|_small_up_to|SmallUpTo")


class Names(NamedTuple):
    """`TILE_SMALL` is the value of `TILE` up to the size `TILE_SMALL_UP_TO`."""

    constant: str
    tag: int = 0  # from 1 if the plain names are taken

    def value(self, piece: int) -> str:
        return self._with(_LABELS[piece] if piece < len(_LABELS) else f"range{piece + 1}")

    def threshold(self, piece: int) -> str:
        return self._joined(self.value(piece), "up", "to")

    def function(self, style: str) -> str:
        """`style` is `snake`, `camel` or `Pascal`."""
        own = _WORD.findall(re.sub(r"^k(?=[A-Z])", "", self.constant))
        words = [word.lower() for word in (*own, *self._tags, "for")]
        if style == "snake":
            return "_" * self.constant.startswith("_") + "_".join(words)
        return "".join(w if style == "camel" and not n else w.title() for n, w in enumerate(words))

    def variable(self, is_snake: bool) -> str:
        """Of a local that holds the value for a statement that reads it twice."""
        function = self.function("snake" if is_snake else "Pascal")
        return f"tuned_{function[:-4].lstrip('_')}" if is_snake else f"tuned{function[:-3]}"

    @property
    def functions(self) -> set[str]:
        return {self.function(style) for style in ("snake", "camel", "Pascal")}

    def added(self, pieces: int) -> set[str]:
        """For so many pieces before the last."""
        each = ((self.value(n), self.threshold(n)) for n in range(pieces))
        return self.functions.union(*each)

    def occur_in(self, data: bytes) -> bool:
        return any(name.encode() in data for name in self.added(1))

    @property
    def _tags(self) -> list[str]:
        return [f"tuned{self.tag if self.tag > 1 else ''}"] if self.tag else []

    def _with(self, label: str) -> str:
        return self._joined(self.constant, *self._tags, label)

    def _joined(self, name: str, *words: str) -> str:
        """A member's name keeps the underscore at its end."""
        stem = name.rstrip("_")
        if self.constant.isupper():
            return "_".join([stem, *map(str.upper, words)]) + name[len(stem) :]
        if self.constant.islower():
            return "_".join([stem, *words]) + name[len(stem) :]
        return "".join([stem, *map(str.title, words)]) + name[len(stem) :]


def unused(constant: str, pieces: int, taken: set[str]) -> Names:
    options = (Names(constant, tag) for tag in count())
    return next(names for names in options if taken.isdisjoint(names.added(pieces + 1)))


def possible(constant: str, data: bytes) -> Iterator[Names]:
    """Those that a file may have for a constant."""
    tags = {int(number[:4] or 1) for number in _TAG.findall(data)}
    return (Names(constant, tag) for tag in sorted({0, *tags}))
