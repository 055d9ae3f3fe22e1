"""Back ends by name."""

from typing import Any

from tuner.backends.command.backend import CommandBackend, CpuBackend
from tuner.backends.function.backend import FunctionBackend, Measure
from tuner.backends.model import ModelBackend
from tuner.backends.npu.backend import NpuBackend
from tuner.backends.npu.ttk.backend import TtkBackend
from tuner.backends.protocol import Backend, BackendOptions, Capabilities
from tuner.backends.replay.backend import ReplayBackend
from tuner.errors import InputError, unknown
from tuner.space.fit import fit
from tuner.space.space import Space

BACKENDS: dict[str, type[Backend[Any]]] = {
    kind.name: kind
    for kind in (ModelBackend, ReplayBackend, CommandBackend, CpuBackend, NpuBackend)
}


def capabilities_of(name: str) -> Capabilities:
    if name == FunctionBackend.name:  # `measure=` chooses it, and no name does
        return FunctionBackend.capabilities
    if name not in BACKENDS:
        raise InputError(unknown("back end", name, BACKENDS))
    return BACKENDS[name].capabilities


def fit_to(space: Space, name: str) -> Space:
    """The space as this back end sees it."""
    return fit(space, name, capabilities_of(name).builds)


def create_backend(
    space: Space,
    name: str | None = None,
    options: BackendOptions | None = None,
    measure: Measure | None = None,
) -> Backend[Any]:
    """`name`, if given, takes the place of the space's own choice."""
    fitted = fit_to(space, name or space.backend)
    if fitted.backend == FunctionBackend.name:
        return FunctionBackend(fitted, options or BackendOptions(), measure)
    by_kit = fitted.backend == TtkBackend.name and fitted.is_for_kit
    return (TtkBackend if by_kit else BACKENDS[fitted.backend])(
        fitted, options or BackendOptions()
    )
