"""Which spaces tune which files. It is read from their TOML alone, so no op runs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.plan.load import is_compiled
from tuner.records import Site
from tuner.source import edit, tree
from tuner.space.load import read_space_file
from tuner.space.reading import Reading
from tuner.space.space import Space
from tuner.space.workspace import SPACES


class _Use(NamedTuple):
    space_file: Path
    space: str
    site: Site


class SpaceIndex:
    """Finds the spaces that tune a file. Each folder is read once, when first needed."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[Path, list[_Use]]] = {}

    def others_in(self, space: Space, file: Path) -> list[tuple[str, Site]]:
        """What the other spaces of its folder and of the workspace tune in a file, by name."""
        own, real = space.file.resolve(), file.resolve()
        folders = {space.file.parent.resolve(), SPACES.resolve()}
        uses = (use for folder in sorted(folders) for use in self._uses(folder).get(real, ()))
        return [(use.space, use.site) for use in uses if use.space_file != own]

    def _uses(self, folder: Path) -> dict[Path, list[_Use]]:
        if folder not in self._folders:
            by_file = self._folders[folder] = defaultdict(list)
            for space_file in sorted(folder.glob("[!.]*.toml")):
                with suppress(InputError):  # it will say so when it is tuned
                    for use in _declared(space_file):
                        by_file[use.site.file].append(use)
        return self._folders[folder]


def _declared(file: Path) -> Iterator[_Use]:
    reading, (_, table) = Reading(file), read_space_file(file)
    for key, constant in table.constants.items():
        name = constant.name or key
        homes = [constant.file] if constant.file else _default_files(reading, table.op, name)
        twins = [(twin.file, twin.name or name, twin.occurrence) for twin in constant.twins or ()]
        for path, spelt, occurrence in [*((h, name, constant.occurrence) for h in homes), *twins]:
            if not reading.unset_variable(path):
                site = Site(reading.path(path).resolve(), spelt, occurrence)
                yield _Use(file.resolve(), table.name or file.stem, site)


def _default_files(reading: Reading, op: str | None, name: str) -> list[str]:
    """Where a constant with no `file` may be. To know an operator's, it would have to be built."""
    if op is None or reading.unset_variable(op):
        return []
    if not is_compiled(folder := reading.path(op)):
        return [f"{op}/tiling.py"]
    naming = (found for side in folder.glob("op_*") for found in tree.naming(side, name))
    return [
        f"{op}/{file.relative_to(folder)}"
        for file, data in naming
        if any(definition.name == name for definition in edit.definitions(file, data))
    ]
