"""What a space's commands name besides their tree: variables, and folders beside the op."""

import re
from collections.abc import Mapping

from tuner.errors import InputError
from tuner.space.schema import CommandTable
from tuner.space.space import Space

_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_DEMANDED = re.compile(r"\$\{([A-Za-z_]\w*):\?([^}]*)\}")
_SIBLING = re.compile(r'\$\{?TUNER_OP\}?"?/\.\./(\w[\w.-]*)')
_OF_A_MACHINE = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|HOSTNAME|PWD|TMPDIR|(LD_|PYTHON|ASCEND_|RAY_|TUNER_)\w*"
)


def variables_named(command: CommandTable, environment: Mapping[str, str]) -> dict[str, str]:
    """With those that their values name, since a value may be a command too."""
    named: dict[str, str] = {}
    waiting = [*texts(command).values()]
    while waiting:
        for name in _VARIABLE.findall(waiting.pop()):
            if name in environment and name not in named and not _OF_A_MACHINE.fullmatch(name):
                waiting.append(named.setdefault(name, environment[name]))
    return named


def siblings_named(command: CommandTable) -> set[str]:
    return {name for text in texts(command).values() for name in _SIBLING.findall(text)}


def refuse_unset(space: Space, environment: Mapping[str, str]) -> None:
    """The shell would refuse `${NAME:?advice}` too, but only once the tree has been copied."""
    for key, text in texts(space.command).items() if space.command else ():
        for name, advice in _DEMANDED.findall(text):
            set_there = name.startswith("TUNER_") or re.search(
                rf"\b{name}=|(^|\s)(\.|source) ", text
            )
            if not (environment.get(name) or set_there):
                cause = f"it needs the variable {name}, which is not set"
                raise InputError(f"{space.file}: command.{key}: {cause}; {advice}".rstrip("; "))


def texts(command: CommandTable) -> dict[str, str]:
    every = {"build": command.build, "run": command.run, "test": command.test}
    return {key: text for key, text in every.items() if text}
