"""Start a Ray that stays on this machine, or join a cluster.

Left alone, Ray listens on the outward address with no authentication, and asks cloud metadata
services who it is. Some of the settings that stop this are read when Ray is imported.
"""

import logging
import os
import re
import secrets
import signal
import site
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from tuner.errors import InputError, TunerError
from tuner.measure.scratch import PREFIX, scratch_folder

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",  # older ones hide the NPUs from workers, or warn
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it would print a stack on SIGTERM
}
SETTINGS = {
    **QUIET,
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # binds to loopback, on Linux too
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # one for each process, as Ray caches the first
    "RAY_ADDRESS": None,
    "RAY_worker_niceness": "0",  # at Ray's 15, workers and their benchmarks starve on a busy host
}
NO_TOKEN = (
    "before 2.52, Ray takes no token, so other users of this machine can run code through it"
)

_OLDEST = (2, 47)  # that was seen to keep to loopback with these settings
_LONGEST_TMPDIR = 39  # beyond it, the paths of Ray's sockets are too long
_OBJECT_STORE_BYTES = 100 * 2**20

_CONNECT_SECONDS = 5  # Ray itself would try for minutes

_imported_here = False


@contextmanager
def running_ray(address: str | None, workers: int) -> Iterator[None]:
    """Join the cluster at `address`, or with none start a local Ray for so many workers."""
    with ExitStack() as stack:
        with _sigterm_kept():
            stack.enter_context(local_ray(workers) if address is None else _joined_ray(address))
        yield


@contextmanager
def local_ray(workers: int) -> Iterator[None]:
    """A private Ray on loopback, with a token and a scratch folder of its own."""
    global _imported_here
    if "ray" in sys.modules and not _imported_here:
        raise TunerError(
            "this program imported Ray before tuner could keep it on loopback; "
            "import it after tuning, or pass workers=0"
        )
    fits = len(os.fsencode(f"{tempfile.gettempdir()}/{PREFIX}12345678")) <= _LONGEST_TMPDIR
    with scratch_folder(None if fits else "/tmp") as folder:
        # With this file in its HOME, Ray does not look for a cloud.
        (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
        with environment({**SETTINGS, "RAY_TMPDIR": str(folder)}):
            import ray

            _imported_here = True
            if ray.is_initialized():
                raise TunerError("this program is already running Ray; pass workers=0")
            if not is_at_least(ray.__version__, _OLDEST):
                raise TunerError(
                    f"Ray {ray.__version__} is not known to stay on loopback, so it is not "
                    f"started; install {_OLDEST[0]}.{_OLDEST[1]} or later, or give `--workers 0`"
                )
            try:
                _start(str(folder), workers)
                yield
            finally:
                ray.shutdown()


@contextmanager
def _joined_ray(address: str) -> Iterator[None]:
    """Join a cluster, with the user's own token and network settings."""
    if address != "auto":
        _check_reachable(address)
    with environment(QUIET):
        import ray

        if ray.is_initialized():
            raise TunerError("this program is already running Ray; shut that down first")
        try:
            try:
                ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
            except Exception as error:  # Ray has no one class for these
                raise TunerError(f"{address}: {_why_not_joined(error)}") from None
            yield
        finally:
            ray.shutdown()


def _why_not_joined(error: Exception) -> str:
    versions = re.findall(r"Ray: (\S+)\s+Python: (\S+)", str(error))
    if len(versions) != 2:
        return f"Ray could not join it: {error}"
    (ray, python), (own_ray, own_python) = versions
    needs = [f"ray=={ray}"] * (ray != own_ray) + [f"Python {python}"] * (python != own_python)
    return (
        f"the cluster has Ray {ray} on Python {python}, and this is Ray {own_ray} on Python "
        f"{own_python}; they must be the same, so install tuner with {' and '.join(needs)}"
    )


def is_at_least(version: str, least: tuple[int, int]) -> bool:
    return tuple(map(int, re.findall(r"\d+", version)[:2])) >= least


def takes_token(version: str) -> bool:
    return is_at_least(version, (2, 52))


@contextmanager
def environment(settings: Mapping[str, str | None]) -> Iterator[None]:
    """Set variables for the length of a block. None unsets one."""

    def put(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in settings}
    put(settings)
    try:
        yield
    finally:
        put(before)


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


def _start(home: str, workers: int) -> None:
    import ray

    # Under another HOME, workers must still find what `pip install --user` installed.
    # The folder's janitor knows them by that HOME, which a new process title must not overwrite.
    with environment({"HOME": home, "PYTHONUSERBASE": site.getuserbase(), "SPT_NOENV": "1"}):
        try:
            ray.init(
                address="local",
                include_dashboard=False,
                num_cpus=workers,  # Ray starts a process for each core that it counts
                num_gpus=0,
                object_store_memory=_OBJECT_STORE_BYTES,
                logging_level=logging.CRITICAL,  # it logs tracebacks of the errors that it raises
                log_to_driver=False,
            )
        except Exception as error:  # Ray has no one class for these
            raise TunerError(f"Ray did not start: {error}; `--workers 0` needs no Ray") from None


def _check_reachable(address: str) -> None:
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise InputError(f"address {address!r:.80}: it should be the head's HOST:PORT, or auto")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise TunerError(f"{address}: no Ray cluster answers there: {error}") from None
