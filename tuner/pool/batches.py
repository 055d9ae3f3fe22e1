"""Ray actors for a back end with no device. They take their cheap work in batches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any

import ray
import ray.util

from tuner.backends.protocol import Backend
from tuner.errors import TunerError
from tuner.pool.actors import new_actor
from tuner.pool.remote import DEATHS
from tuner.pool.worker import Worker
from tuner.pool.workers import Handling, Workers
from tuner.records import Candidate, Failure, Job, Measurement, Plans

_CHUNKS_PER_ACTOR = 2  # few enough to make a call worth its cost, and more than one to even out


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

    def _map(self, method: str, items: Sequence[Any]) -> list[Any]:
        if len(items) <= 1:  # there is nothing to share out, and a call takes milliseconds
            return list(getattr(self._own, method)(items))
        size = ceil(len(items) / (_CHUNKS_PER_ACTOR * len(self._actors)))
        chunks = [items[start : start + size] for start in range(0, len(items), size)]
        pool = ray.util.ActorPool(self._actors)
        with _reported():
            replies = pool.map(lambda actor, chunk: actor.call.remote(method, chunk), chunks)
            return [each for reply in replies for each in reply]


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except DEATHS:
        cause = "a Ray worker died, or its node lacks tuner"
        raise TunerError(f"{cause}; `--workers 0` runs without them") from None
