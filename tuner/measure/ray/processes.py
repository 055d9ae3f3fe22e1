"""A pool of Ray actors on this machine, each of which runs one whole task at a time."""

import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from typing import Any, Self, TypeVar, cast

import ray

from tuner.errors import TunerError
from tuner.measure.ray.actors import pinned_to, result_of, spawn
from tuner.measure.worker import WorkerLost
from tuner.records import Node

T = TypeVar("T")


class _TaskActor:
    def run(
        self, task: Callable[[], T], folder: Path, environment: Mapping[str, str], path: list[str]
    ) -> T:
        """The task finds what it would have found in the driver, such as the user's own HOME."""
        os.chdir(folder)
        os.environ.update(environment)
        sys.path += [entry for entry in path if entry not in sys.path]
        return task()


class ActorPool:
    """Tasks write files, so on a cluster too they stay on the driver's node."""

    def __init__(self, count: int, environment: Mapping[str, str]) -> None:
        self._surroundings = Path.cwd(), environment, sys.path
        self._node = Node(ray.get_runtime_context().get_node_id(), "this machine")
        self._threads, self._lock = ThreadPoolExecutor(count), Lock()
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._spawned: list[Any] = []
        self._closed = False
        for _ in range(count):
            self._idle.put(self._spawn())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        for actor in self._spawned:
            ray.kill(actor)
        self._threads.shutdown(cancel_futures=True)

    def submit(self, task: Callable[[], T]) -> Future[T]:
        """If its actor dies, the future raises `TunerError`, and a new actor takes its place."""
        return self._threads.submit(self._run, task)

    def ray_version(self) -> str:
        """Once an actor has answered."""
        self.submit(os.getpid).result()
        return ray.__version__

    def _run(self, task: Callable[[], T]) -> T:
        actor = self._idle.get()
        try:
            return cast(T, result_of(actor.run.remote(task, *self._surroundings)))
        except WorkerLost:
            with self._lock:
                actor = actor if self._closed else self._spawn()
            raise TunerError("its Ray worker died; `--workers 0` runs without one") from None
        finally:
            self._idle.put(actor)

    def _spawn(self) -> Any:
        self._spawned.append(spawn(_TaskActor, **pinned_to(self._node)))
        return self._spawned[-1]
