"""A measured run's `timeline.json`: when each trial began and ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tuner.store import documents

Span = tuple[datetime, datetime]

_FILE = "timeline.json"


@dataclass(frozen=True)
class _Document:
    trials: tuple[Span, ...]  # in the order of `trials.csv`


def write_timeline(run: Path, spans: Sequence[Span]) -> None:
    documents.replace_in_run({run / _FILE: documents.encode(_Document(tuple(spans)))})


def read_timeline(run: Path) -> Sequence[Span]:
    return documents.read(run / _FILE, _Document).trials if (run / _FILE).exists() else ()
