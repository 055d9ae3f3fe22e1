"""Back ends by name."""

from collections.abc import Callable
from typing import Any

from tuner.backends.command.backend import CommandBackend, CpuBackend
from tuner.backends.model import ModelBackend
from tuner.backends.npu.backend import NpuBackend
from tuner.backends.protocol import Backend, Options
from tuner.backends.replay.backend import ReplayBackend
from tuner.errors import InputError, unknown
from tuner.space.fit import fit
from tuner.space.space import Space

BACKENDS: dict[str, Callable[[Space, Options], Backend[Any]]] = {
    "model": ModelBackend,
    "replay": ReplayBackend,
    "command": CommandBackend,
    "cpu": CpuBackend,
    "npu": NpuBackend,
}


def create_backend(space: Space, name: str | None, options: Options | None = None) -> Backend[Any]:
    """`name`, if given, takes the place of the space's own choice."""
    wanted = name or space.backend
    if wanted not in BACKENDS:
        raise InputError(unknown("back end", wanted, BACKENDS))
    return BACKENDS[wanted](fit(space, wanted), options or Options())
