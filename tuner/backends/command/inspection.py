"""What the products of a build show: whether two run the same code, and how far to trust them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tuner.backends.command import products
from tuner.backends.command.commands import Built
from tuner.backends.command.leftovers import Leftovers
from tuner.backends.command.patches import SPOILT, Patches
from tuner.source import languages
from tuner.space.schema import CommandTable

_SHARED = (
    "`build` writes {}, which all candidates share, so each run times the last one built; "
    "use a relative path or TUNER_PREFIX"
)
_NOT_VARIED = (
    "the layout of the code could not be varied, as the build's machine code has none of the "
    "padding, so a small gain cannot be confirmed; let `build` vary it by TUNER_LAYOUT"
)
_STALE = (
    "it was compiled with the old constants, and `build` needs it and does not make it anew, so "
    "no candidate is built whole"
)


class Inspector:
    def __init__(self, command: CommandTable, patches: Patches, leftovers: Leftovers) -> None:
        self._command, self._readers, self._leftovers = command, patches.readers, leftovers
        self._is_compiled = patches.readers.has_flags or any(map(languages.is_cpp, patches.files))

    def inspected(self, build: Built) -> Built:
        """A clean build, with what its products show."""
        made = products.summarise(self._products(build), [build.tree.parent, build.prefix])
        code, readers = made.digest, self._readers
        if self._is_compiled and readers.units and not made.has_code:
            code = None  # it is compiled to somewhere else
        elif not (code or self._command.build or (self._is_compiled and readers.compiles)):
            code = "interpreted"
        varied = made.is_padded or readers.mentions("TUNER_LAYOUT")
        fixed = made.has_code and not (build.layout and varied)
        warnings = [f"{file}: {_STALE}" for file in self._leftovers.stale[:1]]
        warnings += [build.warning] if build.warning else []
        warnings += [_NOT_VARIED] if fixed and build.layout else []
        return replace(build, code=code, warning="; ".join(warnings) or None, fixed_layout=fixed)

    def shared_product(self, build: Built) -> str | None:
        """A warning if `run` names a program outside the copy that the build has just written."""
        for file in map(Path, re.findall(r"(?<![\w./}$-])/[^\s\"';&|<>]+", self._command.run)):
            with suppress(OSError):
                is_new = file.is_file() and file.stat().st_mtime_ns >= build.patched_ns
                if is_new and products.is_machine_code(file):
                    return _SHARED.format(file)
        return None

    def holds_spoilt_literal(self, build: Built) -> bool:
        made = (f for f in self._products(build) if not (f.suffix and languages.is_cpp(f)))
        return any(SPOILT.encode() in products.content(file) for file in made)

    def _products(self, build: Built) -> Iterator[Path]:
        old = {build.tree / file for file in self._leftovers.unchanged(build.tree)}
        return (file for file in build.made_since(build.patched_ns) if file not in old)
