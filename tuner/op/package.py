"""Run an op's modules afresh, with other literals, apart from every other run of them."""

import builtins
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

from tuner.records import Site
from tuner.source import edit

_VALUES = "__candidate__"


class Package:
    """The modules of one folder, run on first use. They stay out of `sys.modules`."""

    def __init__(self, sources: Mapping[Path, bytes], values: Mapping[Site, int]) -> None:
        self._sources = {file.stem: (file, data) for file, data in sources.items()}
        self._values = values
        self._modules: dict[str, ModuleType] = {}
        self._builtins = vars(builtins) | {"__import__": self._import}

    def module(self, name: str) -> ModuleType:
        if name in self._modules:
            return self._modules[name]
        if name not in self._sources:
            raise ModuleNotFoundError(f"the op's folder has no {name}.py")
        file, data = self._sources[name]
        values = {site: value for site, value in self._values.items() if site.file == file}
        # Dataclasses look their module up by name, so it borrows one that is always there.
        module = self._modules[name] = ModuleType(__name__)
        vars(module).update(
            {"__file__": str(file), "__builtins__": self._builtins, _VALUES: [*values.values()]}
        )
        exec(_compile(file, data, tuple(values)), vars(module))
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
        return SimpleNamespace(**{each: self.module(each) for each in fromlist})

    def _refuse_own(self, name: str, fromlist: Sequence[str]) -> None:
        """An absolute import would get the file's values, and so hide the candidate's."""
        for dotted in (name, *(f"{name}.{each}" for each in fromlist)):
            *parents, stem = dotted.split(".")
            if stem not in self._sources:
                continue
            file, _ = self._sources[stem]
            if not parents or parents[-1] == file.parent.name:
                raise ImportError(f"import the op's own files relatively: `from .{stem} import`")


@lru_cache(maxsize=64)
def _compile(file: Path, data: bytes, sites: tuple[Site, ...]) -> CodeType:
    """Compile once for all candidates, with a hole for each literal that write-back would set."""
    holes = [(edit.locate(site, data)[1], f"{_VALUES}[{n}]") for n, site in enumerate(sites)]
    return compile(edit.splice(data, holes), file, "exec", dont_inherit=True)
