"""Set constants in one file, outside any space."""

from collections.abc import Iterable
from pathlib import Path

from tuner.records import Change, Site
from tuner.source import edit, files


def set_constants(
    file: Path, values: Iterable[tuple[str, int]], expect: int | None, occurrence: int | None
) -> tuple[Change, ...]:
    edits = edit.prepare(((Site(file, name, occurrence), new) for name, new in values), expect)
    files.replace(edit.contents(edits))
    return tuple(change for each in edits for change in each.changes)
