"""What a night offers for a verdict: its edits, or why there are none."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from tuner.errors import InputError, TunerError
from tuner.records import Site
from tuner.session.settings import Settings
from tuner.session.space_test import tested_proposal
from tuner.source import edit
from tuner.source.outline import digest
from tuner.space.index import SpaceIndex
from tuner.space.space import Space
from tuner.store.basis import StoredEdit, StoredOffer
from tuner.store.patches import AppliedOffer, read_applied, write_applied
from tuner.values import Value
from tuner.verdict import Verdict
from tuner.verdict.writeback import Applied
from tuner.writeback import hunks, patches
from tuner.writeback.apply import propose
from tuner.writeback.patches import Placed


@dataclass(frozen=True)
class Offer:
    """It holds no space, so it is small enough to come back from a worker."""

    edits: Sequence[Placed] = ()
    moved: Sequence[tuple[Site, Value]] = ()  # the literals that change, with their new values
    op_files: frozenset[str] = frozenset()  # the real paths of those that its op reads
    withheld: str | None = None
    applied: Applied | None = None
    error: TunerError | None = None  # why it could not be applied


def make_offer(
    verdict: Verdict,
    settings: Settings,
    records: Path,
    outputs: Sequence[Path],
    index: SpaceIndex,
    end: float,
) -> tuple[Verdict, Offer, Space | None]:
    """With `--apply` it is written too. The space is the one that the write-back loaded."""
    make = partial(propose, allow_modelled=settings.allow_modelled, records=records, index=index)
    own = [settings.results, *outputs]
    with tested_proposal(verdict, make, own, end, locked=settings.apply) as (verdict, proposal):
        if proposal is None:
            return verdict, Offer(), None
        if proposal.withheld:
            return verdict, Offer(withheld=proposal.withheld), proposal.space
        space = proposal.space
        proposal = patches.with_copies(
            proposal, space, settings.results if settings.apply else None
        )
        read = frozenset(map(os.path.realpath, space.op.sources if space.op else ()))
        offer = Offer(patches.placed(proposal), proposal.moved, read)
        if not settings.apply:
            return verdict, offer, space
        if offer.edits:
            write_applied(verdict.run, _as_applied(offer, proposal.applied))
        try:
            proposal.write()
        except TunerError as error:
            return verdict, replace(offer, error=error), space
        return verdict, replace(offer, applied=proposal.applied), space


def applied_since(run: Path, since: str) -> Offer | None:
    """What a night that is resumed had written for that run, before it was stopped."""
    if not (earlier := read_applied(run)) or earlier.date < since:
        return None
    edits = [_placed(each, each.before.encode("latin-1")) for each in earlier.edits]
    applied = Applied(run.parent.name, earlier.changes, earlier.left_behind, b"", earlier.record)
    return Offer(edits, applied=applied)


def _as_applied(offer: Offer, applied: Applied) -> AppliedOffer:
    edits = _stored_edits(offer, lambda before: before.decode("latin-1"))
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return AppliedOffer(now, edits, applied.changes, applied.left_behind, applied.record)


def stored(offer: Offer, conditions: str, warnings: Sequence[str]) -> StoredOffer:
    edits = _stored_edits(offer, _digest)
    return StoredOffer(conditions, edits, tuple(offer.moved), offer.withheld, tuple(warnings))


def restored(offer: StoredOffer, op_files: Sequence[str]) -> Offer:
    """Raises `InputError` if a file is not as it was."""
    edits = []
    for each in offer.edits:
        before = edit.read(each.file) if each.file.exists() else b""
        if _digest(before) != each.before:
            raise InputError(f"{each.file}: it has changed")
        edits.append(_placed(each, before))
    return Offer(edits, offer.moved, frozenset(op_files), offer.withheld)


def _placed(kept: StoredEdit, before: bytes) -> Placed:
    file_edit = edit.Edit(kept.file, before, hunks.with_lines(before, kept.replacements), (), ())
    return Placed(file_edit, kept.top, kept.repository, kept.is_source)


def _stored_edits(offer: Offer, as_text: Callable[[bytes], str]) -> tuple[StoredEdit, ...]:
    return tuple(
        StoredEdit(
            file_edit.file.absolute(),
            top,
            repository,
            is_source,
            as_text(file_edit.before),
            hunks.replaced_lines(file_edit.before, file_edit.after),
        )
        for file_edit, top, repository, is_source in offer.edits
    )


def _digest(data: bytes) -> str:
    return digest(data.decode("latin-1"))
