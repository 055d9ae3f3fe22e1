"""Ray actors that each hold one worker, and calls that never wait for a node that is gone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import ray
from ray import exceptions
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from tuner.backends.protocol import Backend, Host
from tuner.errors import TunerError
from tuner.measure.worker import Machine, Worker, WorkerLost
from tuner.records import Device, Node

P = ParamSpec("P")
T = TypeVar("T")

DEATHS = (
    exceptions.RayActorError,
    exceptions.ActorUnschedulableError,
    exceptions.ActorPlacementGroupRemoved,
    exceptions.TaskUnschedulableError,
    exceptions.WorkerCrashedError,
    exceptions.NodeDiedError,
    exceptions.ObjectLostError,
    exceptions.OutOfMemoryError,
)
_POLL_SECONDS = 2
_MAX_SPAWNS = 3  # in a row, of which none comes to life


def living_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def is_alive(node: Node | None) -> bool:
    return node is None or any(listed["NodeID"] == node.id for listed in living_nodes())


def pinned_to(node: Node | None) -> dict[str, Any]:
    if node is None:
        return {}
    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False)}


def start_on(node: Node, function: Callable[..., Any], *arguments: object) -> Any:
    return ray.remote(function).options(num_cpus=0, **pinned_to(node)).remote(*arguments)


def result_of(reference: Any, node: Node | None = None) -> Any:
    """Ray would wait for ever for a lost node to come back."""
    while node and not ray.wait([reference], timeout=_POLL_SECONDS)[0]:
        if not is_alive(node):
            raise WorkerLost
    try:
        return ray.get(reference)
    except DEATHS:
        raise WorkerLost from None
    except exceptions.RayTaskError as error:
        if isinstance(error.cause, TunerError | OSError):
            raise error.cause from None
        raise


def spawn(kind: type, **options: Any) -> Any:
    # Devices or --workers limit the actors, so none asks for a core.
    actor: Any = ray.remote(num_cpus=0)(kind)
    return actor.options(**options).remote()


class _WorkerActor:
    def set_up(self, backend: Backend[Any], device: str | None, host: Host) -> None:
        backend.set_up(host)
        self._worker = Worker(backend, device)

    def call(self, method: Callable[..., object], *arguments: Any, **keywords: Any) -> object:
        return method(self._worker, *arguments, **keywords)


class ActorHandle:
    """The `WorkerHandle` of a worker in an actor. `options` are Ray's."""

    def __init__(
        self, name: str, node: Node | None, set_up: tuple[object, ...], **options: Any
    ) -> None:
        self.name, self._node, self._set_up, self._options = name, node, set_up, options
        self._lock, self._closed = Lock(), False
        self._spawn()

    def call(
        self, method: Callable[Concatenate[Worker, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        with self._lock:
            actor = self._actor
        try:
            self._wait_until_ready()
            reply = actor.call.remote(method, *arguments, **keywords)
            return cast(T, result_of(reply, self._node))
        except WorkerLost:
            self._dead = actor
            raise

    def restart(self) -> bool:
        with self._lock:
            if self._dead is not self._actor:  # another thread saw it die first
                return not self._closed
            for _ in range(_MAX_SPAWNS):
                if self._closed or not is_alive(self._node):
                    break
                ray.kill(self._actor)
                self._spawn()
                with suppress(WorkerLost):
                    self._wait_until_ready()
                    return not self._closed
            self._closed = True
            return False

    def close(self) -> None:
        self._closed = True
        ray.kill(self._actor)

    def _spawn(self) -> None:
        self._actor, self._dead = spawn(_WorkerActor, **self._options), None
        self._ready: Any = self._actor.set_up.remote(*self._set_up)

    def _wait_until_ready(self) -> None:
        """An actor with threads keeps its calls in no order."""
        if (ready := self._ready) is not None:
            result_of(ready, self._node)
            if self._ready is ready:
                self._ready = None


@contextmanager
def actor_machine(
    backend: Backend[Any],
    host: Host,
    devices: Sequence[Device],
    options: Callable[[Device], dict[str, Any]] = lambda _: {},
) -> Iterator[Machine]:
    """The devices are of one node and one SoC. `options` are Ray's, for a device's actor."""
    _, soc, node = devices[0]
    host = host._replace(soc=soc)
    name = f"the builds on {node.name}" if node else "the builds"
    threads = len(devices) + 1  # beside its builds, it has to be able to discard one
    builder = ActorHandle(
        name, node, (backend, None, host), max_concurrency=threads, **pinned_to(node)
    )
    workers = [ActorHandle(d.name, node, (backend, d.id, host), **options(d)) for d in devices]
    try:
        yield Machine(builder, [*workers], soc)
    finally:
        for worker in (builder, *workers):
            worker.close()
