"""Which of an operator's chips a workload runs on, and what its tiling is told of that chip."""

from collections.abc import Hashable, Mapping
from typing import Any

from tuner import socs
from tuner.cost.terms import families
from tuner.errors import InputError
from tuner.plan.ascendc.records import Definition, Platform
from tuner.records import Fields

_COUNTS = ("vector_cores", "cube_cores", "ub_bytes", "l2_mib")


class PlatformFields:
    """The `Signature` of a platform. What is not given is that of the chip's first SoC."""

    names = numeric = _COUNTS
    defaults: Fields = {}  # noqa: RUF012

    def __init__(self, definition: Definition) -> None:
        self._type = definition.type
        chips = {chip: socs.socs_of_chip(chip) for chip in definition.configs}
        self._socs = dict(sorted(chips.items(), key=lambda pair: not _is_modelled(pair[1])))
        self.chips = tuple(self._socs)
        self._records: dict[Hashable, Platform] = {}

    def check(self, fields: Fields) -> Fields:
        for name in _COUNTS:
            if not (type(value := fields.get(name, 0)) is int and 0 <= value < 2**63):
                raise InputError(f"{name}: should be an integer from 0, not {value!r:.60}")
        return fields

    def parse(self, texts: Mapping[str, str]) -> dict[str, Any]:
        return {name: int(text) if text.isdecimal() else text for name, text in texts.items()}

    def record(self, soc: str | None, fields: Fields) -> Platform:
        if (key := (soc, *map(fields.get, ("family", *_COUNTS)))) not in self._records:
            self._records[key] = self._record(soc, fields)
        return self._records[key]

    def _record(self, soc: str | None, fields: Fields) -> Platform:
        usual = {chip: socs.platform_of(own[0]) for chip, own in self._socs.items() if own}
        if soc:
            chips = [chip for chip in usual if socs.is_of_chip(soc, chip)]
        else:
            family = fields.get("family")
            chips = [chip for chip in usual if family in (None, usual[chip]["family"])]
        if not chips:
            raise InputError(
                f"{self._type} is registered for {', '.join(self._socs) or 'no chip'}, "
                + (f"not for {soc or family}" if usual else "of which no SoC is known")
            )
        own = usual[chips[0]]
        vector_cores, cube_cores, ub_bytes, l2_mib = (fields.get(n, own[n]) for n in _COUNTS)
        counts = vector_cores, cube_cores, ub_bytes, l2_mib << 20
        return Platform(chips[0], own["family"], *counts, (soc or self._socs[chips[0]][0]).lower())


def _is_modelled(names: list[str]) -> bool:
    return bool(names) and socs.platform_of(names[0])["family"] in families()
