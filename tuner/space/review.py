"""Tell a space, before any search, of constants that cannot be tuned as it hopes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tuner.errors import InputError
from tuner.op.op import Op
from tuner.records import Site
from tuner.source import edit, languages
from tuner.space import hazards
from tuner.space.reading import Reading, shortened
from tuner.space.schema import ConstantTable
from tuner.space.space import Constant


def review(
    reading: Reading,
    constants: Sequence[Constant],
    tables: Mapping[str, ConstantTable],
    op: Op | None,
) -> tuple[Constant, ...]:
    """The constants, each with why its C++ cannot be written, if it cannot."""
    files = list(dict.fromkeys(site.file for each in constants for site in _in_cpp(each)))
    reviewed = []
    for constant in constants:
        key, sites = f"constants.{constant.key}", _in_cpp(constant)
        unlisted = tables[constant.key].twins is None
        if unlisted or constant.twins:
            _check_namesakes(reading, key, constant, unlisted)
        for site in sites:
            definition = hazards.definition_at(site)
            ends = constant.values[-1], constant.values[0]
            if misfit := next(filter(None, map(definition.misfit, ends)), None):
                reading.warn(key, f"{site.file}:{definition.line}: {site.name}: {misfit}")
        if unread := _unread(constant, sites, op):
            reading.warn(key, f"nothing reads {unread.name} in {unread.file}")

        cause = hazards.pinned(sites)
        if constant.site and unlisted and not sites:
            cause = hazards.bare_literal(constant.name, constant.current, files)
        if cause:
            reading.warn(key, f"its C++ cannot be written: {cause}")
        reviewed.append(replace(constant, unwritable=cause))
    return tuple(reviewed)


def _in_cpp(constant: Constant) -> list[Site]:
    return [site for site in constant.writable_sites if languages.is_cpp(site.file)]


def _check_namesakes(reading: Reading, key: str, constant: Constant, unlisted: bool) -> None:
    listed = {site.canonical() for site in constant.writable_sites}
    for site in _in_cpp(constant):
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


def _unread(constant: Constant, sites: Sequence[Site], op: Op | None) -> Site | None:
    if sites and not any(map(hazards.is_read, sites)):
        return sites[0]
    # Any program may import a Python file, so only an op's readers are all known.
    if op and constant.site and (own := op.own(constant.site)):
        every = edit.definitions(own.file, op.sources[own.file])
        mentions = sum(languages.uses(*each).mentions[own.name] for each in op.sources.items())
        if mentions <= sum(each.name == own.name for each in every):
            return own
    return None
