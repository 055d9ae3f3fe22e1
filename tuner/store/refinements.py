"""An operator's own calibration on one SoC and in one state of the L2, which nights refine.

The files lie with the results, as those outlive a checkout.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt

from tuner.cost.calibration import Calibrated, Fit, Positive
from tuner.cost.terms import Terms
from tuner.errors import InputError, unknown
from tuner.io import files
from tuner.plan.planner import Planner
from tuner.records import L2State, Work
from tuner.source import edit, languages
from tuner.source.outline import digest, outline
from tuner.store import documents
from tuner.store.calibrations import check_fit
from tuner.verdict.model import CalibrationSource

_MAX_VERSIONS = 3  # of a kernel's code, for those who switch between branches

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredTiming:
    workload: str  # its label
    work: Mapping[str, Annotated[int, Field(ge=0, lt=2**100)]]  # the counts that are not 0
    time_us: Positive


@dataclass(frozen=True)
class Refinement:
    timings: tuple[StoredTiming, ...] = ()  # the oldest first
    fit: Fit | None = None  # None until one has predicted better than its start
    start: str = ""  # a digest of the fit that it refines
    fitted: NonNegativeInt = 0  # how many timings that took
    cores: tuple[int, ...] = ()


def refinements_folder(results: Path, op_folder: Path) -> Path:
    return results / ".calibrations" / op_folder.resolve().name


def refinement_file(results: Path, op: Planner, soc: str, l2: L2State, start: Calibrated) -> Path:
    """Its name tells all that the timings must share: the chip, the L2's state and the kernel."""
    name = f"{soc}-{l2}-{digest([start.chip, op.kernel_key, _kernel_code(op)])}.json"
    return refinements_folder(results, op.folder) / name


def refined(
    start: Calibrated, results: Path, op: Planner, soc: str | None, states: Sequence[L2State]
) -> Calibrated:
    """`start`, or else its refinement for the first of these states that has one."""
    if soc is None or not refinements_folder(results, op.folder).is_dir():
        return start
    for l2 in states:
        file = refinement_file(results, op, soc, l2, start)
        try:
            stored = read_refinement(file, start)
        except InputError as error:  # the model works without it
            _log.warning("a refined calibration is not used: %s", error)
            continue
        if stored.fit:
            source = CalibrationSource(str(file), True, stored.cores, l2, stored.fitted)
            return Calibrated(start.chip, Terms(**stored.fit.terms), stored.fit, source)
    return start


def read_refinement(file: Path, start: Calibrated) -> Refinement:
    """An empty one if there is no file. A fit from another start is left out."""
    stored = documents.read_if_present(file, Refinement) or Refinement()
    for name in (name for timing in stored.timings for name in timing.work):
        if name not in Work._fields:
            raise InputError(f"{file}: timings: {unknown('count', name, Work._fields)}")
    if not (stored.fit and stored.start == digest_of(start.fit)):
        return replace(stored, fit=None)
    check_fit(f"{file}: fit", stored.fit, start.fit.terms)
    return stored


def write_refinement(file: Path, refinement: Refinement) -> None:
    """The caller holds the folder. Those of the oldest versions of the kernel go."""
    documents.write(file, refinement)
    versions = file.parent.glob(f"{file.name.rpartition('-')[0]}-*.json")
    files.discard(sorted(versions, key=lambda each: each.stat().st_mtime_ns)[:-_MAX_VERSIONS])


def digest_of(fit: Fit) -> str:
    return digest(asdict(fit))


def _kernel_code(op: Planner) -> list[str]:
    """The tiling decides only what work is done, and not how long that takes.

    So neither its code nor a tuned integer makes a timing stale.
    """
    if op.is_compiled:
        own = filter(languages.is_cpp, (op.folder / "op_kernel").rglob("[!.]*"))
        sources = {file: edit.read(file) for file in own if file.is_file()}
    else:
        sources = {f: data for f, data in op.sources.items() if f not in op.tiling_files(())}
    return sorted(outline(file, data, ()).digest for file, data in sources.items())
