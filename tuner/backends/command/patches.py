"""The bytes that a candidate gives the files of a tree."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from tuner.backends.protocol import BuildRequest
from tuner.records import Site
from tuner.source import edit
from tuner.source.runtime_constants import RuntimeConstant, read_at_runtime
from tuner.source.tree import includers_of
from tuner.space.space import Constant, Space


def variable_of(space: Space, key: str) -> str:
    return f"TUNER_VALUE_{key if key.isascii() else space.keys.index(key)}"


def sites_in_tree(space: Space) -> dict[str, list[Site]]:
    """Each constant's, with their paths from the tree's top."""
    assert space.tree is not None
    return {
        constant.key: [
            site._replace(file=place)
            for site in constant.writable_sites
            if (place := space.tree.place_of(site.file))
        ]
        for constant in space.constants
    }


class Patches:
    def __init__(self, space: Space, sites: dict[str, list[Site]], snapshot: Path) -> None:
        self._space, self._sites, self._snapshot = space, sites, snapshot
        self._files = {site.file for each in sites.values() for site in each}
        self._loosened: set[Path] = set()  # they have to be put back for a later build

    @cached_property
    def includers(self) -> dict[Path, Collection[Path]]:
        return dict(includers_of(self._snapshot, self._files))

    def contents(self, request: BuildRequest) -> dict[Path, bytes]:
        """By the writer of `apply`, and like it only where a value changes."""
        top, values = self._snapshot, self._space.named(request.candidate)
        edits = edit.prepare(
            (site._replace(file=top / site.file), values[each.key])
            for each in self._space.constants
            if each.key not in request.runtime_constants and values[each.key] != each.current
            for site in self._sites[each.key]
        )
        contents = {place: edit.read(top / place) for place in self._files | self._loosened}
        contents |= {each.file.relative_to(top): each.after for each in edits}
        if not request.runtime_constants:
            return contents

        loose = [
            RuntimeConstant(site, variable_of(self._space, each.key), _ends(each))
            for each in self._space.constants
            if each.key in request.runtime_constants
            for site in self._sites[each.key]
        ]
        readers = {reader for each in loose for reader in self.includers[each.site.file]}
        changed = read_at_runtime(
            {place: edit.read(top / place) for place in readers} | contents, loose
        )
        self._loosened = self._loosened | changed.keys()
        return contents | changed


def _ends(constant: Constant) -> tuple[int, int]:
    return min(constant.values[0], constant.current), max(constant.values[-1], constant.current)
