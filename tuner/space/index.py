"""Which spaces tune which files. It is read from their TOML alone, so no op runs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from uuid import UUID, uuid4

from tuner.errors import InputError
from tuner.plan.load import is_compiled
from tuner.records import Site
from tuner.source import edit, overlaps
from tuner.space.constants import domain_of
from tuner.space.load import read_space_file
from tuner.space.reading import Reading
from tuner.space.schema import ConstantTable
from tuner.space.space import Space
from tuner.space.workspace import SPACES


class _Use(NamedTuple):
    space_file: Path
    space: str
    site: Site  # its file is an operator's folder, where the space leaves it to the operator


class SpaceIndex:
    """Finds the spaces that tune a file. Each folder is read once, when first needed."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[Path, list[_Use]]] = {}
        self._id = uuid4()

    def __reduce__(self) -> tuple[object, ...]:
        """A worker reads the spaces once, however many of a command's tasks it gets."""
        return _in_this_process, (self._id,)

    def others_in(self, space: Space, file: Path) -> list[tuple[str, Site]]:
        """What the other spaces of its folder and of the workspace tune in a file, by name."""
        own, real = space.file.resolve(), file.resolve()
        folders = {space.file.parent.resolve(), SPACES.resolve()}
        operators = [side.parent for side in real.parents if side.name.startswith("op_")]
        return [
            (use.space, use.site._replace(file=real))
            for folder in sorted(folders)
            for place in (real, *operators)
            for use in self._uses(folder).get(place, ())
            if use.space_file != own and (place == real or _defines(real, use.site.name))
        ]

    def _uses(self, folder: Path) -> dict[Path, list[_Use]]:
        if folder not in self._folders:
            by_file = self._folders[folder] = defaultdict(list)
            for space_file in sorted(folder.glob("[!.]*.toml")):
                with suppress(InputError):  # it will say so when it is tuned
                    for use in _declared(space_file):
                        by_file[use.site.file].append(use)
        return self._folders[folder]


@lru_cache(maxsize=1)
def _in_this_process(_: UUID) -> SpaceIndex:
    return SpaceIndex()


def _declared(file: Path) -> Iterator[_Use]:
    reading, (_, table) = Reading(file), read_space_file(file)
    sites = [
        site
        for key, constant in table.constants.items()
        for site in _sites(reading, table.op, constant.name or key, constant)
    ]
    loose = overlaps.loosened(site for site in sites if site.file.is_file())
    return (_Use(file.resolve(), table.name or file.stem, loose.get(s, s)) for s in sites)


def _sites(reading: Reading, op: str | None, name: str, table: ConstantTable) -> Iterator[Site]:
    places = [(table.file or _default_place(reading, op), name, table.occurrence, table.at)]
    places += [(t.file, t.name or name, t.occurrence, t.at) for t in table.twins or ()]
    domain = domain_of(table)
    for path, spelt, occurrence, at in places:
        if path and not reading.unset_variable(path):
            yield domain.reading(Site(reading.path(path).resolve(), spelt, occurrence, at))


def _default_place(reading: Reading, op: str | None) -> str | None:
    """Of a constant with no `file`. An operator's file is known only once it is built."""
    if op is None or reading.unset_variable(op):
        return None
    return op if is_compiled(reading.path(op)) else f"{op}/tiling.py"


def _defines(file: Path, name: str) -> bool:
    with suppress(InputError):
        return any(found.name == name for found in edit.definitions(file, edit.read(file)))
    return False
