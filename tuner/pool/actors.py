"""Long-lived Ray actors, each holding one worker."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any

import ray
import ray.exceptions
import ray.util

from tuner.backends.protocol import Backend
from tuner.errors import TunerError
from tuner.pool.worker import Worker
from tuner.records import Candidate, Failure, Job, Measurement, Plans
from tuner.space.space import Space

_CHUNKS_PER_ACTOR = 2  # few enough to make a call worth its cost, and more than one to even out


class _Actor:
    def assign(self, space: Space, backend: Backend[Any], device: str | None) -> None:
        self._worker = Worker(space, backend, device)

    def call(self, method: str, *arguments: object) -> Any:
        return getattr(self._worker, method)(*arguments)


class ActorPool:
    def __init__(self, workers: int) -> None:
        # Devices limit the actors and cores do not, so none asks for a core.
        actor: Any = ray.remote(num_cpus=0)(_Actor)
        self._actors = [actor.remote() for _ in range(workers)]

    def assign(self, space: Space, backend: Backend[Any]) -> "ActorWorkers":
        devices = backend.devices() or [None] * len(self._actors)
        owners = list(zip(self._actors, devices, strict=False))
        with _reported():
            ray.get([actor.assign.remote(space, backend, device) for actor, device in owners])
        return ActorWorkers([actor for actor, _ in owners])


class ActorWorkers:
    def __init__(self, actors: list[Any]) -> None:
        self._actors, self.lanes = actors, len(actors)

    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]:
        return self._map("plan", candidates)

    def measure(self, jobs: Sequence[Job]) -> list[list[Measurement]]:
        if len(jobs) > self.lanes:
            return self._map("measure", jobs)
        lanes = zip(self._actors, jobs, strict=False)
        with _reported():
            replies = ray.get([actor.call.remote("measure", [job]) for actor, job in lanes])
        return [reply for [reply] in replies]

    def discard(self) -> None:
        with _reported():
            ray.get([actor.call.remote("discard") for actor in self._actors])

    def _map(self, method: str, items: Sequence[Any]) -> list[Any]:
        size = max(ceil(len(items) / (_CHUNKS_PER_ACTOR * len(self._actors))), 1)
        chunks = [items[start : start + size] for start in range(0, len(items), size)]
        pool = ray.util.ActorPool(self._actors)
        with _reported():
            replies = pool.map(lambda actor, chunk: actor.call.remote(method, chunk), chunks)
            return [each for reply in replies for each in reply]


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
        raise TunerError("a Ray worker died; `--workers 0` runs without them") from None
