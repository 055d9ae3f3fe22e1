"""Back ends by name."""

from collections.abc import Callable
from typing import Any

from tuner.backends.model import ModelBackend
from tuner.backends.protocol import Backend, Options
from tuner.backends.replay.backend import ReplayBackend
from tuner.errors import InputError
from tuner.space.space import Space

BACKENDS: dict[str, Callable[[Space, Options], Backend[Any]]] = {
    "model": ModelBackend,
    "replay": ReplayBackend,
}


def create_backend(space: Space, name: str | None, options: Options | None = None) -> Backend[Any]:
    """`name`, if given, takes the place of the space's own choice."""
    wanted = name or space.backend
    if wanted not in BACKENDS:
        where = "" if name else f"{space.file}: backend: "
        known = ", ".join(BACKENDS)
        raise InputError(f"{where}this version has no {wanted!r} back end, only: {known}")
    return BACKENDS[wanted](space, options or Options())
