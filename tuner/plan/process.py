"""The child process in which Python ports run, so that a crash or a loop costs one call.

One serves all ops, and is started again after it has died.
"""

import atexit
import fcntl
import io
import operator
import os
import pickle
import secrets
import select
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, is_dataclass
from enum import Enum
from multiprocessing.connection import Connection, Pipe
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from tuner.errors import TunerError
from tuner.plan import package
from tuner.plan.planner import OpCrash
from tuner.plan.port import Port, PortSource
from tuner.records import Failure, Workload

P = ParamSpec("P")
T = TypeVar("T")

_PROGRAM = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve()"
_START_SECONDS = 60
# A timeout counts CPU time, so a busy machine fails no candidate. Code that sleeps gets this more.
_IDLE_SECONDS = 4


class Child:
    """The parent's end."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        lifeline, self._lifeline = os.pipe()
        descriptors = theirs.fileno(), lifeline
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(str, (*descriptors, *sys.path))],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what an op prints must not spoil the results
                pass_fds=descriptors,
                start_new_session=True,  # Ctrl-C is for the parent
            )
        finally:
            theirs.close()
            os.close(lifeline)
        self._replies = select.poll()
        self._replies.register(self._connection, select.POLLIN)
        self._source: PortSource | None = None
        self._workloads: Sequence[Workload] | None = None
        self._started = False

    @property
    def is_alive(self) -> bool:
        return not (self._connection.closed or self._replies.poll(0))  # its end reads as closed

    def load(self, source: PortSource, workloads: Sequence[Workload] | None) -> None:
        """Each is sent once, for all the calls that follow."""
        if source is not self._source:
            self._folder, self._source, self._workloads = source.folder, None, None
            surroundings = os.getcwd(), dict(os.environ), sys.path  # noqa: PTH109
            self.call(source.load_seconds, _load, source, *surroundings)
            self._source = source
        if workloads is not None and workloads is not self._workloads:
            self._workloads = None
            self.call(source.load_seconds, Port.set_workloads, workloads)
            self._workloads = workloads

    def call(
        self,
        seconds: float,
        method: Callable[Concatenate[Port, P], T],
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> T:
        waiting = seconds + (_IDLE_SECONDS if self._started else _START_SECONDS)
        try:
            self._connection.send((seconds, method, arguments, keywords))
            if not self._replies.poll(1000 * waiting):
                raise TimeoutError
            result, error = self._connection.recv()
        except (EOFError, OSError) as trouble:
            step = "loading" if method is _load else "planning"
            silent = isinstance(trouble, TimeoutError)
            raise OpCrash(self._failure(step, seconds, silent)) from None
        except BaseException:  # its reply would be taken for that of the next call
            self.close()
            raise
        self._started = True
        if error:
            raise error
        return cast(T, result)

    def close(self) -> None:
        if not self._connection.closed:
            with suppress(OSError):  # with whatever the op has started
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._connection.close()
            os.close(self._lifeline)

    def _failure(self, step: str, seconds: float, silent: bool) -> Failure:
        self.close()
        status, op = self._process.returncode, self._folder
        if silent or status == -signal.SIGPROF:
            return Failure("timeout", f"{op}: {step} did not end within {seconds:.3g} s")
        names = {-number.value: f"killed by {number.name}" for number in signal.Signals}
        how = names.get(status, f"exit status {status}")
        return Failure("crash", f"{op}: {step} crashed the Python interpreter ({how})")


_child: Child | None = None
_lock = Lock()


@contextmanager
def using(source: PortSource, workloads: Sequence[Workload] | None = None) -> Iterator[Child]:
    """The child, for the caller alone, with this port and these workloads loaded."""
    global _child
    with _lock:
        if _child is None or not _child.is_alive:
            _close()
            _child = Child()
        _child.load(source, workloads)
        yield _child


def call(
    source: PortSource,
    method: Callable[Concatenate[Port, P], T],
    *arguments: P.args,
    **keywords: P.kwargs,
) -> T:
    """For what does not depend on a candidate. Raises `OpCrash`."""
    with using(source) as child:
        return child.call(source.load_seconds, method, *arguments, **keywords)


@atexit.register
def _close() -> None:
    if _child:
        _child.close()


def _forget() -> None:
    """A fork must not share its parent's child."""
    global _child, _lock
    _child, _lock = None, Lock()


os.register_at_fork(after_in_child=_forget)


def serve() -> None:
    """The child's main loop."""
    connection, lifeline = Connection(int(sys.argv[1])), int(sys.argv[2])
    os.set_inheritable(connection.fileno(), False)
    # When the parent's end closes, SIGIO ends this process group, even in the middle of a loop.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    sys.stdout = sys.stderr
    port = None
    with suppress(EOFError, ConnectionError):
        while not select.select([lifeline], [], [], 0)[0]:
            seconds, method, arguments, keywords = connection.recv()
            signal.setitimer(signal.ITIMER_PROF, seconds)
            reply: tuple[object, TunerError | None]
            try:
                reply = method(port, *arguments, **keywords), None
            except TunerError as error:
                reply = None, error
            signal.setitimer(signal.ITIMER_PROF, 0)
            if isinstance(reply[0], Port):
                port, reply = reply[0], (None, None)
            _PlainPickler(stream := io.BytesIO()).dump(reply)
            connection.send_bytes(stream.getvalue())


def _load(
    _: Port, source: PortSource, folder: str, environment: dict[str, str], path: list[str]
) -> Port:
    """The op finds what it would have found in the parent."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = path
    return Port(source)


class _PlainPickler(pickle.Pickler):
    """The parent does not have an op's own classes, so their instances travel as plain values."""

    def reducer_override(self, value: Any) -> Any:
        if package.__name__ not in (type(value).__module__, getattr(value, "__module__", None)):
            return NotImplemented
        plain: object = secrets.token_hex()  # what cannot be compared equals nothing
        if isinstance(value, Enum):
            plain = value.value
        elif isinstance(value, tuple):
            plain = tuple(value)
        elif is_dataclass(value) and not isinstance(value, type):
            plain = astuple(value)
        return operator.getitem, ([plain], 0)
