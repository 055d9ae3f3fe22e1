"""Give each space its workers: in this process, or on a Ray that starts when it is needed."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Self

from tuner.backends.protocol import Backend, Host
from tuner.errors import TunerError
from tuner.pool.dispatch import Dispatcher
from tuner.pool.found import Found, find_npus
from tuner.pool.scratch import scratch_folder
from tuner.pool.seats import LocalSeat, Machine, by_machine
from tuner.pool.worker import Worker
from tuner.pool.workers import InProcess, Workers
from tuner.records import Device

if TYPE_CHECKING:
    from tuner.pool.batches import Batches
    from tuner.pool.cluster import Cluster

_MAX_THREADS = 4096  # they start only as they are needed

_log = logging.getLogger(__name__)


class Pool:
    def __init__(self, address: str | None = None) -> None:
        self._address = address
        self._cluster: Cluster | None = None
        self._told: set[Found] = set()
        self._environment = dict(os.environ)  # before Ray has changed it
        self._ray: ExitStack | None = None
        self._batches: Batches | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_ray()

    def reset(self) -> None:
        """After a run that broke off, whose work may still be under way."""
        self._stop_ray()

    def try_ray(self) -> str:
        """Its version, once a worker has answered."""
        self._start_ray(1)
        from tuner.pool.batches import Batches

        return Batches(1).ray_version()

    def find(self, surveyed: bool = True) -> list[Found]:
        """This machine's NPUs, or the cluster's, which need npu-smi only if `surveyed`."""
        if self._address is None:
            return find_npus(self._environment)
        self._start_ray(0)
        from tuner.pool.cluster import Cluster

        self._cluster = self._cluster or Cluster(self._address)
        return self._cluster.find(surveyed)

    def devices(self, surveyed: bool) -> list[Device]:
        """Those that can be used now, which are one or more."""
        found = self.find(surveyed)
        if not (usable := [each.device for each in found if not each.skipped]):
            causes = "".join(f"\n  device {each.device.name}: {each.skipped}" for each in found)
            raise TunerError(f"no NPU can be used{causes}")
        for each in found:
            if each.skipped and each not in self._told:
                self._told.add(each)
                _log.warning("device %s is skipped: %s", each.device.name, each.skipped)
        return usable

    def toolchain(self, backend: Backend[Any]) -> dict[str, str]:
        """Of the machines that it measures on."""
        if self._cluster and any(each.node for each in backend.devices()):
            return self._cluster.toolchain(backend)
        return backend.toolchain(self._environment)

    @contextmanager
    def workers(self, backend: Backend[Any], count: int) -> Iterator[Workers]:
        if not backend.devices():
            yield self._without_devices(backend, count)
            return
        with scratch_folder() as folder:
            place = Host(folder.resolve(), self._environment)
            backend.pack(place.folder)
            if count:
                with self._on_ray(backend, place, count) as workers:
                    yield workers
            else:
                if backend.evidence == "measured":
                    self._stop_ray()  # its processes are never quite idle
                yield in_process(backend, place)

    def _without_devices(self, backend: Backend[Any], count: int) -> Workers:
        if not count:
            return InProcess(Worker(backend))
        self._start_ray(count)
        from tuner.pool.batches import Batches

        self._batches = self._batches or Batches(count)
        self._batches.assign(backend)
        return self._batches

    @contextmanager
    def _on_ray(self, backend: Backend[Any], place: Host, count: int) -> Iterator[Workers]:
        self._start_ray(count)
        from tuner.pool.actors import staffed

        # The actors end first, and with them every call that a thread is waiting for.
        with ThreadPoolExecutor(_MAX_THREADS) as threads, ExitStack() as stack:
            if self._cluster:
                machines = stack.enter_context(self._cluster.machines(backend, place.folder))
            else:
                groups = by_machine(backend.devices()[:count])
                machines = [stack.enter_context(staffed(backend, place, g)) for g in groups]
            dispatcher = Dispatcher(backend, machines, threads)
            try:
                yield dispatcher
            finally:
                dispatcher.close()

    def _start_ray(self, count: int) -> None:
        """Ray must not be imported before this has made its settings."""
        from tuner.pool.address import joined_ray
        from tuner.pool.loopback import local_ray

        if self._ray is None:
            with ExitStack() as stack, _sigterm_kept():
                address = self._address
                stack.enter_context(local_ray(count) if address is None else joined_ray(address))
                self._ray = stack.pop_all()

    def _stop_ray(self) -> None:
        ray, self._ray, self._batches, self._cluster = self._ray, None, None, None
        if ray:
            ray.close()


@contextmanager
def _sigterm_kept() -> Iterator[None]:
    """As it starts, Ray takes SIGTERM for itself, to leave by `SystemExit` with no word."""
    handler, taken = signal.getsignal(signal.SIGTERM), False
    try:
        yield
    except SystemExit:
        taken = True
        raise
    finally:
        if callable(handler) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
            if taken:
                signal.raise_signal(signal.SIGTERM)


def in_process(backend: Backend[Any], place: Host) -> Workers:
    """On the back end's first device."""
    device = backend.devices()[0]
    backend.settle(place._replace(soc=device.soc))
    seat = LocalSeat(Worker(backend, device.id), device.name)
    return Dispatcher(backend, [Machine(seat, [seat])])
