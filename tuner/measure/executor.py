"""Where work runs: in this process, or on a Ray that is started when it is first needed."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent import futures
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tuner.backends.protocol import Backend, Host
from tuner.errors import TunerError
from tuner.measure.discovery import DiscoveredDevice, npus_here, usable
from tuner.measure.ray.startup import running_ray
from tuner.measure.scheduler import DeviceScheduler
from tuner.measure.scratch import scratch_folder
from tuner.measure.worker import LocalHandle, Machine, Worker, by_machine
from tuner.records import Device

# These import Ray, which must not happen before `running_ray` has made its settings.
if TYPE_CHECKING:
    from tuner.measure.ray.cluster import Cluster
    from tuner.measure.ray.processes import ActorPool

K = TypeVar("K")
T = TypeVar("T")

_FEW_TASKS = 3  # Ray takes about as long to start as it would save on these
_MAX_THREADS = 4096  # they start only as they are needed


class Executor:
    """A command has one. With an `address`, it joins that cluster and uses its devices."""

    def __init__(self, address: str | None = None) -> None:
        self._address = address
        self._environment = dict(os.environ)  # before Ray has changed it
        self._ray: ExitStack | None = None
        self._cluster: Cluster | None = None
        self._actors: ActorPool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_ray()

    def discover(self, need_smi: bool = True) -> list[DiscoveredDevice]:
        """This machine's NPUs, or the cluster's, which Ray can list without npu-smi."""
        if self._address is None:
            return npus_here(self._environment)
        self._start_ray(0)
        from tuner.measure.ray.cluster import Cluster

        self._cluster = self._cluster or Cluster(self._address)
        return self._cluster.discover(need_smi)

    def usable_devices(self, need_smi: bool = True) -> list[Device]:
        return usable(self.discover(need_smi))

    def toolchain(self, backend: Backend[Any]) -> dict[str, str]:
        """Of the machines that the back end measures on."""
        if self._cluster and any(device.node for device in backend.devices()):
            return self._cluster.toolchain(backend)
        return backend.toolchain(self._environment)

    @contextmanager
    def start(self, backend: Backend[Any], workers: int) -> Iterator[DeviceScheduler]:
        """A worker for each of so many devices. With 0, one device is driven from this process."""
        if backend.capabilities.offline:
            yield in_process(backend)
            return
        with scratch_folder() as folder:
            host = Host(folder.resolve(), self._environment)
            backend.pack(host.folder)
            if workers:
                with self._on_ray(backend, host, workers) as devices:
                    yield devices
            else:
                self.stop_ray()  # its processes are never quite idle
                backend.set_up(host._replace(soc=backend.devices()[0].soc))
                yield in_process(backend)

    def actors(
        self, count: int | None, written: Path | None = None, read: Sequence[Path] = ()
    ) -> "ActorPool":
        """Processes that each take a whole task, such as tuning a space. None is one a core.

        Given the folder that tasks write, they spread over the nodes that share it and `read`.
        """
        if self._actors is None:
            ray = self._start_ray(here := count or usable_cores())
            from tuner.measure.ray.placement import own_node, places
            from tuner.measure.ray.processes import ActorPool

            nodes = places(count, written, read) if self._address and written else []
            pool = ActorPool(nodes or [own_node()] * here, self._environment)
            self._actors = ray.enter_context(pool)
        return self._actors

    def as_completed(
        self,
        tasks: Mapping[K, Callable[[], T]],
        workers: int | None,
        written: Path | None = None,
        read: Sequence[Path] = (),
    ) -> Generator[tuple[K, T | TunerError], None, None]:
        """Start the tasks in order, and give each one's key and result, or why it has none.

        They run here with 0 `workers`, and with None if they are few. Each takes some seconds.
        """
        if workers is None and self._address is None:
            workers = usable_cores() if usable_cores() > 1 and len(tasks) > _FEW_TASKS else 0
        if workers == 0 or not tasks:
            yield from ((key, _outcome(task)) for key, task in tasks.items())
            return
        pool = self.actors(workers and min(workers, len(tasks)), written, read)
        keys = {pool.submit(partial(_outcome, task)): key for key, task in tasks.items()}
        try:
            for future in futures.as_completed(keys):
                yield keys.pop(future), _outcome(future.result)
        finally:
            if keys:
                self.stop_ray()

    def stop_ray(self) -> None:
        """That ends any work that is still under way there."""
        ray, self._ray, self._actors, self._cluster = self._ray, None, None, None
        if ray:
            ray.close()

    @contextmanager
    def _on_ray(self, backend: Backend[Any], host: Host, count: int) -> Iterator[DeviceScheduler]:
        self._start_ray(count)
        from tuner.measure.ray.actors import actor_machine

        # The actors end first, and with them every call that a thread is waiting for.
        with ThreadPoolExecutor(_MAX_THREADS) as threads, ExitStack() as stack:
            if self._cluster:
                machines = stack.enter_context(self._cluster.machines(backend, host.folder))
            else:
                groups = by_machine(backend.devices()[:count])
                machines = [stack.enter_context(actor_machine(backend, host, g)) for g in groups]
            devices = DeviceScheduler(backend, machines, threads)
            try:
                yield devices
            finally:
                devices.close()

    def _start_ray(self, workers: int) -> ExitStack:
        if self._ray is None:
            with ExitStack() as stack:
                stack.enter_context(running_ray(self._address, workers))
                self._ray = stack.pop_all()
        return self._ray


def usable_cores() -> int:
    return (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )


def in_process(backend: Backend[Any]) -> DeviceScheduler:
    """On the back end's first device, if it has any."""
    device = next(iter(backend.devices()), None)
    handle = LocalHandle(
        Worker(backend, device.id if device else None), device.name if device else ""
    )
    return DeviceScheduler(backend, [Machine(handle, [handle])])


def _outcome(task: Callable[[], T]) -> T | TunerError:
    """Whatever goes wrong in a task is that task's alone."""
    try:
        return task()
    except TunerError as error:
        return error
    except OSError as error:
        return TunerError(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        return TunerError(repr(error))
