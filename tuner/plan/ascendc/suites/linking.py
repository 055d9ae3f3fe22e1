"""Link one program's units with the objects of another."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tuner.plan.cpp.compiler import compiler
from tuner.plan.cpp.linking import Linker


class JoiningLinker(Linker):
    _others: Sequence[Path] = ()

    def link_with(self, other: Linker, changed: Mapping[Path, bytes]) -> Path:
        """Where both define a symbol, this one's stands."""
        units = [other._compile(changed, unit) for unit in other._units.values()]
        runtime = compiler().runtime(other._recipe.target)
        self._others = [*units, runtime, *other._compiled_stubs()]
        return self.link(changed)

    def _compiled_stubs(self) -> list[Path]:
        return [*self._others, *super()._compiled_stubs()]
