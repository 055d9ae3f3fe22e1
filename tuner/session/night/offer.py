"""What a night offers for a verdict: its edits, or why there are none."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
        try:
            proposal.write()
        except TunerError as error:
            return verdict, replace(offer, error=error), space
        return verdict, replace(offer, applied=proposal.applied), space


def stored(offer: Offer, conditions: str, warnings: Sequence[str]) -> StoredOffer:
    edits = tuple(
        StoredEdit(
            file_edit.file.absolute(),
            top,
            repository,
            is_source,
            _digest(file_edit.before),
            hunks.replaced_lines(file_edit.before, file_edit.after),
        )
        for file_edit, top, repository, is_source in offer.edits
    )
    return StoredOffer(conditions, edits, tuple(offer.moved), offer.withheld, tuple(warnings))


def restored(offer: StoredOffer, op_files: Sequence[str]) -> Offer:
    """Raises `InputError` if a file is not as it was."""
    edits = []
    for each in offer.edits:
        before = edit.read(each.file) if each.file.exists() else b""
        if _digest(before) != each.before:
            raise InputError(f"{each.file}: it has changed")
        file_edit = edit.Edit(
            each.file, before, hunks.with_lines(before, each.replacements), (), ()
        )
        edits.append(Placed(file_edit, each.top, each.repository, each.is_source))
    return Offer(edits, offer.moved, frozenset(op_files), offer.withheld)


def _digest(data: bytes) -> str:
    return digest(data.decode("latin-1"))
