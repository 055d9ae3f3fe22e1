"""Modelled gains that are never written, as the model timed what will not run."""

from collections.abc import Sequence

from tuner.space.drift.check import DriftCheck
from tuner.space.space import Space
from tuner.values import Values


def unfounded(space: Space, chosen: Values, socs: Sequence[str]) -> str | None:
    """Why not. A port's C++ may be at hand only now, so it is compared again."""
    if space.op is None:
        return None
    if cause := next(filter(None, map(space.op.unregistered, socs)), None):
        return f"its modelled gain is not written, as {cause}"
    values = tuple(chosen.get(constant.key, constant.current) for constant in space.constants)
    if (drift := DriftCheck(space).at([values])) and drift.status == "found":
        return f"its modelled gain is not written, as {drift.text}; mend the port, and tune again"
    return None
