"""Read what a results folder holds of each space. No space file and no source is needed."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from tuner.errors import InputError, unknown
from tuner.io import limits, textfile
from tuner.space.schema import SpaceFile
from tuner.store.accepted import Accepted, read_accepted
from tuner.store.history import Night, history_file, read_nights
from tuner.store.patches import PatchNote, read_note
from tuner.store.runs import RunFolder, RunInfo, finished_runs
from tuner.store.samples import read_samples
from tuner.store.summary import SearchSummary, with_headroom
from tuner.store.trials import TrialRow, read_trials
from tuner.verdict import Verdict

_log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class StoredRun:
    """A run that has a verdict, as read from its folder."""

    info: RunInfo
    verdict: Verdict
    summary: SearchSummary | None

    @cached_property
    def trials(self) -> list[TrialRow]:
        return read_trials(self.verdict.run, self.verdict.current)

    @cached_property
    def patches(self) -> PatchNote | None:
        return _or_warn("list of patches", partial(read_note, self.verdict.run), [])

    @cached_property
    def devices(self) -> list[str]:
        """The devices that timed anything in the run."""
        if self.verdict.evidence != "measured":
            return []
        read = partial(read_samples, workloads=len(self.info.subject.workloads))
        logged = _or_warn("list of devices", partial(_unless_pruned, self.verdict.run, read), [])
        return sorted({line.device for line in logged or () if line.device})


@dataclass(frozen=True)
class StoredSpace:
    """A space's stored run, history and accepted record: all that a report shows."""

    name: str
    run: StoredRun | None  # the latest, or the one that was named
    nights: Sequence[Night]
    accepted: Accepted | None
    unread: Sequence[str] = ()  # why each damaged file was left out

    @property
    def error(self) -> str | None:
        """The last night's error, unless a later run has a verdict."""
        if not self.nights:
            return None
        last = self.nights[-1]
        if self.run is None or last.run == self.run.verdict.run.name:
            return last.error
        return last.error if last.started >= self.run.info.started else None


class ResultsTarget(NamedTuple):
    """What a name given by the user stands for: a space's runs, or one of them."""

    folder: Path  # a space's
    run: Path | None = None  # if that run alone was named

    def runs_with(self, file: str) -> list[Path]:
        """The space's runs that hold `file`, the oldest first."""
        return sorted(found.parent for found in self.folder.glob(f"*/{file}"))


def stored_spaces(results: Path, names: Sequence[str | Path] = ()) -> list[StoredSpace]:
    if not (found := [*each_stored_space(results, names)]):
        raise no_run(results)
    return found


def each_stored_space(results: Path, names: Sequence[str | Path] = ()) -> Iterator[StoredSpace]:
    """Read spaces for a report, one at a time: all of them if there are no `names`.

    A name is a space's, the path of its file, or a run's folder. Unlike `resolve_targets`, this
    knows only the spaces that have a verdict or a history.
    """
    known = _reportable_spaces(results)
    for name in dict.fromkeys(names or known):
        stem = Path(name).name.removesuffix(".toml")
        if (os.sep in str(name) or name not in known) and Path(name, "run.json").exists():
            run = read_run(Path(name))
            yield stored_space(Path(name, "..", "..").resolve(), run.verdict.space, run)
        elif match := next(
            (spelling for spelling in (str(name), stem) if spelling in known), None
        ):
            yield _with_latest_run(results, match)
        elif known:
            raise InputError(f"{results}: {unknown('space', str(name), known)}")


def resolve_targets(results: Path, names: Sequence[str | Path]) -> list[ResultsTarget]:
    """Find runs for analysis, finished or not, and read none of them.

    A name is a space's, the path of its file, or the folder of a run, a space or results.
    """
    known, found = _started_spaces(results), []
    for name in map(str, names):
        path, stem = Path(name), Path(name).name.removesuffix(".toml")
        if os.sep not in name and name in known:
            found.append(known[name])
        elif (path / "run.json").exists():
            found.append(ResultsTarget(path.resolve().parent, path))
        elif _is_space(path.resolve()):
            found.append(ResultsTarget(path.resolve()))
        elif inside := _started_spaces(path):
            found += inside.values()
        elif stem in known:
            found.append(known[stem])
        elif known and os.sep not in name:
            raise InputError(f"{results}: {unknown('space', name, known)}")
        else:
            raise no_run(path if os.sep in name else results)
    if not (found or known):
        raise no_run(results)
    return found or [*known.values()]


def stored_space(results: Path, name: str, run: StoredRun | None) -> StoredSpace:
    return _stored_space(results, name, run, [])


def read_run(path: Path) -> StoredRun:
    folder = RunFolder(path)
    verdict, info = folder.verdict(), folder.info()
    summary = _or_warn("survey", folder.summary, [])
    if summary and verdict.headroom is None:  # older runs did not store it
        verdict = with_headroom(verdict, summary, info.subject.workloads)
    return StoredRun(info, verdict, summary)


def space_as_read(run: Path) -> SpaceFile | None:
    """The run's copy of its space file. None if unreadable: a report can do without."""
    try:
        text = textfile.text_of(textfile.read(run / "space.toml", limits.TOML_BYTES))
        return SpaceFile.model_validate(textfile.toml_of(text))
    except (InputError, ValueError):
        return None


def _with_latest_run(results: Path, name: str) -> StoredSpace:
    unread: list[str] = []
    reads = (partial(_unless_pruned, path, read_run) for path in finished_runs(results / name))
    runs = (_or_warn("run", read, unread) for read in reads)
    return _stored_space(results, name, next(filter(None, runs), None), unread)


def _unless_pruned(run: Path, read: Callable[[Path], T]) -> T | None:
    """A run that has gone since it was listed is not damaged."""
    try:
        return read(run)
    except InputError:
        if (run / "verdict.json").exists():
            raise
        return None


def _stored_space(
    results: Path, name: str, run: StoredRun | None, unread: list[str]
) -> StoredSpace:
    nights = _or_warn("history", partial(read_nights, results, name), unread)
    accepted = _or_warn("accepted record", partial(read_accepted, results, name), unread)
    return StoredSpace(name, run, nights or [], accepted, tuple(unread))


def _or_warn(what: str, read: Callable[[], T], unread: list[str]) -> T | None:
    """Read, or warn and return None: a damaged file must never cost another space."""
    try:
        return read()
    except InputError as error:
        unread.append(f"the {what} is left out: {error}")
        _log.warning("%s", unread[-1])
        return None


def _reportable_spaces(results: Path) -> list[str]:
    folders = sorted(filter(Path.is_dir, results.iterdir())) if results.is_dir() else []
    return [
        folder.name
        for folder in folders
        if history_file(results, folder.name).exists() or any(folder.glob("*/verdict.json"))
    ]


def no_run(folder: Path) -> InputError:
    return InputError(f"{folder}: it holds no run; `tuner tune` or `tuner nightly` makes one")


def _started_spaces(results: Path) -> dict[str, ResultsTarget]:
    folders = sorted(results.iterdir()) if results.is_dir() else []
    return {folder.name: ResultsTarget(folder) for folder in folders if _is_space(folder)}


def _is_space(folder: Path) -> bool:
    return history_file(folder.parent, folder.name).exists() or any(folder.glob("*/run.json"))
