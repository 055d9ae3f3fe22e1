"""A pool of Ray actors, each of which runs one whole task at a time."""

import logging
import os
import resource
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from typing import Any, Self, TypeVar, cast

import ray

from tuner.errors import TunerError
from tuner.measure.ray.actors import is_alive, pinned_to, result_of, spawn
from tuner.measure.ray.placement import own_node
from tuner.measure.worker import WorkerLost
from tuner.plan.cpp.compiler import WORKERS_HERE
from tuner.records import Node

T = TypeVar("T")

_ATTEMPTS = 2  # a task may itself be what kills its actor
_MAX_GROWTH_BYTES = 400 << 20  # Python seldom gives memory back, so a new process takes over
_MACHINES_OWN = ("PATH", "HOME", "TMPDIR", "LD_", "PYTHON", "XDG_", "RAY_", "CXX", "TUNER_CACHE")

_log = logging.getLogger(__name__)


class _TaskActor:
    def __init__(self) -> None:
        self._at_start = _peak_bytes()

    def run(
        self, task: Callable[[], T], folder: Path, environment: Mapping[str, str], path: list[str]
    ) -> tuple[T, int]:
        """The task finds what it would have found in the driver, such as the user's own HOME.

        With its result goes the memory that this process has gained.
        """
        os.chdir(folder)
        os.environ.update(environment)
        sys.path += [entry for entry in path if entry not in sys.path]
        return task(), _peak_bytes() - self._at_start


@dataclass(eq=False)
class _Slot:
    node: Node
    actor: Any = None


class ActorPool:
    """An actor for each entry of `nodes`."""

    def __init__(self, nodes: Sequence[Node], environment: Mapping[str, str]) -> None:
        self._home, self._folder, self._environment = own_node(), Path.cwd(), environment
        self._threads, self._lock = ThreadPoolExecutor(len(nodes)), Lock()
        self._slots, self._closed = [*map(_Slot, nodes)], False
        self._idle: SimpleQueue[_Slot] = SimpleQueue()
        self._lost: set[Node] = set()
        for slot in self._slots:
            self._renew(slot)
            self._idle.put(slot)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        for slot in self._slots:
            ray.kill(slot.actor)
        self._threads.shutdown(cancel_futures=True)

    def __len__(self) -> int:
        return len(self._slots)

    def submit(self, task: Callable[[], T], attempts: int = _ATTEMPTS) -> Future[T]:
        """A task whose actor dies runs again, until its future raises `TunerError`."""
        return self._threads.submit(self._run, task, attempts)

    def ray_version(self) -> str:
        """Once an actor has answered."""
        self.submit(os.getpid).result()
        return ray.__version__

    def _run(self, task: Callable[[], T], attempts: int) -> T:
        deaths = 0
        while deaths < attempts and not self._closed:
            slot = self._idle.get()
            try:
                return self._run_in(slot, task)
            except WorkerLost:
                if self._closed or is_alive(slot.node):
                    deaths += 1
                    self._renew(slot)
                else:
                    self._give_up(slot)
            finally:
                if slot in self._slots:
                    self._idle.put(slot)
        raise TunerError("its Ray worker died; `--workers 0` runs without one")

    def _run_in(self, slot: _Slot, task: Callable[[], T]) -> T:
        environment, path, watched = self._environment, sys.path, None
        if slot.node.id != self._home.id:
            environment = {k: v for k, v in environment.items() if not k.startswith(_MACHINES_OWN)}
            path, watched = [], slot.node
        neighbours = sum(other.node.id == slot.node.id for other in self._slots)
        environment = {**environment, WORKERS_HERE: str(neighbours)}
        reply = slot.actor.run.remote(task, self._folder, environment, path)
        result, growth = result_of(reply, watched)
        if growth > _MAX_GROWTH_BYTES:
            self._renew(slot)
        return cast(T, result)

    def _renew(self, slot: _Slot) -> None:
        with self._lock:
            if not self._closed:
                if slot.actor:
                    ray.kill(slot.actor)
                slot.actor = spawn(_TaskActor, **pinned_to(slot.node))

    def _give_up(self, slot: _Slot) -> None:
        """Its node is lost. The last slot moves to this machine, so that the work goes on."""
        with self._lock:
            if slot.node not in self._lost:
                self._lost.add(slot.node)
                _log.warning("the node %s is lost, and others take its work", slot.node.name)
            if len(self._slots) > 1:
                self._slots = [other for other in self._slots if other is not slot]
                return
        slot.node = self._home
        self._renew(slot)


def _peak_bytes() -> int:
    with suppress(OSError):  # Linux's `ru_maxrss` starts at the parent's
        for line in Path("/proc/self/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) << 10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # in bytes on macOS
