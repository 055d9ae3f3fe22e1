"""A run's folder. One process writes it."""

import os
import platform
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tuner.errors import InputError
from tuner.records import Trial, Verdict, Workload
from tuner.source import files, repository
from tuner.source.outline import Fingerprint
from tuner.store import documents
from tuner.store.survey import Survey
from tuner.store.trials import write_trials

STAMPS = f"{'[0-9]' * 8}-{'[0-9]' * 6}-{'[0-9a-f]' * 4}"


@dataclass(frozen=True)
class Subject:
    """What it takes to read a run's samples, even if it reaches no verdict."""

    space: str
    backend: str
    exact: bool
    workloads: tuple[Workload, ...]
    plan_digest: str | None


@dataclass(frozen=True)
class Origin:
    """Where and on what a run ran."""

    space_file: str  # from the run's folder, so that a workspace can be moved or copied
    started: str
    commit: str | None
    machine: Mapping[str, Any]
    settings: Mapping[str, Any]
    twins: Mapping[str, int]
    subject: Subject | None = None
    source_commits: Mapping[str, str] = field(default_factory=dict)  # of other repositories
    fingerprint: Fingerprint | None = None


def stamp(moment: datetime) -> str:
    """A new folder's name. They sort by age, and match `STAMPS`."""
    return f"{moment:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(
        cls,
        parent: Path,
        space_file: Path,
        space_text: str,
        settings: Mapping[str, Any],
        twins: Mapping[str, int],
        subject: Subject,
        sources: Iterable[Path],
        fingerprint: Fingerprint,
    ) -> "RunFolder":
        now = datetime.now(UTC)
        path = parent / stamp(now)
        path.mkdir(parents=True)
        origin = Origin(
            space_file=os.path.relpath(
                space_file.parent.resolve() / space_file.name, path.resolve()
            ),
            started=now.isoformat(timespec="seconds"),
            commit=repository.commit(space_file.parent),
            machine={
                "host": platform.node(),
                "system": f"{platform.system()} {platform.machine()}",
                "python": platform.python_version(),
                "tuner": version("tiling-tuner"),
            },
            settings=settings,
            twins=twins,
            subject=subject,
            source_commits=repository.other_commits(sources, space_file),
            fingerprint=fingerprint,
        )
        (path / "space.toml").write_bytes(space_text.encode())
        (path / "run.json").write_bytes(documents.encode(origin))
        return cls(path)

    def finish(self, verdict: Verdict, trials: Sequence[Trial]) -> None:
        """The verdict comes last and whole: a folder that has one is complete."""
        write_trials(self.path, [*verdict.current], trials, verdict.evidence)
        files.replace({self.path / "verdict.json": documents.encode(verdict, exclude={"run"})})

    def add_survey(self, survey: Survey) -> None:
        files.replace({self.path / "survey.json": documents.encode(survey)})

    def survey(self) -> Survey | None:
        file = self.path / "survey.json"
        return documents.read(file, Survey) if file.exists() else None

    def origin(self) -> Origin:
        return documents.read(self.path / "run.json", Origin)

    def verdict(self) -> Verdict:
        if not (self.path / "verdict.json").exists():
            started = (self.path / "run.json").exists()
            cause = "the run did not reach a verdict" if started else "not a run's folder"
            raise InputError(f"{self.path}: {cause}")
        return documents.read(self.path / "verdict.json", Verdict, run=str(self.path))
