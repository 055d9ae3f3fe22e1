"""The table on which the page opens: its rows, and what their cells need."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from tuner.report.page.sections import acceptance, later_night
from tuner.report.ranking import Row, night_row, verdict_row, with_step
from tuner.store.results import StoredSpace


def stored_row(space: StoredSpace) -> Row:
    night = space.nights[-1] if space.nights else None
    if space.run and not (night and space.error and night.verdict is None):
        row = verdict_row(space.name, space.run.verdict, space.run.patches, space.error)
        standing = acceptance(space).badge
        if not row.patches and standing.startswith(("accepted", "superseded")):
            lead = row.is_lead and space.run.verdict.left_behind  # only its record is accepted
            row = row if lead or row.gain is None else replace(row, patch_text=standing)
        if later_night(space):
            row = replace(row, alert="this is not the last night's run")
    elif night:
        row = night_row(space.name, night)
    else:
        row = Row(space.name, "failed" if space.unread else "not tuned")
    if space.unread:
        row = replace(row, alert=space.unread[0])
    return with_step(row, night)


def own_page_command(space: StoredSpace) -> str:
    target = str(space.run.verdict.run) if space.run else space.name
    return shlex.join(["tuner", "report", target, f"--out={Path(space.name).name}.html"])


def link(folder: Path, file: Path) -> str | None:
    """From the page's folder, so that a night's folder can be moved. None if the file is gone."""
    if not file.is_file():
        return None
    return quote(os.fsencode(os.path.relpath(file.resolve(), folder.resolve())))


def by_reason(left_alone: Mapping[str, str]) -> list[tuple[str, list[str]]]:
    names: dict[str, list[str]] = {}
    for name, why in left_alone.items():
        names.setdefault(why, []).append(name)
    return [*names.items()]
