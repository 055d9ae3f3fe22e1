"""Constants with no file, which the commands take, and those that steer a build as they do."""

import os
import re

from tuner.backends.command.needs import command_texts
from tuner.backends.command.products import content
from tuner.backends.command.readers import SCRIPT
from tuner.backends.command.words import check_fields, fields_of, fill, names_in
from tuner.errors import InputError, refuse_typos
from tuner.records import Candidate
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


class Steering:
    """Which constants steer a build, from its command or its scripts.

    A build system sees no change in those, so it would keep what it made with other values.
    """

    def __init__(self, space: Space) -> None:
        assert space.command is not None
        command, self._keys = space.command, space.keys
        fileless = values_of(space, space.current).keys()
        in_scripts = [
            (constant.key, site)
            for constant in space.constants
            for site in constant.writable_sites
            if SCRIPT.fullmatch(site.file.name)
        ]
        in_run = fileless & command.named("run")
        compiled_by_run = in_run if in_run and _run_compiles(space) else set()
        self.flags = fileless & command.named("build") | compiled_by_run | {*dict(in_scripts)}
        self.run_builds = not command.build or bool(compiled_by_run)
        # With no `build`, a run may make what it needs by means that cannot be seen here.
        self.run_constants = tuple(k for k in fileless if command.build and k not in self.flags)
        self._apart = (fileless | self.flags).difference(self.run_constants)
        # The names that are assigned where a flag may stand, as in `make TILE={TILE}`.
        texts = [command.build or "", *(site.at or f"{site.name}=" for _, site in in_scripts)]
        self.variables = {*re.findall(r"(\w+)[ \t]*[:?+]?=", "\n".join(texts))}

    def setting(self, candidate: Candidate) -> Candidate:
        """Only candidates that agree in these values may build in the same copy."""
        pairs = zip(self._keys, candidate, strict=True)
        return tuple(value for key, value in pairs if key in self._apart)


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


def _run_compiles(space: Space) -> bool:
    """Whether `run`, or a shell script that it names, calls a compiler or a build tool."""
    assert space.command is not None and space.tree is not None
    run = space.command.run
    scripts = (space.tree.root / name for name in re.findall(r"[\w./+-]{1,200}\.sh\b", run))
    texts = [run, *(os.fsdecode(content(script)) for script in scripts if script.is_file())]
    return any(_BUILD_TOOL.search(re.sub(r"(?m)(^|\s)#.*", "", text)) for text in texts)
