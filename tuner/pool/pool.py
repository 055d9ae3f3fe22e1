"""The pool's protocol, its in-process form, and the choice between that and Ray."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from tuner.backends.protocol import Backend
from tuner.pool.worker import Worker
from tuner.records import Candidate, Failure, Job, Measurement, Plans
from tuner.space.space import Space


class Workers(Protocol):
    """One worker, or many that answer as one: always in the order asked."""

    lanes: int  # with this many jobs or fewer, each place in the list is always the same worker

    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]: ...

    def measure(self, jobs: Sequence[Job]) -> list[list[Measurement]]: ...

    def discard(self) -> None: ...


class Pool(Protocol):
    def assign(self, space: Space, backend: Backend[Any]) -> Workers:
        """Put the pool to work on a space. That ends its work on the one before."""


class InProcessPool:
    def assign(self, space: Space, backend: Backend[Any]) -> Workers:
        return Worker(space, backend, next(iter(backend.devices()), None))


@contextmanager
def open_pool(workers: int) -> Iterator[Pool]:
    if workers == 0:
        yield InProcessPool()
        return

    from tuner.pool.loopback import local_ray

    with local_ray(workers):
        from tuner.pool.actors import ActorPool  # Ray must not be imported before its settings

        yield ActorPool(workers)
