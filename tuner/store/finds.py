"""What earlier runs of a space found."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Candidate
from tuner.store.runs import RunFolder

_MOST_RUNS = 3


def earlier_finds(runs: Path, keys: Sequence[str], current: Candidate) -> list[Candidate]:
    """The picks and finalists of the latest runs, the newest first. A new constant is current."""
    found = []
    files = sorted(runs.glob("*/verdict.json"), key=lambda file: -file.stat().st_mtime_ns)
    for file in files[:_MOST_RUNS]:
        with suppress(InputError):  # a hint is never worth a run
            verdict = RunFolder(file.parent).verdict()
            found += [verdict.chosen, verdict.best, *(each.values for each in verdict.finalists)]
    return [tuple(map(values.get, keys, current)) for values in found]
