"""Find the constants that one build can serve, by reading them at start-up."""

import logging
from collections.abc import Sequence

from tuner.records import Failure
from tuner.run.measuring.measure import Measurer
from tuner.run.measuring.readings import CurrentFails, current_fails

_log = logging.getLogger(__name__)


def loosen(measurer: Measurer, wanted: Sequence[str]) -> None:
    """The search then takes as many of them for loose as will compile, if that build runs."""
    _build_loose(measurer, wanted)
    if not (keys := measurer.handling.loose):
        return
    try:
        measurer.times([measurer.current])
    except CurrentFails as error:
        # Another file's start-up code may have come first, or `run` cleared the environment.
        measurer.workers.discard()
        measurer.handling = measurer.handling._replace(loose=())
        measurer.times([measurer.current])
        _log.warning(
            "%s: the current constants fail with %s read at start-up, so each candidate is "
            "built in spite of `rebuild = false`: %s",
            measurer.space.name,
            ", ".join(keys),
            error.failure,
        )


def _build_loose(measurer: Measurer, wanted: Sequence[str]) -> None:
    space = measurer.space

    def attempt(*keys: str) -> Failure | None:
        measurer.workers.discard()
        measurer.handling = measurer.handling._replace(loose=keys)
        return measurer.build(space.current)

    if not wanted or not (together := attempt(*wanted)):
        return
    if broken := attempt():
        raise current_fails(space, broken)
    loose: list[str] = []
    for key in wanted:
        if failure := together if len(loose) + 1 == len(wanted) else attempt(*loose, key):
            _log.warning(
                "%s: %s does not compile as a value read at start-up, so each of its values is "
                "built in spite of `rebuild = false`: %s",
                space.name,
                key,
                failure,
            )
        else:
            loose.append(key)
    measurer.handling = measurer.handling._replace(loose=tuple(loose))
