"""What a run sees of its workers. The defaults suit a back end with no device."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from tuner.pool.sweep import Reader, Swept
from tuner.pool.worker import Worker
from tuner.records import Candidate, Failure, Job, Measurement, Plans, Stage


class Handling(NamedTuple):
    """How jobs are to be built and run."""

    searching: bool = True
    loose: tuple[str, ...] = ()
    deadline: float = math.inf  # on the monotonic clock
    frugal: bool = False  # the budget has no room for a control beside the job

    @property
    def stage(self) -> Stage:
        return "search" if self.searching else "confirmation"


class Workers(ABC):
    """One worker, or many that answer as one: always in the order asked."""

    lanes = 1  # how many jobs it can work on at once
    devices = 1
    has_devices = False
    build_seconds = 0.0  # of the slowest build

    @abstractmethod
    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]: ...

    @abstractmethod
    def measure(self, jobs: Sequence[Job], handling: Handling) -> list[list[Measurement]]: ...

    def sweep(
        self, batches: Iterable[Sequence[Candidate]], timed: Sequence[int], handling: Handling
    ) -> Iterator[list[Swept]]:
        """Plan each batch, with such times as come cheaply. It may take batches ahead of need."""
        for batch in batches:
            yield [Swept(plans) for plans in self.plan(batch)]

    def start(self, job: Job, handling: Handling) -> Future[list[Measurement]]:
        future: Future[list[Measurement]] = Future()
        future.set_result(self.measure([job], handling)[0])
        return future

    def recall(self, reply: Sequence[Measurement], handling: Handling) -> None:
        """An earlier run took these, and they stand in for a job."""
        return

    def build(self, candidate: Candidate, handling: Handling) -> Failure | None:
        """Build ahead of any measurement."""
        return None

    def keep(self, candidates: Collection[Candidate], handling: Handling) -> None:
        """These will be measured again. The builds of others may go."""
        return

    def is_at_hand(self, candidate: Candidate, handling: Handling) -> bool:
        """Whether it can be measured without being built a second time."""
        return True

    def test(self, candidate: Candidate, handling: Handling) -> Failure | None:
        return None

    def discard(self) -> None:
        """Free every build, so that whatever is measured next is built afresh."""
        return


class InProcess(Workers):
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]:
        return self._worker.plan(candidates)

    def measure(self, jobs: Sequence[Job], handling: Handling) -> list[list[Measurement]]:
        return self._worker.measure(jobs)

    def sweep(
        self, batches: Iterable[Sequence[Candidate]], timed: Sequence[int], handling: Handling
    ) -> Iterator[list[Swept]]:
        self._worker.start_sweep(timed)
        return map(Reader(timed).read, map(self._worker.sweep, batches))
