"""Long-lived Ray actors, each holding one worker."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import ray
import ray.exceptions

from tuner.backends.protocol import Backend, Place
from tuner.errors import TunerError
from tuner.pool.seats import Lost, Machine
from tuner.pool.worker import Worker

DEATHS = (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError)


class _Actor:
    def assign(
        self, backend: Backend[Any], device: str | None, place: Place | None = None
    ) -> None:
        self._worker = Worker(backend, device)
        if place:
            self._worker.settle(place)

    def call(self, method: str, *arguments: object) -> Any:
        return getattr(self._worker, method)(*arguments)


def new_actor(**options: Any) -> Any:
    # Devices limit the actors and cores do not, so none asks for a core.
    actor: Any = ray.remote(num_cpus=0)(_Actor)
    return actor.options(**options).remote()


class ActorSeat:
    def __init__(
        self, name: str, backend: Backend[Any], device: str | None, place: Place, **options: Any
    ) -> None:
        self.name, self._assignment, self._options = name, (backend, device, place), options
        self._lock, self._closed = Lock(), False
        self._hire()

    def call(self, method: str, *arguments: object) -> Any:
        with self._lock:
            actor, assigned = self._actor, self._assigned
        try:
            _result(assigned)  # an actor with threads keeps no order
            return _result(actor.call.remote(method, *arguments))
        except Lost:
            self._dead = actor
            raise

    def revive(self) -> bool:
        with self._lock:
            if self._dead is self._actor and not self._closed:  # other threads saw it die too
                ray.kill(self._actor)
                self._hire()
            return not self._closed

    def close(self) -> None:
        with self._lock:
            self._closed = True
            ray.kill(self._actor)

    def _hire(self) -> None:
        self._actor, self._dead = new_actor(**self._options), None
        self._assigned: Any = self._actor.assign.remote(*self._assignment)


@contextmanager
def local_machine(backend: Backend[Any], place: Place, count: int) -> Iterator[Machine]:
    names = backend.devices()[:count]
    # Beside its builds, it has to be able to discard one.
    builder = ActorSeat("the builds", backend, None, place, max_concurrency=len(names) + 1)
    seats = [ActorSeat(name, backend, name, place) for name in names]
    try:
        yield Machine(builder, [*seats])
    finally:
        for seat in (builder, *seats):
            seat.close()


def _result(reference: Any) -> Any:
    try:
        return ray.get(reference)
    except DEATHS:
        raise Lost from None
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, TunerError | OSError):
            raise error.cause from None
        raise
