"""Constants with no file, which the commands take, and those that steer a build as they do."""

import re
from collections.abc import Iterator

from tuner.backends.command.needs import command_texts
from tuner.backends.command.readers import SCRIPT
from tuner.backends.command.words import check_fields, fields_of, fill, names_in
from tuner.errors import InputError, refuse_typos
from tuner.records import Candidate, Site
from tuner.space.reading import Reading
from tuner.space.space import Space
from tuner.values import Values

_BUILD_TOOL = re.compile(
    r"(?<![\w.])(g?cc|[cg]\+\+|clang|nvcc|hipcc|bisheng|gfortran|rustc|[cg]?make|ninja|meson|scons"
    r"|CC|CXX)(?![\w./])"
)


def values_of(space: Space, candidate: Candidate) -> Values:
    pairs = zip(space.constants, candidate, strict=True)
    return {constant.key: value for constant, value in pairs if constant.site is None}


def flags(space: Space) -> set[str]:
    """The keys of the constants that steer a build from its command or its scripts.

    A build system sees no change in those, so it would keep what it made with other values.
    """
    assert space.command is not None
    in_build = values_of(space, space.current).keys() & space.command.named("build")
    return {*in_build, *flags_in_run(space), *(key for key, _ in _in_scripts(space))}


def flags_in_run(space: Space) -> set[str]:
    """Those that `run` takes, if it calls a compiler."""
    assert space.command is not None
    named = space.command.named("run") if _BUILD_TOOL.search(space.command.run) else ()
    return values_of(space, space.current).keys() & named


def run_constants(space: Space) -> tuple[str, ...]:
    """The keys of those whose values can share a build. With no `build`, a script may make one."""
    assert space.command is not None
    keys, steering = values_of(space, space.current), flags(space)
    return tuple(key for key in keys if space.command.build and key not in steering)


def setting(space: Space, candidate: Candidate) -> Candidate:
    """Only candidates that agree in these values may build in the same copy."""
    keys = {*values_of(space, candidate), *flags(space)}.difference(run_constants(space))
    return tuple(value for key, value in space.named(candidate).items() if key in keys)


def variables_set(space: Space) -> set[str]:
    """The names that are assigned where a flag may stand, as in `make TILE={TILE}`."""
    assert space.command is not None
    texts = [space.command.build or "", *(s.at or f"{s.name}=" for _, s in _in_scripts(space))]
    return {*re.findall(r"(\w+)[ \t]*[:?+]?=", "\n".join(texts))}


def check_commands(space: Space) -> None:
    """Refuse a name in braces that cannot be filled in as it was meant."""
    assert space.command is not None
    reading, values = Reading(space.file), values_of(space, space.current)
    fields = {name for w in space.workloads for name in fields_of(w, space.defaults)}
    if shared := [key for key in values if key in fields]:
        cause = f"a workload has a field of that name too, so {{{shared[0]}}} could be either"
        raise InputError(f"{reading.where(f'constants.{shared[0]}')}: {cause}; rename one")
    for key, command in command_texts(space.command).items():
        with reading.at(f"command.{key}"):
            names = [name for name in names_in(command) if name not in fields]
            if written := [name for name in names if name in space.keys and name not in values]:
                raise InputError(
                    f"{{{written[0]}}} is filled in only for a constant with no file; this one "
                    "is written to its file, and must take effect from there"
                )
            refuse_typos(names, [*values], "constant")
            if key == "run":
                check_fields(command, space.workloads, {**space.defaults, **values})
            else:
                fill(command, values)


def _in_scripts(space: Space) -> Iterator[tuple[str, Site]]:
    for constant in space.constants:
        for site in constant.writable_sites:
            if SCRIPT.fullmatch(site.file.name):
                yield constant.key, site
