"""Give each space its workers: in this process, or on a Ray that starts when it is needed."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tuner.backends.protocol import Backend, Place
from tuner.pool.dispatch import Dispatcher
from tuner.pool.seats import LocalSeat, Machine
from tuner.pool.worker import Worker
from tuner.pool.workers import InProcess, Workers

if TYPE_CHECKING:
    from tuner.pool.batches import Batches

_MOST_THREADS = 4096  # they start only as they are needed


class Pool:
    def __init__(self) -> None:
        self._environment = dict(os.environ)  # before Ray has changed it
        self._ray: ExitStack | None = None
        self._batches: Batches | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_ray()

    @contextmanager
    def workers(self, backend: Backend[Any], count: int) -> Iterator[Workers]:
        if not backend.devices():
            yield self._without_devices(backend, count)
            return
        with tempfile.TemporaryDirectory(prefix="tuner-", ignore_cleanup_errors=True) as folder:
            place = Place(Path(folder).resolve(), self._environment)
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
    def _on_ray(self, backend: Backend[Any], place: Place, count: int) -> Iterator[Workers]:
        self._start_ray(count)
        from tuner.pool.actors import local_machine

        # The actors end first, and with them every call that a thread is waiting for.
        with (
            ThreadPoolExecutor(_MOST_THREADS) as threads,
            local_machine(backend, place, count) as machine,
        ):
            dispatcher = Dispatcher(backend, [machine], threads)
            try:
                yield dispatcher
            finally:
                dispatcher.close()

    def _start_ray(self, count: int) -> None:
        """Ray must not be imported before this has made its settings."""
        from tuner.pool.loopback import local_ray

        if self._ray is None:
            with ExitStack() as stack:
                stack.enter_context(local_ray(count))
                self._ray = stack.pop_all()

    def _stop_ray(self) -> None:
        ray, self._ray, self._batches = self._ray, None, None
        if ray:
            ray.close()


def in_process(backend: Backend[Any], place: Place) -> Workers:
    """On the back end's first device."""
    backend.settle(place)
    seat = LocalSeat(Worker(backend, device := backend.devices()[0]), device)
    return Dispatcher(backend, [Machine(seat, [seat])])
