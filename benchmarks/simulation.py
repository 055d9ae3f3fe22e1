"""Run the real search and confirmation on times whose truth is known."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from tuner.backends.registry import BACKENDS
from tuner.pool.worker import Worker
from tuner.records import Candidate, Evidence, Timing, Workload
from tuner.run.clock import Clock
from tuner.run.decide import Decision, decide
from tuner.run.prepare import Prepared, prepare
from tuner.run.settings import Settings
from tuner.space.space import Space

T = TypeVar("T")
Times = Callable[[Candidate, int], float]
"""One sample of a candidate, on the workload with this index."""


class SimulatedBackend:
    name = "simulated"
    evidence: Evidence = "replayed"  # so that it gets a device's budget, not the model's
    exact = False

    def __init__(self, space: Space, times: Times) -> None:
        self._times = times
        self._indices = {each.label: index for index, each in enumerate(space.workloads)}

    def devices(self) -> tuple[str, ...]:
        return ("simulated",)

    def covers(self, candidate: Candidate) -> bool:
        return True

    def listed(self) -> None:
        return None

    def build(self, candidate: Candidate) -> Candidate:
        return candidate

    def measure(self, build: Candidate, workload: Workload, device: str | None) -> Timing:
        return Timing((self._times(build, self._indices[workload.label]),))

    def discard(self, build: Candidate) -> None:
        """A candidate holds nothing."""


def prepared(file: Path, settings: Settings, times: Times | None = None) -> Prepared:
    if times:
        BACKENDS["simulated"] = lambda space, _: SimulatedBackend(space, times)
        settings = replace(settings, backend="simulated")
    return prepare(file, replace(settings, results=file.parent / "results"))


def decided(run: Prepared, settings: Settings) -> tuple[Decision, list[tuple[int, Candidate]]]:
    """Also the search's leader after each step, with the measurements taken by then."""
    taken, leaders = [0], []

    def log(_: str, measurements: Sequence[object]) -> None:
        taken[0] += len(measurements)

    def progress(_: int, leader: Candidate) -> None:
        leaders.append((taken[0], leader))

    worker = Worker(run.space, run.backend, run.backend.devices()[0])
    return decide(run, settings, worker, log, Clock(math.inf), progress), leaders


def shared(path: str) -> Path:
    if not os.environ.get("TUNER_SHARED"):
        raise SystemExit("TUNER_SHARED must name the folder of reference data")
    return Path(os.environ["TUNER_SHARED"]) / path


def on_all_cores(job: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> list[T]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(job, *zip(*arguments, strict=True)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
