"""What earlier runs of a space found."""

import logging
from collections.abc import Sequence
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Candidate
from tuner.store.runs import RunFolder

_MAX_RUNS = 3

_log = logging.getLogger(__name__)


def earlier_finds(runs: Path, keys: Sequence[str], current: Candidate) -> list[Candidate]:
    """The picks and finalists of the latest runs, the newest first. A new constant is current."""
    found = []
    files = sorted(runs.glob("*/verdict.json"), key=lambda file: -file.stat().st_mtime_ns)
    for file in files[:_MAX_RUNS]:
        try:
            verdict = RunFolder(file.parent).verdict()
        except InputError as error:  # a hint is never worth a run
            _log.warning("the search takes no hint from a run: %s", error)
        else:
            found += [verdict.chosen, verdict.best, *(each.values for each in verdict.finalists)]
    return [tuple(map(values.get, keys, current)) for values in found]
