"""Gather what a run's times rest on, and say what has changed since an earlier run."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from itertools import islice

from tuner.backends.command.contents import is_output
from tuner.pool.pool import Pool
from tuner.records import socs_of
from tuner.run.prepare import Prepared
from tuner.source.outline import Fingerprint, digest
from tuner.space.fingerprint import neighbours
from tuner.space.space import Space
from tuner.store.environment import Environment, difference, differences

_MAX_NAMED = 3

_log = logging.getLogger(__name__)


def grounds_of(run: Prepared, fingerprint: Fingerprint, pool: Pool) -> Environment:
    """Ranges, constraints and workloads are not among them: they change no time."""
    space, backend = run.space, run.backend
    places = {c.key: [c.name, c.site and c.site.occurrence, *c.places] for c in space.constants}
    facts = {
        "the back end": backend.name,
        "the SoC": ", ".join(sorted(socs_of(space.workloads))) or "none",
        "the set of constants": ", ".join(sorted(space.keys)),
        "the platform": digest({str(each.soc): each.platform for each in space.workloads}),
        "a constant's name or twins": digest(places),
        "the version of tuner": version("tiling-tuner"),
        **{f"the source {name}": digest(asdict(each)) for name, each in fingerprint.files.items()},
        **backend.grounds(),
        **pool.toolchain(backend),
    }
    return Environment(facts, space.named(space.current) | space.twin_values, backend.files())


def objection(
    space: Space,
    old: Environment | None,
    new: Environment,
    written: Mapping[str, int],
    stands: bool,
) -> str | None:
    """What has changed. It is no change that the run's own verdict has `written` its values.

    If that verdict `stands`, the same command may have written other spaces' values after it.
    """
    if old is None:
        return "it has no grounds.json"
    causes = [*islice(_changes(space, old, new, written, stands), _MAX_NAMED + 1)]
    named = "; ".join(causes[:_MAX_NAMED]) + "; and more" * (len(causes) > _MAX_NAMED)
    advice = "; `exclude` leaves out what no build reads" * named.startswith("the file")
    return named + advice or None


def _changes(
    space: Space, old: Environment, new: Environment, written: Mapping[str, int], stands: bool
) -> Iterator[str]:
    for name in ("the back end", "the SoC", "the set of constants"):
        if old.facts.get(name) != new.facts[name]:  # the other changes follow from it
            yield difference(name, old.facts.get(name), new.facts[name])
            return
    yield from differences(old.facts, new.facts)
    ours = {label: written.get(each.key) for each in space.constants for label in each.places}
    moved = {label: value for label, value in new.values.items() if value == ours.get(label)}
    yield from differences({**old.values, **moved}, new.values)
    if space.tree is None or old.files == new.files:
        return
    others = neighbours(space) if written and stands else ()
    excused = {str(space.tree.place_of(site.file)) for each in others for site in each.sites}
    for name in {**old.files, **new.files}:
        if (then := old.files.get(name)) == (now := new.files.get(name)) or name in excused:
            continue
        if is_output(space.tree.root / name, then):
            _log.info("%s: %s is taken for output, which changes no time", space.name, name)
        else:
            yield difference(f"the file {name}", then, now)
