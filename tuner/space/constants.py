"""Read a space's constants and their twins, and warn of those that cannot be tuned as it hopes."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path

from tuner.errors import InputError
from tuner.plan.planner import Planner
from tuner.records import Site, Workload
from tuner.source import edit, languages, overlaps
from tuner.source.literals import Span
from tuner.space import hazards
from tuner.space.domain import Domain
from tuner.space.reading import Reading, shortened
from tuner.space.schema import ConstantTable, TwinTable
from tuner.space.space import Constant, Twin
from tuner.values import spelt


def read_constants(
    reading: Reading,
    tables: Mapping[str, ConstantTable],
    op: Planner | None,
    workloads: Sequence[Workload],
) -> tuple[Constant, ...]:
    """Read each constant's range, current value and twins, and check its source."""
    file_of = partial(op.file_of, workloads=workloads) if op else None
    declared = [_declared(reading, key, table, file_of) for key, table in tables.items()]
    with reading.at("constants"):
        loose = overlaps.loosened(site for constant in declared for site in _readable(constant))
    constants = [_read(reading, constant, tables[constant.key], loose) for constant in declared]
    _refuse_shared_places(reading, constants)
    return _with_hazards(reading, constants, tables, op)


def _declared(
    reading: Reading, key: str, table: ConstantTable, file_of: Callable[[str], Path] | None
) -> Constant:
    """With its sites, whose values are not yet read."""
    with reading.at(f"constants.{key}"):
        domain, name = domain_of(table), table.name or key
        if table.high not in (None, last := domain.values[-1]):
            reading.warn(f"constants.{key}", f"the steps miss `high`, and end at {last}")
        if table.file:
            file = reading.path(table.file)
        elif file_of and not table.at and (table.current is None or _is_defined(file_of, name)):
            file = shortened(file_of(name))
        elif table.twins or table.occurrence or table.at:
            raise InputError("`at`, `twins` and `occurrence` need a `file`")
        elif table.current is None:
            return Constant(key, domain, domain.values[0], name, None, current_given=False)
        else:
            return Constant(key, domain, domain.converted(table.current), name, None)
        if table.current is not None:
            raise InputError(f"its current value is the one in {file}, so it takes no `current`")
        site = domain.reading(Site(file, name, table.occurrence, table.at))
        edit.read(file)  # so that this key is named if it cannot be read

    twins = []
    for number, twin_table in enumerate(table.twins or (), start=1):
        with reading.at(f"constants.{key}.twins[#{number}]"):
            twins.append(_twin(reading, twin_table, site))
    return Constant(key, domain, domain.values[0], name, site, (*twins,), rebuild=table.rebuild)


def _readable(constant: Constant) -> list[Site]:
    """Its sites, but for twins that are out of reach, or named in another language."""
    twins = (twin.site for twin in constant.twins if twin.site.file.is_file())
    known = (site for site in twins if site.at or languages.is_code(site.file))
    return [constant.site, *known] if constant.site else []


def _read(
    reading: Reading, constant: Constant, table: ConstantTable, loose: Mapping[Site, Site]
) -> Constant:
    if constant.site is None:
        return constant
    key, domain, site = constant.key, constant.domain, loose.get(constant.site, constant.site)
    with reading.at(f"constants.{key}"):
        current = edit.value_of(site)
        if domain.kind == "int" and isinstance(current, float):
            domain = domain_of(table, floats=True)
    twins, readable = [], _readable(constant)
    for number, twin in enumerate(constant.twins, start=1):
        twin_key, own = f"constants.{key}.twins[#{number}]", loose.get(twin.site, twin.site)
        with reading.at(twin_key):
            value = edit.value_of(domain.reading(own)) if twin.site in readable else None
        if value not in (None, current):
            cause = f"{twin.label} is {spelt(value)}, but {key} is {spelt(current)}"
            reading.warn(twin_key, cause)
        twins.append(Twin(twin.label, domain.reading(own), value))
    site = domain.reading(site)
    return replace(constant, domain=domain, current=current, site=site, twins=tuple(twins))


def _refuse_shared_places(reading: Reading, constants: Sequence[Constant]) -> None:
    claimed: dict[Path, dict[Span, Site]] = defaultdict(dict)
    for constant in constants:
        for site in constant.writable_sites:
            definition, literal = edit.locate(site, edit.read(site.file))
            spans = claimed[site.file.resolve()]
            if other := next((spans[s] for s in spans if s.overlaps(*literal[:2])), None):
                cause = f"the space names {site.name} in {site.file} twice"
                if other.name != site.name:
                    cause = f"{other.name} stands in the same place, {site.file}:{definition.line}"
                raise InputError(f"{reading.where(f'constants.{constant.key}')}: {cause}")
            spans[literal] = site


def _is_defined(file_of: Callable[[str], Path], name: str) -> bool:
    try:
        file = file_of(name)
    except InputError:
        return False
    return any(found.name == name for found in edit.definitions(file, edit.read(file)))


def _twin(reading: Reading, table: TwinTable, own: Site) -> Twin:
    name = table.name or own.name
    label = f"{table.file}: {name}" + (f" at {' '.join(table.at.split())}" if table.at else "")
    label += f" #{table.occurrence}" if table.occurrence else ""
    site = own._replace(file=Path(table.file), name=name, occurrence=table.occurrence, at=table.at)
    if reading.unset_variable(table.file):
        return Twin(label, site, None)
    site = site._replace(file=reading.path(table.file))
    if not site.file.is_file():
        raise InputError(f"{site.file}: no such file{reading.variable_hint(table.file)}")
    return Twin(label, site, None)


def domain_of(table: ConstantTable, floats: bool = False) -> Domain:
    if table.values is not None:
        return Domain.of(map(float, table.values) if floats else table.values)
    assert table.low is not None and table.high is not None
    return Domain.between(float(table.low) if floats else table.low, table.high, table.step)


def _with_hazards(
    reading: Reading,
    constants: Sequence[Constant],
    tables: Mapping[str, ConstantTable],
    op: Planner | None,
) -> tuple[Constant, ...]:
    """Warn of hazards in the source, and mark each constant whose C++ cannot be written."""
    files = list(dict.fromkeys(site.file for constant in constants for site in _in_cpp(constant)))
    reviewed = []
    for constant in constants:
        key, sites = f"constants.{constant.key}", _in_cpp(constant)
        unlisted = tables[constant.key].twins is None
        if unlisted or constant.twins:
            _check_namesakes(reading, key, constant, unlisted)
        for site in constant.writable_sites:
            if misfit := hazards.misfit(site, constant.domain):
                reading.warn(key, misfit)
        named = [site for site in sites if not site.at]
        if len(named) == len(sites) and (unread := _unread(constant, sites, op)):
            reading.warn(key, f"nothing reads {unread.name} in {unread.file}")

        cause = hazards.pinned(named)
        in_port = constant.site and languages.is_python(constant.site.file)
        if in_port and unlisted and type(constant.current) is int:
            cause = hazards.bare_literal(constant.current, files)
        if cause:
            reading.warn(key, f"its C++ cannot be written: {cause}")
        reviewed.append(replace(constant, unwritable=cause))
    return tuple(reviewed)


def _in_cpp(constant: Constant) -> list[Site]:
    return [site for site in constant.writable_sites if languages.is_cpp(site.file)]


def _check_namesakes(reading: Reading, key: str, constant: Constant, unlisted: bool) -> None:
    listed = {site.canonical() for site in constant.writable_sites}
    for site in (site for site in _in_cpp(constant) if not site.at):
        for namesake, line in hazards.namesakes(site):
            if namesake.canonical() not in listed:
                cause = (
                    f"the kernel has a namesake of equal value at {shortened(namesake.file)}:"
                    f"{line}, and changing one side alone can give wrong results; "
                    "list it in `twins`"
                )
                if unlisted:
                    advice = "or write `twins = []` if they are unrelated"
                    raise InputError(f"{reading.where(key)}: {cause}, {advice}")
                reading.warn(key, cause)


def _unread(constant: Constant, sites: Sequence[Site], op: Planner | None) -> Site | None:
    own = op.own(constant.site) if op and constant.site and not constant.site.at else None
    is_compiled = own and languages.is_cpp(own.file)  # then the library need not be searched
    if sites and not is_compiled and not any(map(hazards.is_read, sites)):
        return sites[0]
    # Any program may import a Python file, so only an op's readers are all known.
    if op and own:
        every = edit.definitions(own.file, op.sources[own.file])
        naming = (source for source in op.sources.items() if own.name.encode() in source[1])
        mentions = accumulate(languages.uses(*source).mentions[own.name] for source in naming)
        defined = sum(definition.name == own.name for definition in every)
        if all(count <= defined for count in mentions):
            return own
    return None
