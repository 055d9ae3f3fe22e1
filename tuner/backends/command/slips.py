"""Commands that would run well, and yet not measure what their space says."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tuner.backends.command import needs
from tuner.backends.command.words import fields_of, fill
from tuner.space.space import Space

OWN_FILES = (
    "it names your tree by its whole path, so a command that uses it works on your own files and "
    "not on the patched copy"
)


def naming(root: Path) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![\w./-])" + re.escape(os.fsencode(root)) + rb"(?![\w.-])")


def slips(space: Space, environment: Mapping[str, str]) -> Iterator[str]:
    assert space.command is not None and space.tree is not None
    commands = needs.texts(space.command)
    texts = {f"command.{key}": text for key, text in commands.items()}
    for name, text in needs.variables_named(space.command, environment).items():
        if not any(re.search(rf"\b{name}=", each) for each in commands.values()):
            texts[f"the variable {name}"] = text
    for where, text in texts.items():
        if naming(space.tree.root).search(os.fsencode(text)):
            yield f"{where}: {OWN_FILES}; use a relative path"

    seen: dict[object, int] = {}
    for index, workload in enumerate(space.workloads):
        command, variables = fill(space.command.run, fields_of(workload, space.defaults))
        first = space.workloads[
            seen.setdefault((command, *variables.values(), workload.soc), index)
        ]
        if first.fields != workload.fields:
            yield (
                f"command.run: the workloads {first.label} and {workload.label} run the same "
                f"command, {command!r:.100}; write a field in it as {{name}}"
            )
            return
