"""Long-lived Ray actors, each holding one worker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any

import ray

from tuner.backends.protocol import Backend, Host
from tuner.pool.remote import is_alive, pinned_to, result_of
from tuner.pool.seats import Lost, Machine
from tuner.pool.worker import Worker
from tuner.records import Device, Node

_MAX_HIRES = 3  # in a row, of which none comes to life


class _Actor:
    def assign(self, backend: Backend[Any], device: str | None, place: Host | None = None) -> None:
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
        self, name: str, node: Node | None, assignment: tuple[object, ...], **options: Any
    ) -> None:
        self.name, self._node, self._assignment, self._options = name, node, assignment, options
        self._lock, self._closed = Lock(), False
        self._assigned: Any = None
        self._hire()

    def wait(self) -> None:
        """Until it has settled in, since an actor with threads keeps no order."""
        if (assigned := self._assigned) is not None:
            result_of(assigned, self._node)
            if self._assigned is assigned:
                self._assigned = None

    def call(self, method: str, *arguments: object) -> Any:
        with self._lock:
            actor = self._actor
        try:
            self.wait()
            return result_of(actor.call.remote(method, *arguments), self._node)
        except Lost:
            self._dead = actor
            raise

    def revive(self) -> bool:
        with self._lock:
            if self._dead is not self._actor:  # another thread saw it die first
                return not self._closed
            for _ in range(_MAX_HIRES):
                if self._closed or not is_alive(self._node):
                    break
                ray.kill(self._actor)
                self._hire()
                with suppress(Lost):
                    self.wait()
                    return not self._closed
            self._closed = True
            return False

    def close(self) -> None:
        self._closed = True
        ray.kill(self._actor)

    def _hire(self) -> None:
        self._actor, self._dead = new_actor(**self._options), None
        self._assigned = self._actor.assign.remote(*self._assignment)


@contextmanager
def staffed(
    backend: Backend[Any],
    place: Host,
    devices: Sequence[Device],
    options: Callable[[Device], dict[str, Any]] = lambda _: {},
) -> Iterator[Machine]:
    """The devices are of one node and one SoC. `options` are Ray's, for a device's actor."""
    _, soc, node = devices[0]
    place = place._replace(soc=soc)
    name = f"the builds on {node.name}" if node else "the builds"
    # Beside its builds, it has to be able to discard one.
    threads = len(devices) + 1
    builder = ActorSeat(
        name, node, (backend, None, place), max_concurrency=threads, **pinned_to(node)
    )
    seats = [ActorSeat(d.name, node, (backend, d.id, place), **options(d)) for d in devices]
    try:
        yield Machine(builder, [*seats], soc)
    finally:
        for seat in (builder, *seats):
            seat.close()
