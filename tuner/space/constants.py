"""Read a space's constants: their ranges, their places in the source, and their twins."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tuner.errors import InputError
from tuner.op.op import Op
from tuner.records import Site
from tuner.source import edit, languages
from tuner.space.reading import Reading
from tuner.space.review import review
from tuner.space.schema import ConstantTable, TwinTable
from tuner.space.space import Constant, Twin


def read_constants(
    reading: Reading, tables: Mapping[str, ConstantTable], op: Op | None
) -> tuple[Constant, ...]:
    constants = tuple(_constant(reading, key, table, op) for key, table in tables.items())
    claimed: set[Site] = set()
    for constant in constants:
        for site in constant.writable_sites:
            place = site.canonical()
            if place in claimed:
                where = reading.where(f"constants.{constant.key}")
                raise InputError(f"{where}: the space names {site.name} in {site.file} twice")
            claimed.add(place)
    return review(reading, constants, tables, op)


def _constant(reading: Reading, key: str, table: ConstantTable, op: Op | None) -> Constant:
    values, name = _values(table), table.name or key
    if table.high not in (None, values[-1]):
        reading.warn(f"constants.{key}", f"the steps miss `high`, and end at {values[-1]}")

    with reading.at(f"constants.{key}"):
        if table.file:
            file = reading.path(table.file)
        elif op:
            file = op.tiling_file
        elif table.twins or table.occurrence:
            raise InputError("`twins` and `occurrence` need a `file`, as the space has no `op`")
        elif table.current is None:
            return Constant(key, values, values[0], name, None, current_given=False)
        else:
            return Constant(key, values, table.current, name, None)
        if table.current is not None:
            raise InputError(f"its current value is the one in {file}, so it takes no `current`")
        site = Site(file, name, table.occurrence)
        current = edit.value_of(site)

    twins = []
    for number, twin_table in enumerate(table.twins or (), start=1):
        twin_key = f"constants.{key}.twins[#{number}]"
        with reading.at(twin_key):
            twin = _twin(reading, twin_table, site.name)
        if twin.value not in (None, current):
            reading.warn(twin_key, f"{twin.label} is {twin.value}, but {key} is {current}")
        twins.append(twin)
    return Constant(key, values, current, name, site, tuple(twins), rebuild=table.rebuild)


def _twin(reading: Reading, table: TwinTable, default_name: str) -> Twin:
    name = table.name or default_name
    label = f"{table.file}: {name}" + (f" #{table.occurrence}" if table.occurrence else "")
    if reading.unset_variable(table.file):
        return Twin(label, Site(Path(table.file), name, table.occurrence), None)
    site = Site(reading.path(table.file), name, table.occurrence)
    if not site.file.is_file():
        raise InputError(f"{site.file}: no such file{reading.origin(table.file)}")
    known = languages.is_python(site.file) or languages.is_cpp(site.file)
    return Twin(label, site, edit.value_of(site) if known else None)


def _values(table: ConstantTable) -> Sequence[int]:
    if table.values is not None:
        return tuple(sorted(set(table.values)))
    assert table.low is not None and table.high is not None
    return range(table.low, table.high + 1, table.step)
