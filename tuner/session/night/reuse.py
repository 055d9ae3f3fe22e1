"""Tell, without compiling, whether an operator's modelled verdict from an earlier night stands."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.session.night.offer import Offer, restored
from tuner.session.schedule import ScheduledSpace
from tuner.session.settings import Settings
from tuner.source.outline import bytes_digest, digest, file_digest
from tuner.source.tree import code_and_data
from tuner.space.workspace import RESULTS, SHIPPED
from tuner.store.accepted import accepted_file, original_values, read_accepted
from tuner.store.basis import Basis, Reusable, StoredOffer
from tuner.store.calibrations import CALIBRATIONS
from tuner.store.refinements import refinements_folder
from tuner.store.runs import RunFolder
from tuner.verdict import Verdict

_DATA = (".json", ".csv", ".ini", ".txt", ".cmake")  # of cases, and of how a kernel is built

Digests = Mapping[str, str]
"""By the real path of a file."""


class Reused(NamedTuple):
    verdict: Verdict
    offer: Offer | None  # if that stands too
    warnings: tuple[str, ...]


class Inputs:
    """The files of operators' spaces. Each is read once, though hundreds may share it."""

    def __init__(self, settings: Settings) -> None:
        self._results = os.path.realpath(settings.results)
        self._digest: Callable[[str], str] = cache(lambda file: file_digest(Path(file)))

    def named_by(self, space: ScheduledSpace) -> Digests:
        """The space's file, those that it names, and the code and cases in its operators' folders.

        A file there that nothing reads today may be read once it is edited.
        """
        inside = (f for op in space.op_folders for f in code_and_data(op, _DATA, [self._results]))
        named = map(str, (space.file.resolve(), *space.tuned_files, *space.trees))
        return {file: self._digest(file) for file in (*named, *inside)}

    def match(self, space: ScheduledSpace, basis: Basis) -> bool:
        read = {file: self._digest(file) for file in basis.files}
        return digest({**read, **self.named_by(space)}) == basis.digest


def basis_of(named: Digests, read: Mapping[Path, bytes]) -> Basis:
    """`named` is from before the space was loaded, so an edit since then shows next time."""
    own = {os.path.realpath(f): bytes_digest(data) for f, data in read.items()}
    return Basis(tuple(sorted(own)), digest({**own, **named}))


def conditions_of(settings: Settings) -> str:
    """What a modelled verdict depends on, besides its space, its op and its budget."""
    shaping = settings.socs, settings.seed, settings.sampler, settings.allow_failing_current
    calibrations = (file for top in (Path(), SHIPPED) for file in top.glob(f"{CALIBRATIONS}/*"))
    return digest([shaping, _contents(calibrations), own_code()])


def reusable(
    space: ScheduledSpace, verdict: Verdict, conditions: str, settings: Settings, records: Path
) -> Reusable | None:
    is_open = verdict.verdict == "inconclusive" or verdict.test == "failed"
    if is_open or (settings.has_budget and not verdict.whole_space):
        return None  # the next night searches on
    conditions = _with_original(_with_refined(conditions, space, settings), verdict, records)
    return Reusable(verdict.run.name, conditions)


def reused(
    space: ScheduledSpace, basis: Basis, conditions: str, settings: Settings, records: Path
) -> Reused | None:
    """The caller has seen that the files match."""
    if (last := basis.reusable) is None or settings.has_callers_objects or settings.storage:
        return None
    try:
        verdict = RunFolder(settings.results / space.name / last.run).verdict()
        conditions = _with_refined(conditions, space, settings)
        if last.conditions != _with_original(conditions, verdict, records):
            return None
    except InputError:  # a new run says what is wrong, if anything still is
        return None
    if settings.has_budget and not verdict.whole_space:
        return None
    if (offer := last.offer) and _stands(offer, space.name, settings):
        with suppress(InputError):
            warnings = (*verdict.warnings, *offer.warnings)
            return Reused(verdict, restored(offer, basis.files), warnings)
    return Reused(verdict, None, verdict.warnings)


def offer_conditions(name: str, settings: Settings) -> str:
    records = (accepted_file(folder, name) for folder in (settings.results, RESULTS))
    return digest([settings.allow_modelled, [*map(file_digest, records)]])


def _stands(offer: StoredOffer, name: str, settings: Settings) -> bool:
    """Only a write-back, with all its checks, edits a file."""
    to_write = settings.apply and offer.edits
    return offer.conditions == offer_conditions(name, settings) and not to_write


def _with_refined(conditions: str, space: ScheduledSpace, settings: Settings) -> str:
    folders = (refinements_folder(settings.results, op) for op in space.op_folders)
    return digest([conditions, [_contents(folder.glob("*.json")) for folder in folders]])


def _with_original(conditions: str, verdict: Verdict, records: Path) -> str:
    """The guard also holds against the values from before the first tuning."""
    record = read_accepted(records, verdict.space)
    return digest([conditions, original_values(record, verdict.current)])


def _contents(files: Iterable[Path]) -> list[tuple[str, str]]:
    return sorted((file.name, file_digest(file)) for file in files if file.is_file())


@cache
def own_code() -> str:
    """With the stand-in headers and the table of SoCs."""
    package = Path(__file__).parents[2]
    every = (file.relative_to(package) for file in package.rglob("*"))
    own = (file for file in every if not {"__pycache__", "workspace"} & set(file.parts))
    return digest(_contents(package / file for file in own))
