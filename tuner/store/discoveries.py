"""What `tuner discover` found for each operator. The records lie beside the spaces."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tuner.errors import InputError
from tuner.store import documents

Status = Literal["modelled", "device_only", "no_constants", "failed"]

_FOLDER = ".discovered"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Discovery:
    name: str  # of its space, also where it has none
    op: str  # its folder, from that of the spaces
    status: Status
    reason: str | None = None
    constants: tuple[str, ...] = ()
    left_alone: Mapping[str, str] = field(default_factory=dict)  # why, by constant
    generated: str = ""  # the space as it was written, to tell a user's edits by
    shared: tuple[str, ...] = ()  # the places of those that it tunes for other operators too
    code: str = ""  # a digest of what the space was made from, less the tuned values


def discovery_file(spaces: Path, name: str) -> Path:
    return spaces / _FOLDER / f"{name}.json"


def read_discoveries(spaces: Path) -> dict[str, Discovery]:
    """By name. A damaged record costs that operator alone."""
    found = {}
    for file in sorted((spaces / _FOLDER).glob("[!.]*.json")):
        try:
            found[file.stem] = documents.read(file, Discovery)
        except InputError as error:
            _log.warning("%s", error)
    return found
