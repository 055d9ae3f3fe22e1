"""Run an op's modules afresh, with other literals, apart from every other run of them."""

import builtins
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

from tuner.io import textfile
from tuner.piecewise import is_rule, pieces_of
from tuner.plan.classes import class_cache
from tuner.records import Site
from tuner.source import edit, python
from tuner.values import Value

_VALUES = "__candidate__"


@dataclass(frozen=True)
class _ModuleSource:
    file: Path
    data: bytes
    sites: tuple[Site, ...]  # of the whole op, in the order of a candidate's values

    @cached_property
    def code(self) -> CodeType:
        """Compiled once for all candidates, with a hole for each literal that write-back sets."""
        holes = [
            (edit.locate(site, self.data)[1], f"{_VALUES}[{n}]")
            for n, site in enumerate(self.sites)
            if site.file == self.file
        ]
        try:
            return compile(edit.splice(self.data, holes), self.file, "exec", dont_inherit=True)
        except SyntaxError as error:
            if "'utf-8' codec" in error.msg:
                error.msg = textfile.NOT_TEXT
            raise


class Package:
    """The modules of one folder, run on first use. They stay out of `sys.modules`."""

    def __init__(self, sources: Mapping[Path, bytes], values: Mapping[Site, Value]) -> None:
        # A choice or a rule is code, and `at` may point where no expression can stand.
        written = tuple(
            (s, value) for s, value in values.items() if s.at or isinstance(value, str)
        )
        holes = {site: value for site, value in values.items() if (site, value) not in written}
        self._sources = _layout(tuple(sources.items()), tuple(holes), written)
        self._values = [*holes.values()]
        self._modules: dict[str, ModuleType] = {}
        build = class_cache(tuple(source.data for source in self._sources.values())).build
        self._builtins = vars(builtins) | {"__import__": self._import, "__build_class__": build}

    def module(self, name: str) -> ModuleType:
        if name in self._modules:
            return self._modules[name]
        if name not in self._sources:
            raise ModuleNotFoundError(f"the op's folder has no {name}.py")
        source = self._sources[name]
        # Dataclasses look their module up by name, so it borrows one that is always there.
        module = self._modules[name] = ModuleType(__name__)
        vars(module).update(
            {"__file__": str(source.file), "__builtins__": self._builtins, _VALUES: self._values}
        )
        exec(source.code, vars(module))
        return module

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> Any:
        if level == 0:
            self._refuse_own(name, fromlist or ())
            return builtins.__import__(name, globals, locals, fromlist)
        if level > 1:
            raise ImportError("an op's relative imports must stay in its own folder")
        if name:
            return self.module(name)
        return SimpleNamespace(**{item: self.module(item) for item in fromlist})

    def _refuse_own(self, name: str, fromlist: Sequence[str]) -> None:
        """An absolute import would get the file's values, and so hide the candidate's."""
        for dotted in (name, *(f"{name}.{item}" for item in fromlist)):
            *parents, stem = dotted.split(".")
            if stem not in self._sources:
                continue
            if not parents or parents[-1] == self._sources[stem].file.parent.name:
                raise ImportError(f"import the op's own files relatively: `from .{stem} import`")


@lru_cache(maxsize=256)
def _layout(
    files: tuple[tuple[Path, bytes], ...],
    holes: tuple[Site, ...],
    written: tuple[tuple[Site, Value], ...],
) -> dict[str, _ModuleSource]:
    for file, data in files:
        python.check(file, data)
    contents = dict(files)
    # A hole stands for all of a constant's value, so any rule that it has now must go.
    held = ((site, edit.locate(site, contents[site.file])[1].value) for site in holes)
    plain = [(site, pieces_of(value)[-1].value) for site, value in held if is_rule(value)]
    contents = edit.among(contents, [*written, *plain])
    return {file.stem: _ModuleSource(file, data, holes) for file, data in contents.items()}
