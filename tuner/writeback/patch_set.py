"""The patches of several spaces, which apply together and in any order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.source.edit import Edit
from tuner.writeback import hunks
from tuner.writeback.patches import Patch, Placed


class _Touch(NamedTuple):
    edit: Edit
    lines: set[int]


class PatchSet:
    """git cannot apply patches of adjacent lines in any order, so such spaces share a patch.

    The first one's holds all their sources, so that no part of a verdict is merged alone.
    """

    def __init__(self) -> None:
        self._edits: dict[str, Sequence[Placed]] = {}
        self._groups: dict[str, list[str]] = {}  # the carrier is first
        self._touches: dict[Path, dict[str, _Touch]] = defaultdict(dict)

    def conflict(self, edits: Sequence[Placed]) -> str | None:
        """Why they cannot be merged with those so far."""
        for edit in _sources(edits):
            for space, other in self._touches[edit.file.resolve()].items():
                try:
                    if other.edit.before == edit.before:
                        hunks.merged([other.edit, edit])
                except InputError as error:
                    return f"with the patch of {space}, {error}"
        return None

    def add(self, space: str, edits: Sequence[Placed]) -> list[str]:
        """They have no `conflict`. Returns the other spaces whose patches may have changed."""
        self._edits[space], joined, near = edits, {space}, set[str]()
        for edit in _sources(edits):
            touches, lines = self._touches[edit.file.resolve()], hunks.changed_lines(edit)
            around = {line + step for line in lines for step in (-1, 0, 1)}
            for name, other in touches.items():
                near.update(self._groups[name])
                if other.edit.before == edit.before and not around.isdisjoint(other.lines):
                    joined.update(self._groups[name])
            touches[space] = _Touch(edit, lines)
        group = [name for name in self._edits if name in joined] if near else [space]
        self._groups |= dict.fromkeys(group, group)
        return sorted(near)

    def group_of(self, space: str) -> Sequence[str]:
        """The spaces whose sources are in one patch with this one's. It is the first one's."""
        return self._groups[space]

    def patches_of(self, space: str) -> Iterator[Patch]:
        """One for each repository."""
        group = self._groups[space]
        carried = (each for name in group for each in self._edits[name] if each.is_source)
        records = (each for each in self._edits[space] if not each.is_source)
        tops: dict[Path, dict[Path, list[Placed]]] = defaultdict(lambda: defaultdict(list))
        for each in (*(carried if group[0] == space else ()), *records):
            tops[each.top][each.edit.file.resolve()].append(each)
        for top, files in tops.items():
            data = b"".join(
                hunks.unified(hunks.merged([e.edit for e in own]), top, self._avoided(file, group))
                for file, own in files.items()
            )
            sources = tuple(file for file, own in files.items() if own[0].is_source)
            yield Patch(next(iter(files.values()))[0].repository, top, data, sources)

    def _avoided(self, file: Path, group: Sequence[str]) -> set[int]:
        touches = self._touches.get(file, {}).items()
        return {line for name, touch in touches if name not in group for line in touch.lines}


def _sources(edits: Sequence[Placed]) -> Iterator[Edit]:
    return (each.edit for each in edits if each.is_source)
