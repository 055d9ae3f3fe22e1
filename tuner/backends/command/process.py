"""Run one of a space's commands so that no process outlives it, and keep what it printed."""

import os
import secrets
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from tuner.backends.command.output import OutputBuffer, cause_in
from tuner.backends.command.pipelines import Pipelines
from tuner.records import OUT_OF_TIME, Failure

# `timeout`, `ninja` and `mpirun` move their children to other groups. Those still carry the
# command's mark, $1, in their environment. It looks again for any that they started meanwhile.
SWEEP = """for _ in 1 2 3; do
    marked=$(grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3)
    [ "$marked" ] || break
    kill -s KILL $marked
done"""
# It leads the command's process group, and ends the command if our end of its pipe closes with no
# word. The subshell lives on where Ray kills a worker's own children.
_WATCHDOG = f"trap '' HUP INT TERM; (read -r _ || {{ {SWEEP}; kill -s KILL 0; }}); :"
_FROM_OUTSIDE = (signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGHUP)
_MARK = "TUNER_COMMAND"
_LOOK_SECONDS = 0.2  # for a command that has ended while a child of it holds its output open


class Limits(NamedTuple):
    timeout: float
    seconds: float  # what is left of `--time`
    output_bytes: int


class Ran(NamedTuple):
    stdout: bytes  # both are empty unless they were asked for
    stderr: bytes
    output: str  # the command, and the start and the end of all that it printed
    failure: Failure | None


def run_command(
    command: str, folder: Path, environment: Mapping[str, str], limits: Limits, read: bool = False
) -> Ran:
    if limits.seconds <= 0:
        return Ran(b"", b"", "", OUT_OF_TIME)
    capture, end = OutputBuffer(), time.monotonic() + min(limits.timeout, limits.seconds)
    try:
        with NamedTemporaryFile(prefix="tuner-") if "|" in command else nullcontext() as notes:
            pipelines = Pipelines(command, Path(notes.name if notes else os.devnull))
            with _process(pipelines.script, folder, environment) as process:
                failure = _follow(process, capture, limits, end, read)
            failure = failure or pipeline_failure(pipelines, capture.text())
    except OSError as error:
        failure = Failure("crash", f"it did not start: {error}", transient=True)
    printed = capture.text()
    if not failure and process.returncode:
        failure = exit_failure(process.returncode, printed)
    output = f"$ {command}\n{printed}"
    failure = failure and replace(failure, output=output)
    return Ran(bytes(capture.stdout), bytes(capture.stderr), output, failure)


def exit_failure(status: int, printed: str) -> Failure:
    """The failure for an exit status, with the printed line that most likely says why."""
    # A shell reports a child's signal as 128 and its number.
    killer = next((sent for sent in signal.Signals if status in (-sent, 128 + sent)), None)
    ended = f"killed by {killer.name}" if killer else f"exit status {status}"
    cause = f"{ended}: {telling:.300}" if (telling := cause_in(printed)) else ended
    return Failure("crash", cause, transient=killer in _FROM_OUTSIDE)


def pipeline_failure(pipelines: Pipelines, printed: str) -> Failure | None:
    """The failure of a stage of a pipeline, once its script has run."""
    if (stage := pipelines.failed_stage(printed)) is None:
        return None
    text, status = stage
    failure = exit_failure(status, printed)
    return replace(failure, cause=f"{failure.cause} (from `{text:.60}` in a pipeline)")


@contextmanager
def _process(
    command: str, folder: Path, environment: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    mark = secrets.token_hex(16)

    def script(text: str) -> subprocess.Popen[bytes]:
        arguments = ["/bin/sh", "-c", text, "sh", f"{_MARK}={mark}"]
        return subprocess.Popen(
            arguments, stdin=pipe, stdout=null, stderr=null, process_group=0, env={}
        )

    with (
        script(_WATCHDOG) as watchdog,
        subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=folder,
            env={**environment, "PWD": str(folder), _MARK: mark},
            stdin=null,
            stdout=pipe,
            stderr=pipe,
            process_group=watchdog.pid,
        ) as process,
    ):
        try:
            yield process
        finally:
            # A server that a sound build left in a group of its own, as Bazel does, may stay.
            if process.poll() != 0:
                script(SWEEP).communicate()
            _end_group(watchdog)
            # The command itself may have moved to a group of its own.
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()


def _end_group(watchdog: subprocess.Popen[bytes]) -> None:
    assert watchdog.stdin is not None
    with suppress(OSError):
        # Dismissed, it reaps its subshell. Left unreaped, it keeps the group's number ours.
        os.write(watchdog.stdin.fileno(), b"\n")
        os.kill(watchdog.pid, signal.SIGCONT)
        os.waitid(os.P_PID, watchdog.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    with suppress(OSError):
        os.killpg(watchdog.pid, signal.SIGKILL)


def _follow(
    process: subprocess.Popen[bytes],
    capture: OutputBuffer,
    limits: Limits,
    end: float,
    read: bool,
) -> Failure | None:
    with selectors.DefaultSelector() as selector:
        for stream in filter(None, (process.stdout, process.stderr)):
            selector.register(stream, selectors.EVENT_READ)
        while selector.get_map() and (left := end - time.monotonic()) > 0:
            ended = process.poll() is not None
            ready = selector.select(0 if ended else min(left, _LOOK_SECONDS))
            if ended and not ready:
                break
            for key, _ in ready:
                if not (chunk := os.read(key.fd, 2**16)):
                    selector.unregister(key.fileobj)
                capture.add(chunk)
                if read and key.fileobj is process.stdout:
                    capture.stdout += chunk
                elif read:
                    capture.stderr += chunk
            if capture.size > limits.output_bytes:
                return Failure("flood", f"it printed over {limits.output_bytes >> 20} MiB")
    try:
        process.wait(max(end - time.monotonic(), 0))
    except subprocess.TimeoutExpired:
        if limits.seconds < limits.timeout:
            return OUT_OF_TIME
        return Failure("timeout", f"it took over {limits.timeout:g} s")
    return None
