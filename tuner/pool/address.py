"""Join a Ray cluster that someone else has started."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from tuner.errors import InputError, TunerError
from tuner.pool.loopback import QUIET, environment

_KNOCK_SECONDS = 5  # Ray itself would try for minutes


@contextmanager
def joined_ray(address: str) -> Iterator[None]:
    """Its token and its network settings are the user's, as for any program that joins it."""
    if address != "auto":
        _knock(address)
    with environment(QUIET):
        import ray

        if ray.is_initialized():
            raise TunerError("this program is already running Ray; shut that down first")
        try:
            try:
                ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
            except Exception as error:  # Ray has no one class for these
                raise TunerError(f"{address}: Ray could not join it: {error}") from None
            yield
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise InputError(f"address {address!r:.80}: it should be the head's HOST:PORT, or auto")
    try:
        socket.create_connection((host, port), _KNOCK_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise TunerError(f"{address}: no Ray cluster answers there: {error}") from None
