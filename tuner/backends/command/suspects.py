"""Why a constant might have no effect, as far as the tree and the environment show it."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tuner.backends.command.needs import root_pattern
from tuner.backends.command.readers import Readers
from tuner.backends.protocol import Suspect
from tuner.records import Site
from tuner.source import edit, languages
from tuner.source.tree import naming, source_files
from tuner.space.reading import shortened

_CONDITION = re.compile(r"[ \t]*#[ \t]*(if|el|endif)\w*[ \t]*(\w*)")
_PYTHON = re.compile(r"""[^\s"';&|()=]*python[\d.]*(?![\w/])""")
_INSTALLED = ("*.pth", "__editable__*.py", "*.egg-link")
_BACK = "leads to your own tree and not to the patched copy"


class Suspects:
    """Reads the `snapshot`, and names the files under the user's `root`."""

    def __init__(
        self, root: Path, snapshot: Path, readers: Readers, environment: Mapping[str, str]
    ) -> None:
        self._root, self._snapshot, self._readers = root, snapshot, readers
        self._environment = environment

    def of(self, sites: Sequence[Site]) -> Suspect | None:
        """None if it is read as text, or only by a script: a spoilt literal might pass unseen."""
        if not all(map(self._is_in_code, sites)):
            return None
        if not self._readers.units:
            sites = [site for site in sites if languages.is_python(site.file)]
        for site in sites:
            for cause in self._overrides(site):
                return Suspect(cause, "strong")
        for site in sites:
            for cause in self._not_compiled(site):
                return Suspect(cause, "weak")
        if not sites:
            return None
        return Suspect(f"nothing that is built or run reads {self._place_of(sites[0])}", None)

    def _is_in_code(self, site: Site) -> bool:
        data = edit.read(self._snapshot / site.file)
        return not site.at or languages.is_in_code(
            site.file, data, edit.locate(site, data)[1].start
        )

    def _overrides(self, site: Site) -> Iterator[str]:
        if languages.is_python(site.file):
            yield from self._imports(site)
        elif not site.at:
            name = re.escape(site.name)
            option = rf"-D\s*{name}\b(=[^\s\"')]*)?"
            listed = rf"(?i:definitions|define_macros)[^#]*\b{name}\b|^\s*\"?{name}=\S*\s*\)?$"
            for where, text in self._lines():
                in_list = re.search(r"(CMakeLists.txt|\.cmake|setup.py):", where)
                if found := re.search(option, text):
                    yield f"{found[0]:.60} in {where} overrides {self._place_of(site)}"
                elif in_list and re.search(listed, text):
                    yield f"the definition in {where} overrides {self._place_of(site)}"
        naming_root = root_pattern(self._root)
        for where, text in self._lines(*self._sources_beside(site)):
            if naming_root.search(os.fsencode(text)):
                yield f"{where} {_BACK}"

    def _imports(self, site: Site) -> Iterator[str]:
        """The ways by which Python would find the user's own module."""
        above = (self._root / site.file).parents
        for entry in self._environment.get("PYTHONPATH", "").split(os.pathsep):
            if Path(entry).is_absolute() and Path(os.path.realpath(entry)) in above:
                yield f"{entry} in the variable PYTHONPATH {_BACK}"
        for file in self._installed():
            with suppress(OSError):
                paths = re.findall(
                    r"""(?m)(?:^|['"])(/[^'"\n]*)""", os.fsdecode(file.read_bytes())
                )
                module = (self._root / site.file).with_suffix("")
                if any(Path(os.path.realpath(path)) in (module, *above) for path in paths):
                    yield f"{file}, as of an editable install, {_BACK}"

    def _installed(self) -> Iterator[Path]:
        """The files that extend the path of a Python that the commands may start."""
        commands = " ".join(self._readers.settings.values())
        path = self._environment.get("PATH")
        found = (
            shutil.which(self._root / word if os.sep in word else word, path=path)
            for word in _PYTHON.findall(f"{commands} python3")
        )
        prefixes = [Path(python).parent.parent for python in (*found, sys.executable) if python]
        home = Path(self._environment.get("HOME", "/"))
        prefixes.append(Path(self._environment.get("PYTHONUSERBASE", home / ".local")))
        for prefix in dict.fromkeys(prefixes):
            for name in _INSTALLED:
                yield from sorted(prefix.glob(f"lib/python*/*-packages/{name}"))

    def _not_compiled(self, site: Site) -> Iterator[str]:
        if languages.is_python(site.file):
            return
        place, readers = self._place_of(site), self._readers
        defines = re.compile(rf"\s*#\s*define\s+{re.escape(site.name)}\b")
        others = [file for file in self._sources_beside(site) if file != site.file]
        conditions = self._conditions(site)
        if any(name == site.name for _, name in conditions):
            for where, text in self._lines(*others):
                if defines.match(text):
                    yield f"the #define in {where} overrides {place}"
        for line, name in reversed(conditions):
            if name != site.name:
                yield f"{place} lies in the branch from line {line}, which is not compiled"
        units = readers.units & {site.file, *readers.includers[site.file]}
        if not (readers.mentions(site.file.name) or any(readers.mentions(u.stem) for u in units)):
            yield f"nothing that is compiled uses {place}"

    def _conditions(self, site: Site) -> list[tuple[int, str]]:
        """The line and first name of each `#if` around a definition, but no include guard's."""
        lines, open_ = self._text(site.file)[: self._line_of(site)], list[tuple[int, str]]()
        for number, text in enumerate(lines, start=1):
            if found := _CONDITION.match(text):
                if found[1] != "if":
                    del open_[-1:]
                if found[1] != "endif":
                    open_.append((number, site.name if site.name in text else found[2]))
        return [
            (line, name)
            for line, name in open_
            if name == site.name or lines[line:][0].split()[:2] != ["#define", name]
        ]

    def _sources_beside(self, site: Site) -> list[Path]:
        """Those that may say where the file is looked for, or define its constant first."""
        if languages.is_python(site.file):
            every = (file.relative_to(self._snapshot) for file in source_files(self._snapshot))
            return [*filter(languages.is_python, every)]
        return [file.relative_to(self._snapshot) for file, _ in naming(self._snapshot, site.name)]

    def _lines(self, *sources: Path) -> Iterator[tuple[str, str]]:
        """Each command, variable and line of a script or of the `sources`, with its place."""
        yield from self._readers.settings.items()
        for file in (*self._readers.scripts, *sources):
            shown = shortened(self._root / file)
            for number, text in enumerate(self._text(file), start=1):
                if not re.match(r"\s*(#(?!\s*(define|include))|//)", text):
                    yield f"{shown}:{number}", text

    def _text(self, file: Path) -> list[str]:
        return [*map(os.fsdecode, (self._snapshot / file).read_bytes().splitlines())]

    def _line_of(self, site: Site) -> int:
        return edit.locate(site, edit.read(self._snapshot / site.file))[0].line

    def _place_of(self, site: Site) -> str:
        return f"{shortened(self._root / site.file)}:{self._line_of(site)}"
