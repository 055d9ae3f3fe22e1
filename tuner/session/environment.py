"""Take a run's environment fingerprint, and name a mismatch with an earlier run's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from itertools import islice

from tuner.measure.executor import Executor
from tuner.measure.problem import Problem
from tuner.records import socs_of
from tuner.source.outline import Fingerprint, digest
from tuner.space.index import SpaceIndex
from tuner.space.space import Space
from tuner.store.environment import Environment, Fact
from tuner.values import Values, spelt
from tuner.writeback.code import is_build_product, tuned_by_others

_MAX_NAMED = 3
_METRICS = "the set of metrics"
_SIZE = "the size that its rules go by"
_DIGEST = re.compile(r"[0-9a-f]{16}")


def environment_of(problem: Problem, code: Fingerprint, executor: Executor) -> Environment:
    """The environment fingerprint. Ranges, constraints and workloads change no time."""
    space, backend = problem.space, problem.backend
    sites = {
        c.key: [c.name, c.site and c.site.occurrence, *c.labelled_sites]
        + [site.at for site in c.writable_sites if site.at]
        for c in space.constants
    }
    facts = {
        Fact.BACKEND: backend.name,
        Fact.SOC: ", ".join(sorted(socs_of(space.workloads))) or "none",
        Fact.CONSTANTS: ", ".join(sorted(space.keys)),
        Fact.PLATFORM: digest({str(w.soc): w.platform for w in space.workloads}),
        Fact.PLACES: digest(sites),
        Fact.TUNER: version("tiling-tuner"),
        **{Fact.SOURCE.of(name): digest(asdict(outline)) for name, outline in code.files.items()},
        **backend.facts(),
        **executor.toolchain(backend),
    }
    if space.metrics:  # samples that were logged without one cannot guard it
        facts[_METRICS] = ", ".join(sorted(metric.name for metric in space.metrics))
    if space.rule:  # under another expression, the same rule is another program
        facts[_SIZE] = digest([space.rule.by, *(site.expression for site in space.sites)])
    values, files = space.named(space.current) | space.twin_values, backend.files()
    return Environment(facts, values, files, tuned_by_others(space, files, SpaceIndex()))


def mismatch(
    space: Space,
    old: Environment | None,
    new: Environment,
    written: Values,
    stands: bool,
) -> str | None:
    """What has changed. It is no change that the run's own verdict has `written` its values.

    If that verdict `stands`, the same command may have written other spaces' values after it.
    """
    if old is None:
        return "it has no grounds.json"
    if causes := [*islice(_changes(space, old, new, written), _MAX_NAMED + 1)]:
        return _listed(causes)
    files = [*islice(_changed_files(space, old, new, bool(written) and stands), _MAX_NAMED + 1)]
    return f"{_listed(files)}; `exclude` leaves out what no build reads" if files else None


def input_changes(space: Space, old: Environment, new: Environment) -> Iterator[str]:
    """What has changed while a run went on, other than what the user's own builds left."""
    yield from _differences(old.facts, new.facts)
    for name in {**old.files, **new.files}:
        then, now = old.files.get(name), new.files.get(name)
        if space.tree and then != now and not is_build_product(space.tree.root / name):
            yield _difference(Fact.FILE.of(name), then, now)


def _changes(space: Space, old: Environment, new: Environment, written: Values) -> Iterator[str]:
    for name in (Fact.BACKEND, Fact.SOC, Fact.CONSTANTS):
        if old.facts.get(name) != new.facts[name]:  # the other changes follow from it
            yield _difference(name, old.facts.get(name), new.facts[name])
            return
    # A run with no [rule] timed none, so adding one costs no sample.
    yield from _differences({_SIZE: new.facts.get(_SIZE), **old.facts}, new.facts)
    ours = {
        label: written.get(c.key) for c in space.constants for label in (c.key, *c.labelled_sites)
    }
    moved = {label: value for label, value in new.values.items() if value == ours.get(label)}
    yield from _differences({**old.values, **moved}, new.values)


def _changed_files(
    space: Space, old: Environment, new: Environment, others_wrote: bool
) -> Iterator[str]:
    index = SpaceIndex()
    for name in {**old.files, **new.files}:
        if space.tree and (then := old.files.get(name)) != (now := new.files.get(name)):
            tuned = others_wrote and index.others_in(space, space.tree.root / name)
            yield from () if tuned else [_difference(Fact.FILE.of(name), then, now)]


def _differences(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    changed = (name for name in {**old, **new} if old.get(name) != new.get(name))
    return (_difference(name, old.get(name), new.get(name)) for name in changed)


def _difference(name: str, then: object, now: object) -> str:
    if then is None or now is None:
        return f"{name} is {'new' if then is None else 'gone'}"
    unreadable = _DIGEST.search(f"{then} {now}")
    return (
        f"{name} changed" if unreadable else f"{name} changed from {spelt(then)} to {spelt(now)}"
    )


def _listed(causes: list[str]) -> str:
    return "; ".join(causes[:_MAX_NAMED]) + ("; and more" if len(causes) > _MAX_NAMED else "")
