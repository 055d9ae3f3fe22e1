"""A run's `pairs.json`: the pairs of finalists that it left open, for the next run to go on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, starmap
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from tuner.errors import InputError
from tuner.records import Candidate, Carried, Pair
from tuner.store import documents
from tuner.store.runs import RunFolder, finished_runs
from tuner.store.verdicts import Positive
from tuner.values import Values

OpenFinalists = Mapping[Candidate, Carried]

_Build = Annotated[int, Field(ge=0, lt=10**6)]

_FILE = "pairs.json"
_MAX_FINALISTS = 6
_MAX_RUNS_BACK = 10  # for one on the same back end

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Finalist:
    values: Values
    attempt: PositiveInt
    pairs: tuple[tuple[NonNegativeInt, Positive, Positive, _Build | None], ...]


@dataclass(frozen=True)
class _Document:
    finalists: tuple[_Finalist, ...]


def write_pairs(folder: RunFolder, keys: Sequence[str], carried: OpenFinalists) -> None:
    """The first few are kept."""
    finalists = (
        _Finalist(dict(zip(keys, candidate, strict=True)), attempt, pairs)
        for candidate, (attempt, pairs) in carried.items()
    )
    if kept := tuple(islice(finalists, _MAX_FINALISTS)):
        documents.write(folder.path / _FILE, _Document(kept))


def carried_pairs(folder: RunFolder, keys: Sequence[str]) -> OpenFinalists:
    """Those of the last run on this run's back end, if nothing that a time rests on differs."""
    subject = folder.info().subject
    try:
        runs = map(RunFolder, finished_runs(folder.path.parent)[:_MAX_RUNS_BACK])
        last = next((run for run in runs if run.info().subject.backend == subject.backend), None)
        if not (last and (last.path / _FILE).exists()):
            return {}
        if (last.info().subject, last.environment()) != (subject, folder.environment()):
            return {}
        return {
            tuple(finalist.values[key] for key in keys): Carried(
                finalist.attempt, tuple(starmap(Pair, finalist.pairs))
            )
            for finalist in documents.read(last.path / _FILE, _Document).finalists
            if finalist.values.keys() == set(keys)
        }
    except InputError as error:  # they only save time
        _log.warning("no pairs are carried over: %s", error)
        return {}
