"""Follow a source file's includes through the user's trees, with no build system to go by.

Conditions are not evaluated, so a file may come along that the compiler never reads.
"""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tuner.ascend.standin import stand_in
from tuner.plan.cpp.compiler import compiler
from tuner.plan.cpp.trees import Target, Trees

_NAME = rb'("[^"\n\0]+"|<[^>\n\0]+>)'
_INCLUDE = re.compile(rb"#[ \t]*include[ \t]*%s()" % _NAME)  # it starts with a literal: quick
_INCLUDE_OR_TEST = re.compile(
    rb"#[ \t]*include[ \t]*%s|\b__has_include\s*\(\s*%s\s*\)" % (_NAME, _NAME)
)

Links = Mapping[bytes, Path | None]
"""The file for each name that a file includes; None for the stand-in. The rest are left alone."""


@dataclass(frozen=True)
class Recipe:
    """What a program is built from."""

    trees: Trees
    target: Target
    units: tuple[Path, ...]
    generated: Mapping[Path, bytes] = field(default_factory=dict)  # under paths that do not exist
    rewrite: Callable[[Path, bytes], bytes] | None = None  # of the copies; it keeps their lines


class Unit(NamedTuple):
    """A source file, and then all that it includes."""

    contents: Mapping[Path, bytes]
    links: Mapping[Path, Links]

    def copies(self, recipe: Recipe, changed: Mapping[Path, bytes]) -> dict[str, bytes]:
        """The files under names that tell no path, so that the cache goes by content alone."""
        names = {file: f"{number}/{file.name}" for number, file in enumerate(self.contents)}
        copies = {}
        for file, data in self.contents.items():
            data = changed.get(file, data)
            if recipe.rewrite:
                data = recipe.rewrite(file, data)
            copies[names[file]] = _relinked(data, self.links[file], names)
        return copies


class Includes:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._trees, self._target = recipe, recipe.trees, recipe.target
        self._links: dict[Path, Links] = {}

    def unit(self, source: Path) -> Unit:
        files = [source]
        for file in files:
            if file not in self._links:
                self._links[file] = self._links_of(file)
            found = dict.fromkeys(self._links[file].values())
            files += [header for header in found if header and header not in files]
        return Unit({f: self._read(f) for f in files}, {f: self._links[f] for f in files})

    def _read(self, file: Path) -> bytes:
        generated = self._recipe.generated
        return generated[file] if file in generated else self._trees.read(file)

    def _links_of(self, file: Path) -> Links:
        links = {}
        for name in included_names(self._read(file)):
            for header in self._find(os.fsdecode(name[1:-1]), file, name.startswith(b"<"))[:1]:
                links[name] = header
        return links

    def _find(self, spelling: str, includer: Path, angled: bool) -> Sequence[Path | None]:
        """What the name may mean, likeliest first. Nothing if it is the system's, or missing."""
        trees, standin = self._trees, stand_in(self._target.side)
        beside = includer.parent / spelling
        for path in () if angled else (Path(os.path.normpath(beside)), beside):
            if path in self._recipe.generated:
                return [path]
            if trees.exists(path):
                return [path.resolve()]
        if standin.replaces(spelling):
            return [None]
        is_systems = compiler().has_header(spelling)
        if angled and is_systems:
            return []
        parts = tuple(part for part in Path(spelling).parts if part != "..")
        named = trees.named(parts[-1]) if parts else []
        own = [
            f
            for f in named
            if f.is_relative_to(trees.roots[0]) and not trees.is_other_operators(f)
        ]
        found = _fitting(own, parts) or _fitting(named, parts)
        found = [f.resolve() for f in trees.nearest_first(found, includer, self._target)]
        found = [file for file in found if file != includer]
        if found and not trees.is_other_operators(found[0]):
            return found
        if is_systems:
            return []
        if fallbacks := _fitting(standin.fallbacks, parts):
            return trees.nearest_first(fallbacks, includer, self._target)
        return [None] if standin.omits(spelling) else found


def included_names(data: bytes) -> list[bytes]:
    """With their quotes or angle brackets."""
    return [match[1] or match[2] for match in _directives(data)]


def _directives(data: bytes) -> Iterator[re.Match[bytes]]:
    for match in (_INCLUDE_OR_TEST if b"__has_include" in data else _INCLUDE).finditer(data):
        before = data[data.rfind(b"\n", 0, match.start()) + 1 : match.start()]
        if match[2] or not before.removeprefix(BOM_UTF8).strip(b" \t"):
            yield match


def _fitting(files: Iterable[Path], parts: tuple[str, ...]) -> list[Path]:
    """Those that end in `parts`, or else have them in order: installing drops some folders."""
    named = [file for file in files if (file.name,) == parts[-1:]]
    exact = [file for file in named if file.parts[-len(parts) :] == parts]
    return exact or [file for file in named if has_in_order(file.parts, parts)]


def has_in_order(whole: Sequence[str], parts: Sequence[str]) -> bool:
    rest = iter(whole)
    return all(part in rest for part in parts)


def _relinked(data: bytes, links: Links, names: Mapping[Path, str]) -> bytes:
    pieces, at = [], 0
    for match in _directives(data):
        if (name := match[1] or match[2]) not in links:
            continue
        before, at = data[at : match.start()], match.end()
        if match[2]:
            pieces += [before, b"1" + b"\n" * match[0].count(b"\n")]
        else:
            header = links[name]
            directive = b'#include "%s"' % os.fsencode(names[header]) if header else b""
            pieces += [before.rstrip(b" \t"), directive]
    return b"".join([*pieces, data[at:]])
