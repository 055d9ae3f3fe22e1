"""A space that is given as a dictionary. It becomes TOML, which its runs keep as any other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.space.plain import plain
from tuner.space.space import Space
from tuner.space.workspace import space_file

_NO_FILE = Path("<dict>")  # as Python's own messages have <string>
_MAX_NAME = 60


class SpaceText(NamedTuple):
    """A space that has no file."""

    text: str
    file: Path = _NO_FILE  # it stands in messages, and paths start from its folder


SpaceSource = Path | SpaceText


def text_of_dictionary(given: Mapping[str, Any]) -> SpaceText:
    """By default it is named after its constants."""
    document = {**given}
    if isinstance(constants := document.get("constants"), Mapping) and constants:
        document["constants"] = {key: _as_in_toml(table) for key, table in constants.items()}
        document.setdefault("name", "-".join(map(str, constants))[:_MAX_NAME])
    _refuse_foreign(document := plain(document), "")
    return SpaceText(tomlkit.dumps(document))


def source_named(given: str | SpaceSource) -> SpaceSource:
    return given if isinstance(given, SpaceText) else space_file(given)


def file_of(source: SpaceSource) -> Path:
    return source.file if isinstance(source, SpaceText) else source


def source_of(space: Space) -> SpaceSource:
    """What to load the space from again."""
    return SpaceText(space.text, space.file) if space.file.name == _NO_FILE.name else space.file


def stored_dictionary(run: Path, home: Path) -> SpaceText | None:
    """The run's space, if it was a dictionary. `home` is where the run says that its file was."""
    if home.name != _NO_FILE.name:
        return None
    with textfile.naming(copy := run / "space.toml"):
        return SpaceText(textfile.text_of(textfile.read(copy, limits.TOML_BYTES)), home)


def _as_in_toml(table: object) -> object:
    """TOML has no None, and a `range` of values may be far too long to list."""
    if not isinstance(table, Mapping):
        return table
    table = {**table, **({"current": "None"} if table.get("current", "") is None else {})}
    if isinstance(values := table.get("values"), list | tuple):
        table["values"] = ["None" if value is None else value for value in values]
    if not (isinstance(values, range) and values):
        return table
    low, high = sorted((values[0], values[-1]))
    rest = {key: value for key, value in table.items() if key != "values"}
    return {"low": low, "high": high, "step": abs(values.step), **rest}


def _refuse_foreign(value: object, key: str) -> None:
    if isinstance(value, dict):
        for name, item in value.items():
            if not isinstance(name, str):
                raise InputError(f"{_NO_FILE}: {key or 'keys'}: a key must be a text, not {name}")
            _refuse_foreign(item, f"{key}.{name}".removeprefix("."))
    elif isinstance(value, list):
        for number, item in enumerate(value, start=1):
            _refuse_foreign(item, f"{key}[#{number}]")
    elif not isinstance(value, int | float | str):
        raise InputError(
            f"{_NO_FILE}: {key}: a space holds only numbers, bools, texts, lists and "
            f"dictionaries, not {value!r:.60}"
        )
