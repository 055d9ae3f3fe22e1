"""Which places a write-back gives their values, and which it leaves behind."""

from collections.abc import Mapping
from typing import NamedTuple

from tuner.errors import InputError
from tuner.records import Evidence, Site
from tuner.source import edit, languages
from tuner.space.space import Space
from tuner.verdict import LeftBehind

_MODELLED = "the verdict is modelled; --allow-modelled writes C++"


class Reach(NamedTuple):
    values: tuple[tuple[Site, int], ...]
    left_behind: tuple[LeftBehind, ...]
    warnings: tuple[str, ...]


def reach(
    space: Space, values: Mapping[str, int], evidence: Evidence, allow_modelled: bool
) -> Reach:
    held = _MODELLED if evidence == "modelled" and not allow_modelled else None
    written, behind, warnings = [], [], []
    for constant in (each for each in space.constants if each.key in values):
        new, cause = values[constant.key], constant.unwritable
        moved, stuck = new != constant.current, False
        for site in constant.writable_sites:
            # One pin holds all of a constant's C++: host and kernel must never disagree.
            if languages.is_python(site.file) or not (why := cause or held):
                written.append((site, new))
            elif edit.value_of(site) != new:
                if cause and not held and site == constant.site:
                    raise InputError(f"{site.file}: {site.name} cannot become {new}: {cause}")
                behind.append(LeftBehind(str(site.file), site.name, new, why))
                stuck = True
        if cause and not held and (moved or stuck):
            warnings.append(
                f"{space.file}: {constant.key} is not set to {new} in C++, and the verdict holds "
                f"only for all its values together: {cause}"
            )
        for twin in constant.twins:
            if moved and twin.value is None:
                file = str(twin.site.file)
                why = "its variable is unset" if file[:2] == "${" else "it is not C++ or Python"
                behind.append(LeftBehind(file, twin.site.name, new, why))
    return Reach(tuple(written), tuple(behind), tuple(warnings))
