"""Find the variables and folders that a space's commands name, and likely mistakes in them."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tuner.backends.command.words import run_key
from tuner.errors import InputError
from tuner.space.schema import CommandTable
from tuner.space.space import Space

_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_DEMANDED = re.compile(r"\$\{([A-Za-z_]\w*):\?([^}]*)\}")
_SIBLING = re.compile(r'\$\{?TUNER_OP\}?"?/\.\./(\w[\w.-]*)')
_OF_A_MACHINE = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|HOSTNAME|PWD|TMPDIR|(LD_|PYTHON|ASCEND_|RAY_|TUNER_)\w*"
)
_STEERING = re.compile(r"CC|CXX|\w*FLAGS|(C|PYTHON|\w*(INCLUDE|LIBRARY|PREFIX)_)PATH")

OWN_FILES = (
    "it names your tree by its whole path, so a command that uses it works on your own files and "
    "not on the patched copy"
)
_RATE = (
    "it reads a rate, so each time shown is 1 / rate seconds: for MB/s, the time that 1 MB takes"
)


def command_texts(command: CommandTable) -> dict[str, str]:
    every = {"build": command.build, "run": command.run, "test": command.test}
    return {key: text for key, text in every.items() if text}


def variables_named(command: CommandTable, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that the commands name, and those that their values name in turn."""
    named: dict[str, str] = {}
    waiting = [*command_texts(command).values()]
    while waiting:
        for name in _VARIABLE.findall(waiting.pop()):
            if name in environment and name not in named and not _OF_A_MACHINE.fullmatch(name):
                waiting.append(named.setdefault(name, environment[name]))
    return named


def settings(command: CommandTable, environment: Mapping[str, str]) -> dict[str, str]:
    """The commands, and the variables that may steer a compiler or an import, by their names."""
    steering = {name: text for name, text in environment.items() if _STEERING.fullmatch(name)}
    variables = variables_named(command, environment) | steering
    texts = {f"command.{key}": text for key, text in command_texts(command).items()}
    return texts | {f"the variable {name}": text for name, text in variables.items()}


def siblings_named(command: CommandTable) -> set[str]:
    """The folders beside the op that the commands name."""
    return {name for text in command_texts(command).values() for name in _SIBLING.findall(text)}


def root_pattern(root: Path) -> re.Pattern[bytes]:
    """Matches the tree's absolute path in a command or a script."""
    return re.compile(rb"(?<![\w./-])" + re.escape(os.fsencode(root)) + rb"(?![\w.-])")


def refuse_unset(space: Space, environment: Mapping[str, str]) -> None:
    """Refuse an unset `${NAME:?advice}` now, and not after the tree has been copied."""
    for key, text in command_texts(space.command).items() if space.command else ():
        for name, advice in _DEMANDED.findall(text):
            set_there = name.startswith("TUNER_") or re.search(
                rf"\b{name}=|(^|\s)(\.|source) ", text
            )
            if not (environment.get(name) or set_there):
                cause = f"it needs the variable {name}, which is not set"
                raise InputError(f"{space.file}: command.{key}: {cause}; {advice}".rstrip("; "))


def likely_mistakes(space: Space, environment: Mapping[str, str]) -> Iterator[str]:
    """Warn of absolute paths into the tree, a rate, a bool in C, and workloads that run alike."""
    assert space.command is not None and space.tree is not None
    commands = command_texts(space.command)
    named = {f"command.{key}": text for key, text in commands.items()}
    for name, text in variables_named(space.command, environment).items():
        if not any(re.search(rf"\b{name}=", command) for command in commands.values()):
            named[f"the variable {name}"] = text
    for where, text in named.items():
        if root_pattern(space.tree.root).search(os.fsencode(text)):
            yield f"{where}: {OWN_FILES}; use a relative path"

    if "rate" in space.command.groups:
        yield f"command.pattern: {_RATE}"

    for key in (c.key for c in space.constants if c.site is None and c.domain.kind == "bool"):
        as_macro = rf"(?:\b(?:g?cc|clang)\s|\bCFLAGS=)[^;&|]*-D\w+=\{{{key}\}}"
        if any(re.search(as_macro, command) for command in commands.values()):
            yield f"constants.{key}: C's `#if` reads both `true` and `false` as 0; use 0 and 1"

    seen: dict[object, int] = {}
    for index, workload in enumerate(space.workloads if space.command.run else ()):
        run = run_key(space.command.run, space.defaults, workload)
        case = space.command.names_workloads and str(workload.fields.get("name"))
        first = space.workloads[seen.setdefault((run, workload.soc, case), index)]
        if first.fields != workload.fields:
            yield (
                f"command.run: the workloads {first.label} and {workload.label} run the same "
                f"command, {run[0]!r:.100}; write a field in it as {{name}}"
            )
            return
