"""Ray actors for a back end with no device. They take their cheap work in batches."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil, inf
from typing import Any

import ray
import ray.util

from tuner.backends.protocol import Backend
from tuner.errors import TunerError
from tuner.pool.actors import new_actor
from tuner.pool.remote import DEATHS
from tuner.pool.sweep import Reader, Swept
from tuner.pool.worker import Worker
from tuner.pool.workers import Handling, Workers
from tuner.records import Candidate, Failure, Job, Measurement, Plans

_CHUNKS_PER_ACTOR = 2  # few enough to make a call worth its cost, and more than one to even out
_BATCHES_AHEAD = 2  # so that no actor waits for the driver, or for another


class Batches(Workers):
    def __init__(self, count: int) -> None:
        self._actors = [new_actor() for _ in range(count)]

    def assign(self, backend: Backend[Any]) -> None:
        """That ends their work on the space before."""
        self._own = Worker(backend)
        with _reported():
            ray.get([actor.assign.remote(backend, None) for actor in self._actors])

    def ray_version(self) -> str:
        with _reported():
            ray.get([actor.__ray_ready__.remote() for actor in self._actors])
        return ray.__version__

    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]:
        return self._map("plan", candidates)

    def measure(self, jobs: Sequence[Job], handling: Handling) -> list[list[Measurement]]:
        return self._map("measure", jobs)

    def sweep(
        self, batches: Iterable[Sequence[Candidate]], timed: Sequence[int], handling: Handling
    ) -> Iterator[list[Swept]]:
        # What is sent cannot be called back, and would take its time from confirmation.
        ahead = _BATCHES_AHEAD if handling.deadline == inf else 0
        readers = [Reader(timed) for _ in self._actors]
        sent: deque[list[Any]] = deque()

        def oldest() -> list[Swept]:
            replies = zip(readers, ray.get(sent.popleft()), strict=False)
            return [each for reader, reply in replies for each in reader.read(reply)]

        with _reported():
            for actor in self._actors:  # an actor takes its calls in order
                actor.call.remote("start_sweep", timed)
            for batch in batches:
                shares = zip(self._actors, _split(batch, len(self._actors)), strict=False)
                sent.append([actor.call.remote("sweep", share) for actor, share in shares])
                if len(sent) > ahead:
                    yield oldest()
            while sent:
                yield oldest()

    def _map(self, method: str, items: Sequence[Any]) -> list[Any]:
        if len(items) <= 1:  # there is nothing to share out, and a call takes milliseconds
            return list(getattr(self._own, method)(items))
        chunks = _split(items, _CHUNKS_PER_ACTOR * len(self._actors))
        pool = ray.util.ActorPool(self._actors)
        with _reported():
            replies = pool.map(lambda actor, chunk: actor.call.remote(method, chunk), chunks)
            return [each for reply in replies for each in reply]


def _split(items: Sequence[Any], most_parts: int) -> list[Sequence[Any]]:
    size = ceil(len(items) / most_parts)
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except DEATHS:
        cause = "a Ray worker died, or its node lacks tuner"
        raise TunerError(f"{cause}; `--workers 0` runs without them") from None
