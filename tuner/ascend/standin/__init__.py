"""Stand-ins for CANN's headers: a side for host tiling, one for its tests, and one for kernels."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class StandIn:
    files: Mapping[str, bytes]  # by their paths below FOLDER
    header: str  # comes first in every unit
    fallbacks: tuple[Path, ...]  # headers for a user whose trees lack them
    replaced: tuple[str, ...]
    optional: tuple[str, ...]
    helpers: Mapping[str, Path]  # the header that stands for each helper of a library's tests

    def replaces(self, spelling: str) -> bool:
        """Whether it stands for this header, even where the user's trees have one."""
        return any(fnmatchcase(spelling, pattern) for pattern in self.replaced)

    def omits(self, spelling: str) -> bool:
        """Whether this header is CANN's, and so may be missing."""
        return any(fnmatchcase(spelling, pattern) for pattern in self.optional)


@cache
def stand_in(side: str) -> StandIn:
    fallback = FOLDER / side / "fallback"
    paths = sorted([*FOLDER.glob("*"), *(FOLDER / side).rglob("*")])
    files = {
        str(path.relative_to(FOLDER)): path.read_bytes()
        for path in paths
        if path.suffix in (".h", ".cpp") and not path.is_relative_to(fallback)
    }
    fallbacks = tuple(path for path in paths if path.is_relative_to(fallback) and path.is_file())
    lists = tomllib.loads((FOLDER / side / "headers.toml").read_text(encoding="utf-8"))
    replaced, optional = tuple(lists["replaced"]), tuple(lists["optional"])
    if "extends" in lists:  # it is linked with that side, so it needs only the headers
        base = stand_in(lists["extends"])
        own = {name: data for name, data in files.items() if name not in base.files}
        files = {name: data for name, data in base.files.items() if name.endswith(".h")} | own
        fallbacks = base.fallbacks
        replaced, optional = replaced + base.replaced, optional + base.optional
    helpers = lists.get("helpers", {})
    headers = {name: fallback / header for header in helpers for name in helpers[header]}
    return StandIn(files, f"{side}/standin.h", fallbacks, replaced, optional, headers)
