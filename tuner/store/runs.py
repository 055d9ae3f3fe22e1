"""A run's folder. One process writes it."""

import os
import platform
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tuner.errors import InputError, TunerError
from tuner.io import files
from tuner.records import Trial, Workload
from tuner.source import git
from tuner.source.outline import Fingerprint
from tuner.store import documents
from tuner.store.environment import Environment
from tuner.store.locks import try_hold
from tuner.store.samples import SAMPLES, LogLine, samples_so_far
from tuner.store.summary import SearchSummary
from tuner.store.trials import write_trials
from tuner.verdict import Verdict

STAMPS = f"{'[0-9]' * 8}-{'[0-9]' * 6}-{'[0-9a-f]' * 4}"
_STAMP = "%Y%m%d-%H%M%S"


@dataclass(frozen=True)
class RunSubject:
    """What it takes to read a run's samples, even if it reaches no verdict."""

    space: str
    backend: str
    exact: bool
    workloads: tuple[Workload, ...]
    plan_digest: str | None


@dataclass(frozen=True)
class RunInfo:
    """Where and on what a run ran."""

    space_file: str  # from the run's folder, so that a workspace can be moved or copied
    started: str
    commit: str | None
    machine: Mapping[str, Any]
    settings: Mapping[str, Any]
    twins: Mapping[str, int]
    subject: RunSubject
    source_commits: Mapping[str, str] = field(default_factory=dict)  # of other repositories
    fingerprint: Fingerprint | None = None


def stamp(moment: datetime) -> str:
    """A new folder's name. They sort by age, and match `STAMPS`."""
    return f"{moment:{_STAMP}}-{secrets.token_hex(2)}"


def run_info(
    run: Path,
    space_file: Path,
    settings: Mapping[str, Any],
    twins: Mapping[str, int],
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


def _newest_first(marks: Iterable[Path]) -> list[Path]:
    """The runs that hold these files. Names give the second of the start, and survive a copy."""
    found = []
    for file in marks:
        with suppress(FileNotFoundError):  # it has just been pruned
            found.append((file.parent.name[:15], file.stat().st_mtime_ns, file.parent))
    return [run for *_, run in sorted(found, reverse=True)]


@contextmanager
def writing(file: Path) -> Iterator[None]:
    """For a run's own files. A full disk ends the run, and is no fault of its input."""
    try:
        yield
    except OSError as error:
        raise _unwritten(f"{file}: cannot be written: {error.strerror}") from None


def _unwritten(cause: object) -> TunerError:
    return TunerError(f"{cause}; once it can, --resume goes on from here")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __str__(self) -> str:
        return str(self.path)

    @classmethod
    def new(cls, parent: Path) -> "RunFolder":
        path = parent / stamp(datetime.now(UTC))
        with writing(parent):
            path.mkdir(parents=True)
        return cls(path)

    def held(self) -> ExitStack:
        if (hold := try_hold(self.path)) is None:
            raise TunerError(f"{self}: another process is still running it")
        return hold

    def begin(
        self, origin: RunInfo, space_text: str, grounds: Environment, copies: Sequence[LogLine]
    ) -> None:
        """`run.json` comes last: a folder that has one can be resumed."""
        lines = "".join(f"{each.model_dump_json(exclude_defaults=True)}\n" for each in copies)
        contents = {
            "space.toml": space_text.encode(),
            "grounds.json": documents.encode(grounds),
            **({SAMPLES: lines.encode()} if lines else {}),
            "run.json": documents.encode(origin),
        }
        self._write(contents)

    def reopen(self, workloads: int) -> list[LogLine]:
        """What it has logged. A torn last line goes, so that new ones can follow."""
        files.discard(self.path.glob(".tuner-*"))
        with writing(self.path / SAMPLES):
            return samples_so_far(self.path, workloads, mend=True)

    def finish(self, verdict: Verdict, trials: Sequence[Trial], survey: SearchSummary) -> None:
        """The verdict comes last and whole: a folder that has one is complete."""
        with writing(self.path / "trials.csv"):
            write_trials(self.path, [*verdict.current], trials, verdict.evidence)
        last = documents.encode(verdict, exclude={"run"})
        self._write({"survey.json": documents.encode(survey), "verdict.json": last})

    @property
    def is_finished(self) -> bool:
        return (self.path / "verdict.json").exists()

    def grounds(self) -> Environment | None:
        file = self.path / "grounds.json"
        return documents.read(file, Environment) if file.exists() else None

    def survey(self) -> SearchSummary | None:
        file = self.path / "survey.json"
        return documents.read(file, SearchSummary) if file.exists() else None

    def origin(self) -> RunInfo:
        return documents.read(self.path / "run.json", RunInfo)

    def verdict(self) -> Verdict:
        if not self.is_finished:
            started = (self.path / "run.json").exists()
            cause = "the run did not reach a verdict" if started else "not a run's folder"
            raise InputError(f"{self.path}: {cause}")
        return documents.read(self.path / "verdict.json", Verdict, run=str(self.path))

    def _write(self, contents: Mapping[str, bytes]) -> None:
        try:
            files.replace({self.path / name: data for name, data in contents.items()})
        except InputError as error:
            raise _unwritten(error) from None
