"""A run's folder. One process writes it."""

import logging
import os
import platform
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tuner.errors import InputError, TunerError
from tuner.io import files
from tuner.records import Candidate, L2State, Trial, Workload
from tuner.source import git
from tuner.source.outline import Fingerprint
from tuner.store import documents
from tuner.store.documents import writing
from tuner.store.environment import Environment
from tuner.store.locks import try_hold
from tuner.store.samples import SAMPLES, LogLine, samples_so_far
from tuner.store.summary import SearchSummary
from tuner.store.trials import write_trials
from tuner.store.verdicts import encode_verdict, read_verdict
from tuner.values import Values
from tuner.verdict import Verdict

STAMPS = f"{'[0-9]' * 8}-{'[0-9]' * 6}-{'[0-9a-f]' * 4}"
_STAMP = "%Y%m%d-%H%M%S"
_WARM_START_RUNS = 3
_MAX_FOLLOWED = 60
_WARNINGS = "warnings.json"
_MAX_WARNINGS = 200

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunSubject:
    """What it takes to read a run's samples, even if it reaches no verdict."""

    space: str
    backend: str
    exact: bool
    workloads: tuple[Workload, ...]
    plan_digest: str | None
    left_out: tuple[Workload, ...] = ()  # the space's, which its launcher could not run


@dataclass(frozen=True)
class RunInfo:
    """Where and on what a run ran."""

    space_file: str  # from the run's folder, so that a workspace can be moved or copied
    started: str
    commit: str | None
    machine: Mapping[str, Any]
    settings: Mapping[str, Any]
    twins: Values
    subject: RunSubject
    source_commits: Mapping[str, str] = field(default_factory=dict)  # of other repositories
    fingerprint: Fingerprint | None = None


@dataclass(frozen=True)
class WarningsSoFar:
    """Of a run that has no verdict yet."""

    warnings: tuple[str, ...]


def stamp(moment: datetime) -> str:
    """A new folder's name, which matches `STAMPS`. It ends in the fraction of the second."""
    return f"{moment:{_STAMP}}-{moment.microsecond * 2**16 // 10**6:04x}"


def new_folder(parent: Path) -> Path:
    """Names sort by age, and unlike the times of files they survive a copy."""
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (path := parent / stamp(datetime.now(UTC))).mkdir()
            return path


def run_info(
    run: Path,
    space_file: Path,
    settings: Mapping[str, Any],
    twins: Values,
    subject: RunSubject,
    sources: Iterable[Path],
    fingerprint: Fingerprint,
) -> RunInfo:
    started = datetime.strptime(run.name[:15], _STAMP).replace(tzinfo=UTC)
    return RunInfo(
        space_file=os.path.relpath(space_file.parent.resolve() / space_file.name, run.resolve()),
        started=started.isoformat(timespec="seconds"),
        commit=git.commit(space_file.parent),
        machine={
            "host": platform.node(),
            "system": f"{platform.system()} {platform.machine()}",
            "python": platform.python_version(),
            "tuner": version("tiling-tuner"),
        },
        settings=settings,
        twins=twins,
        subject=subject,
        source_commits=git.other_commits(sources, space_file),
        fingerprint=fingerprint,
    )


def started_runs(space_folder: Path) -> list["RunFolder"]:
    return [*map(RunFolder, _newest_first(space_folder.glob(f"{STAMPS}/run.json")))]


def finished_runs(space_folder: Path) -> list[Path]:
    return _newest_first(space_folder.glob("*/verdict.json"))


def warm_starts(space_folder: Path, keys: Sequence[str], current: Candidate) -> list[Candidate]:
    """The choices and finalists of the latest runs, the newest first.

    A constant that a run lacks keeps its current value.
    """
    found = []
    for run in finished_runs(space_folder)[:_WARM_START_RUNS]:
        try:
            verdict = RunFolder(run).verdict()
        except InputError as error:  # a hint is never worth a run
            _log.warning("the search takes no hint from a run: %s", error)
        else:
            found += [verdict.chosen, verdict.best, *(f.values for f in verdict.finalists)]
    return [tuple(map(values.get, keys, current)) for values in found]


def _bounded(warnings: Sequence[str]) -> tuple[str, ...]:
    """The last stay too, so that a flood from the space cannot hide those of confirmation."""
    if (more := len(warnings) - _MAX_WARNINGS) <= 1:
        return tuple(warnings)
    half = _MAX_WARNINGS // 2
    return *warnings[:half], f"{more:,} more warnings were not stored", *warnings[-half:]


def values_before(space_folder: Path, values: Values) -> Values:
    """Follow measured gains back, for those whose diff was merged without its record."""
    for run in finished_runs(space_folder)[:_MAX_FOLLOWED]:
        with suppress(InputError):  # the search's warm start says what is wrong with it
            verdict = RunFolder(run).verdict()
            gain = (verdict.verdict, verdict.evidence) == ("improved", "measured")
            if gain and verdict.chosen == values:
                values = verdict.current
    return values


def _newest_first(marks: Iterable[Path]) -> list[Path]:
    """The runs that hold these files."""
    return sorted((file.parent for file in marks), key=_start_of, reverse=True)


def _start_of(run: Path) -> str:
    if fnmatch(run.name, STAMPS):
        return run.name
    try:  # someone has renamed it
        return stamp(datetime.fromisoformat(RunFolder(run).info().started))
    except (InputError, ValueError):
        return ""


class RunFolder:
    """Reads and writes the files of one run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._warnings: dict[str, None] = {}

    def __str__(self) -> str:
        return str(self.path)

    @classmethod
    def new(cls, parent: Path) -> "RunFolder":
        with writing(parent):
            return cls(new_folder(parent))

    def held(self) -> ExitStack:
        if (hold := try_hold(self.path)) is None:
            raise TunerError(f"{self}: another process is still running it")
        return hold

    def begin(
        self, info: RunInfo, space_text: str, environment: Environment, copies: Sequence[LogLine]
    ) -> None:
        """`run.json` comes last: a folder that has one can be resumed."""
        lines = "".join(line.text() for line in copies)
        contents = {
            "space.toml": space_text.encode(),
            "grounds.json": documents.encode(environment),
            **({SAMPLES: lines.encode()} if lines else {}),
            "run.json": documents.encode(info),
        }
        self._write(contents)

    def reopen(self, workloads: int) -> list[LogLine]:
        """The lines logged so far. A torn last line is cut off, so that more can follow."""
        files.discard(self.path.glob(".tuner-*"))
        with writing(self.path / SAMPLES):
            return samples_so_far(self.path, workloads, mend=True)

    def add_warnings(self, texts: Iterable[str]) -> None:
        """They go into the verdict. Until then a file has them, in case the run is resumed."""
        before = len(self._warnings)
        self._warnings |= dict.fromkeys(texts)
        if before < min(len(self._warnings), _MAX_WARNINGS):
            record = WarningsSoFar(_bounded([*self._warnings]))
            with suppress(TunerError):  # the next sample will report a full disk
                self._write({_WARNINGS: documents.encode(record)})

    def warnings_so_far(self) -> tuple[str, ...]:
        try:
            return documents.read(self.path / _WARNINGS, WarningsSoFar).warnings
        except InputError:  # there were none, or they are not worth the run
            return ()

    def finish(self, verdict: Verdict, trials: Sequence[Trial], summary: SearchSummary) -> None:
        """The verdict comes last and whole: a folder that has one is complete."""
        with writing(self.path / "trials.csv"):
            write_trials(self.path, [*verdict.current], trials, verdict.evidence)
        last = encode_verdict(replace(verdict, warnings=_bounded([*self._warnings])))
        self._write({"survey.json": documents.encode(summary), "verdict.json": last})
        files.discard([self.path / _WARNINGS])

    def amend(self, **fields: Any) -> None:
        """Store what a write-back has added to its verdict, as reports read nothing else."""
        amended = encode_verdict(replace(self.verdict(), **fields))
        files.replace({self.path / "verdict.json": amended})

    @property
    def is_finished(self) -> bool:
        return (self.path / "verdict.json").exists()

    def environment(self) -> Environment | None:
        return documents.read_if_present(self.path / "grounds.json", Environment)

    def l2(self) -> L2State | None:
        """The L2's state under the run's timer, for samples that do not record theirs."""
        environment = self.environment()
        timer = environment and environment.facts.get("npu.timer")
        return ("cold" if timer == "msprof-op" else "warm") if timer else None

    def summary(self) -> SearchSummary | None:
        return documents.read_if_present(self.path / "survey.json", SearchSummary)

    def info(self) -> RunInfo:
        return documents.read(self.path / "run.json", RunInfo)

    def verdict(self) -> Verdict:
        if not self.is_finished:
            started = (self.path / "run.json").exists()
            cause = "the run did not reach a verdict" if started else "not a run's folder"
            raise InputError(f"{self.path}: {cause}")
        return read_verdict(self.path / "verdict.json")

    def _write(self, contents: Mapping[str, bytes]) -> None:
        documents.replace_in_run({self.path / name: data for name, data in contents.items()})
