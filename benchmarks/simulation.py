"""Run the real search and confirmation on times whose truth is known."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from tuner.backends.protocol import Backend, BuildRequest, Host
from tuner.backends.registry import BACKENDS
from tuner.pool.pool import in_process
from tuner.pool.workers import Workers
from tuner.records import (
    Candidate,
    Device,
    Evidence,
    Failure,
    Measurement,
    Stage,
    Timing,
    Workload,
)
from tuner.run.clock import Clock
from tuner.run.decide import Decision, decide
from tuner.run.prepare import Prepared, prepare
from tuner.session.settings import Settings
from tuner.space.space import Space

T = TypeVar("T")
Times = Callable[[Candidate, int], float]
"""One sample of a candidate, on the workload with this index."""


class SimulatedBackend(Backend[Candidate]):
    name = "simulated"
    evidence: Evidence = "replayed"  # so that it gets a device's budget, not the model's
    exact = False

    def __init__(self, space: Space, times: Times) -> None:
        self.space, self._times = space, times
        self._indices = {each.label: index for index, each in enumerate(space.workloads)}

    def devices(self) -> tuple[Device, ...]:
        return (Device("simulated"),)

    def build(self, order: BuildRequest) -> Candidate:
        return order.candidate

    def measure(
        self, build: Candidate, order: BuildRequest, workload: Workload, device: str | None
    ) -> Timing:
        return Timing((self._times(build, self._indices[workload.label]),))


class Counter:
    """A log that only counts."""

    taken = 0

    def add(self, stage: Stage, measurements: Sequence[Measurement]) -> None:
        self.taken += len(measurements)

    def add_times(
        self, stage: Stage, rows: Iterable[tuple[Candidate, Mapping[int, float]]]
    ) -> None:
        self.taken += sum(len(times) for _, times in rows)

    def filed(self, failure: Failure, candidate: Candidate, workload: int | None) -> Failure:
        return failure


def workers_of(run: Prepared) -> Workers:
    return in_process(run.backend, Host(Path(), {}))


def prepared(file: Path, settings: Settings, times: Times | None = None) -> Prepared:
    if times:
        BACKENDS["simulated"] = lambda space, _: SimulatedBackend(space, times)
        settings = replace(settings, backend="simulated")
    return prepare(file, replace(settings, results=file.parent / "results"))


def decided(run: Prepared, settings: Settings) -> tuple[Decision, list[tuple[int, Candidate]]]:
    """Also the search's leader after each step, with the measurements taken by then."""
    log, leaders = Counter(), []

    def progress(_: int, leader: Candidate) -> None:
        leaders.append((log.taken, leader))

    return decide(run, settings, workers_of(run), log, Clock(math.inf), progress), leaders


def shared(path: str) -> Path:
    if not os.environ.get("TUNER_SHARED"):
        raise SystemExit("TUNER_SHARED must name the folder of reference data")
    return Path(os.environ["TUNER_SHARED"]).resolve() / path


def on_all_cores(job: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> list[T]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(job, *zip(*arguments, strict=True)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
