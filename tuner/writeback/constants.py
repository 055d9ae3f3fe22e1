"""Set constants in one file, outside any space."""

import logging
from collections.abc import Iterable
from pathlib import Path

from tuner.records import Site
from tuner.source import edit, journal, languages
from tuner.verdict import Change

_log = logging.getLogger(__name__)


@journal.lock()
def set_constants(
    file: Path, values: Iterable[tuple[str, int]], expect: int | None, occurrence: int | None
) -> tuple[Change, ...]:
    journal.recover()
    edits = edit.prepare(((Site(file, name, occurrence), new) for name, new in values), expect)
    journal.replace_together(edit.contents(edits))
    for each in edits:
        for warning in each.warnings:
            _log.warning("%s", warning)
        for pin in languages.uses(file, each.before).pins:
            if any((pin.name, pin.value) == (c.name, c.old) for c in each.changes):
                _log.warning("%s:%d: a static_assert still pins %s", file, pin.line, pin.name)
    return tuple(change for each in edits for change in each.changes)
