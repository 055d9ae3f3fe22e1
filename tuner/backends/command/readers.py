"""Which files of a tree may read a constant's file when they are compiled."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from tuner.source import languages
from tuner.source.tree import includers_of, source_files, with_computed_includes

SCRIPT = re.compile(
    r"(GNUm|M|m)akefile(\.\w+)?|CMakeLists\.txt|meson\.build|SCons\w+|BUILD|setup\.py"
    r"|.*\.(mk|mak|ninja|cmake|bazel|sh)"
)

_COMPILER = re.compile(r"cc\b|\+\+|clang|make\b|ninja|bisheng|CC|CXX|\.sh\b")
_HOST_UNITS = (".c", ".cc", ".cpp", ".cxx", ".c++")
_NOT_PADDED = {"op_kernel", "site-packages", "dist-packages"}
# At the start of a line, `-include` is make's own directive.
_FORCED = re.compile(
    r"""(?:(?<=[^\n\w])-(?:include|imacros)\b[\s=,;"']*(\S+)|precompile_headers\s*\(([^)]*))"""
)


class Readers:
    """All paths are from the tree's top. `settings` are the commands and variables, by name."""

    def __init__(self, top: Path, files: Collection[Path], settings: Mapping[str, str]) -> None:
        self._top, self._files, self.settings = top, files, settings
        self.has_flags = False  # whether a constant steers the build, and so may change any unit

    @cached_property
    def sources(self) -> list[Path]:
        """The C++ files, without links."""
        every = filter(languages.is_cpp, source_files(self._top))
        return [file.relative_to(self._top) for file in every if not file.is_symlink()]

    @cached_property
    def units(self) -> set[Path]:
        return {file for file in self.sources if not languages.is_header(file)}

    @cached_property
    def scripts(self) -> dict[Path, str]:
        """The text of each build script."""
        return {
            file.relative_to(self._top): os.fsdecode(file.read_bytes())
            for file in files_under(self._top, hidden=False)
            if SCRIPT.fullmatch(file.name)
        }

    @cached_property
    def includers(self) -> dict[Path, set[Path]]:
        """For each file, those that include it by name, directly or not."""
        return {file: self._includers[file] for file in self._files}

    @cached_property
    def possible(self) -> dict[Path, set[Path]]:
        """For each file, those that may include it. It is every unit where that is not known."""
        computed = {file for own in self._computed for file in (own, *self._includers[own])}
        return {
            file: known | computed | (set() if self._are_all(file, known) else self.units)
            if languages.is_cpp(file)
            else set()
            for file, known in self.includers.items()
        }

    @cached_property
    def host_units(self) -> set[Path]:
        """The host's units that may read a constant, or all of them if none does."""
        host = {
            unit
            for unit in self.units
            if unit.suffix.lower() in _HOST_UNITS and _NOT_PADDED.isdisjoint(unit.parts)
        }
        return host & self.units_among(self.possible) or host

    def units_among(self, readers: Mapping[Path, set[Path]]) -> set[Path]:
        """The units that a constant changes, if these are the readers of each file."""
        reading = {*self._files}.union(*readers.values())
        return self.units if self.has_flags else self.units & reading

    @cached_property
    def compiles(self) -> bool:
        """Whether the tree has a build script, or a command names a compiler."""
        commands = (text for name, text in self.settings.items() if name.startswith("command."))
        return bool(self.scripts) or any(map(_COMPILER.search, commands))

    def mentions(self, word: str) -> bool:
        return any(word in text for text in (*self.settings.values(), *self.scripts.values()))

    @cached_property
    def _computed(self) -> list[Path]:
        return [*with_computed_includes(self._top, self.sources)]

    @cached_property
    def _includers(self) -> dict[Path, set[Path]]:
        return dict(includers_of(self._top, {*self._files, *self._computed}))

    @cached_property
    def _forced(self) -> str:
        """What follows each option that includes a file in a unit."""
        texts = [*self.scripts.values(), *(f" {text}" for text in self.settings.values())]
        return " ".join("".join(found) for text in texts for found in _FORCED.findall(text))

    def _are_all(self, file: Path, known: Collection[Path]) -> bool:
        headers = filter(languages.is_header, (file, *known))
        forced = any(header.name in self._forced or "$" in self._forced for header in headers)
        return not (forced or self.units.isdisjoint([file, *known]))


def files_under(folder: Path, hidden: bool = True) -> Iterator[Path]:
    """The plain files, in a fixed order."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") and not hidden:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from files_under(Path(entry), hidden)
        elif entry.is_file(follow_symlinks=False):
            yield Path(entry)
