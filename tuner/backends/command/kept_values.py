"""Find out whether a build keeps a value that it read at start-up, and so serves no other.

A build may run the code that it has just compiled, as a kernel compiler loads the tiling library.
That is harmless unless the value ends up in a product, such as a generated table.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tuner.backends.command import products
from tuner.backends.command.commands import Built
from tuner.records import Failure
from tuner.source.runtime_constants import NOT_ARRIVED
from tuner.space.space import Constant, Space
from tuner.values import Value


class Made(NamedTuple):
    """A build's products, by names that are the same in every copy."""

    digests: Mapping[str, str | None]
    later: set[str]  # those made after a value was read

    def unlike(self, other: "Made") -> set[str]:
        names = self.later | other.later
        return {name for name in names if self.digests.get(name) != other.digests.get(name)}


Rebuild = Callable[[Mapping[str, Value]], Made | Failure]
"""Builds in a new copy, with these values in place of the current ones."""


def checked(space: Space, build: Built, rebuild: Rebuild) -> Built | Failure:
    """It takes more builds only if this one made a file after it had read a value."""
    if not (own := made_by(build)).later:
        return build
    read = (space.constants[int(mark.name)] for mark in build.read_marks.iterdir())
    others = {c.key: _farthest(c, build.start_up[c.key]) for c in read}
    if isinstance(other := rebuild(others), Failure):
        cause = f"the build reads it, and fails with another value: {other.cause}"
        return replace(other, kind="unsupported", cause=cause) if other.is_fault else other
    if not own.unlike(other):
        return build
    # A file may also differ because it holds the time.
    if isinstance(again := rebuild({}), Failure):
        return again
    if not (differing := again.unlike(other)):
        return build
    if kept := (differing & own.digests.keys()) - own.unlike(again):
        return Failure("unsupported", f"the build reads it, and keeps it in {min(kept)}")
    warning = (
        f"the build reads {', '.join(sorted(others))}, and {min(differing)} differs from build to "
        "build; if it keeps the value, `rebuild = false` hides other values from the search"
    )
    return replace(build, warning="; ".join(filter(None, [build.warning, warning])))


def blamed(build: Built, failure: Failure) -> Failure:
    """A build that ran the code did compile it."""
    if NOT_ARRIVED in failure.output:
        cause = "the build reads it, and does not pass on the TUNER_VALUE_* variables"
    elif any(build.read_marks.iterdir()):
        cause = f"the build fails after it has read the value: {failure.cause}"
    else:
        return failure
    return replace(failure, kind="unsupported", cause=cause)


def made_by(build: Built) -> Made:
    if not (marks := [*build.read_marks.iterdir()]):
        return Made({}, set())
    since = min(mark.stat().st_ctime_ns for mark in marks)

    def files(time_ns: int) -> dict[str, Path]:
        made = build.made_since(time_ns)
        return {build.with_variables(str(file)).removeprefix("$PWD/"): file for file in made}

    own = build.tree.parent, build.prefix
    every = files(build.patched_ns).items()
    return Made({name: products.summarise([f], own).digest for name, f in every}, {*files(since)})


def _farthest(constant: Constant, current: Value) -> Value:
    return max(constant.values[0], constant.values[-1], key=lambda v: abs(int(v) - int(current)))
