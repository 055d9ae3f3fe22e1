"""A measured run's `timeline.json`: when each trial began and ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tuner.errors import InputError
from tuner.io import files
from tuner.store import documents

Span = tuple[datetime, datetime]

_FILE = "timeline.json"


@dataclass(frozen=True)
class _Document:
    trials: tuple[Span, ...]  # in the order of `trials.csv`


def write_timeline(run: Path, spans: Sequence[Span]) -> None:
    try:
        files.replace({run / _FILE: documents.encode(_Document(tuple(spans)))})
    except InputError as error:
        raise documents.unwritten(error) from None


def read_timeline(run: Path) -> Sequence[Span]:
    return documents.read(run / _FILE, _Document).trials if (run / _FILE).exists() else ()
