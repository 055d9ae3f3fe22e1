"""Run the real search and confirmation on times whose truth is known."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from tuner.backends.protocol import Backend, BackendOptions, BuildRequest, Capabilities
from tuner.backends.registry import BACKENDS
from tuner.confirm.run import ConfirmationResult, confirm
from tuner.measure.evaluator import Evaluator
from tuner.measure.executor import Executor, in_process
from tuner.measure.log import MeasurementLog
from tuner.measure.problem import Problem, TimeBudget
from tuner.records import Candidate, Device, Evidence, Failure, Measurement, Stage, Timing
from tuner.search.run import SearchResult, run_search
from tuner.session.load import load_problem
from tuner.session.settings import Settings
from tuner.session.tune import RunOptions
from tuner.space.space import Space

T = TypeVar("T")
Times = Callable[[Candidate, int], float | tuple[float, ...] | Timing]
"""One run's sample, samples or whole timing of a candidate, on the workload with this index."""
Luck = Callable[[BuildRequest], float]
"""The factor on all times of a new build."""


class SimulatedBackend(Backend[float]):
    name = "simulated"
    capabilities = Capabilities(offline=True)
    evidence: Evidence = "replayed"  # so that it gets a device's budget, not the model's
    exact = False
    times: Times
    luck: Luck | None = None

    def __init__(self, space: Space, options: BackendOptions) -> None:
        self.space = space

    def devices(self) -> tuple[Device, ...]:
        return (Device("simulated"),)

    def build(self, request: BuildRequest) -> float:
        return self.luck(request) if self.luck else 1

    def measure(
        self, build: float, request: BuildRequest, workload: int, device: str | None
    ) -> Timing:
        times = self.times(request.candidate, workload)
        if not isinstance(times, Timing):
            times = Timing(times if isinstance(times, tuple) else (times,))
        return _scaled(times, build)


def _scaled(timing: Timing, factor: float) -> Timing:
    others = {index: _scaled(other, factor) for index, other in timing.others.items()}
    return replace(timing, samples_us=tuple(factor * t for t in timing.samples_us), others=others)


class NoLog:
    def add(self, stage: Stage, measurements: Sequence[Measurement]) -> None:
        return

    def save_output(self, failure: Failure, candidate: Candidate, workload: int | None) -> Failure:
        return failure

    def unlisted(self, workloads: object) -> "NoLog":
        return self


class Simulation:
    """The stages of one run, with nothing stored."""

    def __init__(
        self,
        source: Path | Problem,
        settings: Settings,
        times: Times | None = None,
        luck: Luck | None = None,
        times_all: bool = False,
    ) -> None:
        BACKENDS["simulated"] = SimulatedBackend
        settings = replace(settings, backend="simulated" if times else None)
        if isinstance(source, Path):
            settings = replace(settings, results=source.parent)
            source = load_problem(source, settings, Executor())
        self.problem = source
        if times and isinstance(self.problem.backend, SimulatedBackend):
            self.problem.backend.times, self.problem.backend.times_all = times, times_all
        if luck:
            vars(self.problem.backend).update(luck=luck, capabilities=Capabilities(builds=True))
        self.options = RunOptions.of(self.problem, settings, TimeBudget())
        self.incumbents: list[tuple[int, Candidate]] = []  # after so many measurements
        self._log = MeasurementLog(self.problem, in_process(self.problem.backend), NoLog())

    def evaluator(self, stage: Stage) -> Evaluator:
        budget = self.options.search.max_measurements if stage == "search" else None
        return Evaluator(self.problem, self._log, stage, self.options.time, budget)

    def search(self) -> SearchResult:
        evaluator = self.evaluator("search")

        def progress(_: int, incumbent: Candidate) -> None:
            self.incumbents.append((evaluator.count, incumbent))

        return run_search(self.problem, evaluator, self.options.search, progress)

    def confirm(self, search: SearchResult, attempt: int = 1, **more: Any) -> ConfirmationResult:
        options = replace(self.options.confirm, attempt=attempt, **more)
        return confirm(self.problem, search, self.evaluator("confirmation"), options)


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
