"""Keep what the user's own builds left in their tree out of a copy's build.

The snapshot backdates all machine code. That is not enough where a rule lacks its prerequisites.
"""

import glob
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tuner.backends.command.products import content, is_machine_code
from tuner.backends.command.readers import Readers, files_under
from tuner.source import languages

_MAKEFILE = re.compile(r"(GNUm|M|m)akefile|.*\.(mk|mak)")
_UNIT = re.compile(rb"(?<=[\0/])[\w.+-]{1,200}\.[cC][a-z+]{0,2}(?=\0)")
_RULE = re.compile(
    r"^([^\s#:=][^\n#:=]*)::?(?!=)([^\n;]*)(?:;|\n\t)(?![\s@-]*touch\b)(.*(?:\n\t.*)*)",
    re.MULTILINE,
)
_SCRIPTS = (".sh", ".py", ".pl", ".awk", ".sed", ".m4")
_ASSIGNMENT = re.compile(r"^(\w+)[ \t]*[:?]?=(.*)", re.MULTILINE)
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")


class Leftovers:
    """A new copy builds without them. Those that it does not make anew are then put back."""

    def __init__(
        self, snapshot: Path, readers: Readers, patched: Collection[Path], variables: set[str]
    ) -> None:
        """`variables` are those of `make` that a constant may set."""
        self._snapshot, self._readers, self._patched = snapshot, readers, patched
        self._variables = variables
        self._needed: set[Path] | None = None  # a build fails without them, and does not make them

    @property
    def is_settled(self) -> bool:
        """Whether it is known which of them a build needs."""
        return self._needed is not None or not self._all

    @property
    def stale(self) -> list[Path]:
        """The needed ones that are known to hold a constant's old value."""
        return sorted(self._compiled(self._needed or (), self._readers.includers))

    @cached_property
    def generated(self) -> set[Path]:
        """The sources that a rule makes."""
        targets = {target for rule in self._rules for target in rule.targets}
        sources = targets.intersection(self._readers.sources)
        return {file for file in sources if file.suffix and file not in self._patched}

    def hide(self, tree: Path, is_new: bool) -> set[Path]:
        """In a copy that has been built, only what `make` would not know to be out of date."""
        hidden = (self._all if is_new else self._unwatched(tree)).difference(self._needed or ())
        for relative in hidden:
            (tree / relative).unlink()
        return hidden & self._all

    def restore(self, tree: Path, hidden: Collection[Path]) -> bool:
        """Whether any was missing."""
        places = (relative for relative in hidden if (tree / relative).parent.is_dir())
        missing = [relative for relative in places if not os.path.lexists(tree / relative)]
        for relative in missing:
            shutil.copy2(self._snapshot / relative, tree / relative)
        return bool(missing)

    def settle(self, needed: set[Path]) -> None:
        self._needed = needed

    def unchanged(self, tree: Path) -> set[Path]:
        return {
            file
            for file in self._all
            if (tree / file).exists()
            and (tree / file).stat().st_mtime_ns == (self._snapshot / file).stat().st_mtime_ns
        }

    @cached_property
    def _all(self) -> set[Path]:
        """Generated files, and machine code from a unit that may read a constant."""
        files = (file.relative_to(self._snapshot) for file in files_under(self._snapshot))
        compiled = self._compiled(files, self._readers.possible)
        made = self._made_from_constants(self._snapshot) | self._made_with_flags()
        return self.generated | compiled | made

    @cached_property
    def _rules(self) -> list["_Rule"]:
        return [*_rules(self._readers)]

    @cached_property
    def _reading_rules(self) -> list["_Rule"]:
        """Those whose recipe or script names a constant's file that is no prerequisite."""
        found = []
        for rule in self._rules:
            words = re.findall(r"[\w./+-]{1,200}", f"{rule.prerequisites} {rule.recipe}")
            named = (self._snapshot / rule.folder / word for word in words)
            scripts = (f for f in named if f.suffix in _SCRIPTS and f.is_file())
            text = " ".join([rule.recipe, *(os.fsdecode(content(file)) for file in scripts)])
            unlisted = (f for f in self._patched if f.name not in rule.prerequisites)
            names = (f.stem if languages.is_python(f) else f.name for f in unlisted)
            if any(re.search(rf"\b{re.escape(name)}\b", text) for name in names):
                found.append(rule)
        return found

    def _made_from_constants(self, top: Path) -> set[Path]:
        return _files_of(self._reading_rules, top) - {*self._patched, *self._readers.scripts}

    def _made_with_flags(self) -> set[Path]:
        top, rules = self._snapshot, self._rules if self._readers.has_flags else []
        code = {file for file in _files_of(rules, top) if is_machine_code(top / file)}
        data = _files_of([rule for rule in rules if rule.variables & self._variables], top)
        return code | (data - {*self._patched, *self._readers.scripts})

    def _unwatched(self, tree: Path) -> set[Path]:
        bare = _files_of([rule for rule in self._rules if not rule.prerequisites.strip()], tree)
        code = {file for file in bare if is_machine_code(tree / file)}
        return code | self._made_from_constants(tree)

    def _compiled(self, files: Iterable[Path], readers: Mapping[Path, set[Path]]) -> set[Path]:
        units = self._readers.units_among(readers)
        names = {os.fsencode(unit.name) for unit in units}
        stems = {name for unit in units for name in (unit.stem, unit.name)}

        def names_one(file: Path) -> bool:  # a symbol table names the units that went into it
            return file.stem in stems or not names.isdisjoint(_UNIT.findall(content(file)))

        top = self._snapshot
        return {f for f in files if units and is_machine_code(top / f) and names_one(top / f)}


class _Rule(NamedTuple):
    folder: Path
    targets: list[Path]  # from the tree's top; they may hold a `%`
    prerequisites: str
    recipe: str
    variables: set[str]  # that its recipe names


def _rules(readers: Readers) -> Iterator[_Rule]:
    """Those whose recipe writes a file. Automake's own need tools that users may lack."""
    for script, text in readers.scripts.items():
        if _MAKEFILE.fullmatch(script.name) and "generated by automake" not in text[:200]:
            values = {name: value.strip() for name, value in _ASSIGNMENT.findall(text)}
            for parts in _RULE.findall(text):
                names, needed, recipe = (_expanded(part, values) for part in parts)
                targets = [Path(os.path.normpath(script.parent / name)) for name in names.split()]
                yield _Rule(script.parent, targets, needed, recipe, {*_VARIABLE.findall(parts[2])})


def _files_of(rules: Iterable[_Rule], top: Path) -> set[Path]:
    """The targets that are there. None lies outside `top`, and `%` alone is every file."""
    return {
        file.relative_to(top)
        for rule in rules
        for target in rule.targets
        if target.name not in ("", "%") and not (target.is_absolute() or ".." in target.parts)
        for file in top.glob(re.sub("%+", "*", glob.escape(str(target))))
        if file.is_file() and file.resolve() == top.resolve() / file.relative_to(top)
    }


def _expanded(words: str, values: Mapping[str, str]) -> str:
    for _ in range(2):
        words = _VARIABLE.sub(lambda name: values.get(name[1], name[0]), words)
    return words
