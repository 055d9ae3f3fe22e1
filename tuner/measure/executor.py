"""Where work runs: in this process, or on a Ray that is started when it is first needed."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Self

from tuner.backends.protocol import Backend, Host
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

    def actors(self, count: int) -> "ActorPool":
        """Processes on this machine that each take a whole task, such as tuning a space."""
        if self._actors is None:
            ray = self._start_ray(count)
            from tuner.measure.ray.processes import ActorPool

            self._actors = ray.enter_context(ActorPool(count, self._environment))
        return self._actors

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


def in_process(backend: Backend[Any]) -> DeviceScheduler:
    """On the back end's first device, if it has any."""
    device = next(iter(backend.devices()), None)
    handle = LocalHandle(
        Worker(backend, device.id if device else None), device.name if device else ""
    )
    return DeviceScheduler(backend, [Machine(handle, [handle])])
