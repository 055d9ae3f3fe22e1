"""Give the sources the values of their accepted records."""

import logging
import shlex
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import languages
from tuner.space.dictionary import SpaceSource, source_named
from tuner.space.load import load_space, loadable_files
from tuner.space.space import Space
from tuner.store.accepted import Accepted, accepted_file, is_accepted
from tuner.store.runs import finished_runs
from tuner.values import Value, spelt
from tuner.writeback.apply import Proposal, proposal_of, refuse_sourceless
from tuner.writeback.record import (
    Writes,
    record_for,
    writes_for,
)
from tuner.writeback.stale import (
    why_invalid,
    why_model_misleads,
)

_log = logging.getLogger(__name__)


def from_records(
    names: Sequence[str | SpaceSource], results: Path, allow_modelled: bool
) -> list[Proposal]:
    """What gives every constant its accepted value. The caller holds `journal.lock`."""
    wanted: list[tuple[Space, Writes, bool]] = []
    for file in dict.fromkeys(
        map(source_named, names or loadable_files(partial(is_accepted, results)))
    ):
        space = load_space(file)
        record = record_for(space, results)
        if record or names:
            refuse_sourceless(space)
        if record:
            _warn_if_outdated(space, record)
            writes = writes_for(space, record.chosen, record.best_evidence, allow_modelled)
            _refuse_if_model_misleads(space, record, writes)
            evidence = (part.evidence for part in (record, record.renewed) if part)
            wanted.append((space, writes, "measured" in evidence))
        elif names:
            raise InputError(_no_record(accepted_file(results, space.name)))
    if not wanted:
        raise InputError(_no_record(accepted_file(results, "*")))
    _refuse_if_at_odds((space, writes) for space, writes, _ in wanted)
    return [proposal_of(space, writes, measured, results) for space, writes, measured in wanted]


def _warn_if_outdated(space: Space, record: Accepted) -> None:
    if gone := [key for key in record.chosen if key not in space.keys]:
        _log.warning("%s: it no longer has %s, from its record", space.file, ", ".join(gone))
    values = tuple(
        record.chosen.get(constant.key, constant.current) for constant in space.constants
    )
    if cause := why_invalid(space, values):
        _log.warning("%s: the accepted values %s", space.file, cause)


def _refuse_if_model_misleads(space: Space, record: Accepted, writes: Writes) -> None:
    """The port itself may always return to its record."""
    in_cpp = any(languages.is_cpp(site.file) for site, _ in writes.moved)
    is_modelled = record.best_evidence == "modelled"
    if in_cpp and is_modelled and (why := why_model_misleads(space, record.chosen, record.socs)):
        raise InputError(f"{space.name}: {why}")


def _refuse_if_at_odds(wanted: Iterable[tuple[Space, Writes]]) -> None:
    claims: dict[Site, tuple[str, Value]] = {}
    for space, writes in wanted:
        for site, value in writes.values:
            other, theirs = claims.setdefault(site.canonical(), (space.name, value))
            if theirs != value:
                raise InputError(
                    f"{site.file}: {site.name} is {spelt(theirs)} in the record of {other}, and "
                    f"{spelt(value)} in that of {space.name}; name the space to apply"
                )


def _no_record(file: Path) -> str:
    run = shlex.quote(str(next(iter(finished_runs(file.parent)), "DIR")))
    advice = f"`tuner tune --apply` or `tuner apply --run {run}` makes one"
    return f"{file}: no accepted record; {advice}"
