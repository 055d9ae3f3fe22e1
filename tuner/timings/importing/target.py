"""What an import is for: an op, or else only a kernel's name. It turns a launch into fields."""

import json
import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from tuner import socs
from tuner.ascend.launch import Launch
from tuner.errors import InputError, unknown
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.plan.given import given_fields, given_value
from tuner.plan.load import load_planner
from tuner.plan.planner import Planner, Refusal, Values
from tuner.records import Fields, Site
from tuner.space.load import load_space, read_space_file
from tuner.space.reading import Reading
from tuner.space.space import Space
from tuner.space.workspace import OPS, SPACES, op_folder, space_file
from tuner.values import Value

_log = logging.getLogger(__name__)


class KernelTarget:
    """With no op, a workload is the shapes and dtypes of the inputs."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.given: Fields = {name: _value(text) for name, text in texts.items()}
        self.kernel: str | None = None
        self.defaults: Fields = {}
        self.compiled = None

    def fields_of(self, launch: Launch) -> Fields:
        return {**self.given, **_generic_fields(launch)}

    def constants(self, chosen: Mapping[str, Value]) -> Mapping[str, Value]:
        if not chosen:
            _log.warning("replay needs the values of constants; give --set NAME=VALUE, or --op")
        return chosen


class OpTarget:
    """An op, or a space's. The space, if there is one, supplies platforms and constants."""

    def __init__(
        self, name: str, texts: Mapping[str, str], soc: str | None, filled: Path | None = None
    ) -> None:
        """A space that is to be `filled` checks the workloads itself."""
        self._op, self._file = _op_and_space(name, filled)
        self._signature, self._platform_signature = self._op.workload, self._op.platform
        self._soc, self._is_filled = soc, filled is not None
        self.compiled = self._op if isinstance(self._op, CompiledPlanner) else None
        self._values: Values = {}
        self.given = given_fields(self._signature, texts)
        self.kernel, self.defaults = self._op.kernel_name, self._signature.defaults
        self._warned_of: set[str] = set()

    def fields_of(self, launch: Launch) -> Fields:
        """Without those at their defaults. Raises `Refusal` if a space could not hold it."""
        own = self._op.workload_of(launch) if launch.inputs else {}
        fields: Fields = {
            **self.given,
            **self._without_defaults(_generic_fields(launch) if own is None else own),
        }
        if self.compiled:
            fields = self._completed(self.compiled, launch, fields)
        if missing := {*self._signature.names} - fields.keys() - self.defaults.keys():
            return self._unfinished(launch, sorted(missing))
        fields = self._signature.check(fields)
        for platform in self._platforms:
            if cause := self._op.tiling(self._values, fields, platform).unsafe:
                raise Refusal(f"its plan is unsafe: {cause}")
        return self._without_defaults(fields)

    def constants(self, chosen: Mapping[str, Value]) -> Mapping[str, Value]:
        literals = self._op.literals()
        own = {site.name: value for site, value in literals.items()}
        current = self._space.named(self._space.current) if self._space else own
        for name in chosen:
            if name not in own and name not in current:
                raise InputError(f"--set: {unknown('constant', name, current | own)}")
        # The profiled build had these values, so they decide what it could plan.
        sites = {site.name: site for site in literals}
        tuned = self._space.op_sites if self._space else {}
        sites |= {key: ours for site, key in tuned.items() if (ours := self._op.own(site))}
        self._values = dict(
            _given(name, sites[name], chosen[name]) for name in chosen if name in sites
        )
        return {**current, **chosen}

    def _completed(self, op: CompiledPlanner, launch: Launch, fields: Fields) -> Fields:
        for soc in self._socs if launch.inputs else ():
            if own := op.generator.completed(launch, soc, self.given):
                if (
                    own.get("attrs", {}).keys()
                    - self.given.get("attrs", {}).keys()
                    - self._warned_of
                ):
                    self._warned_of.update(own["attrs"])
                    _log.warning(
                        "a profile has no attributes, so %s come from the operator's cases; "
                        "check them, or give them with --field attrs=TABLE",
                        ", ".join(own["attrs"]),
                    )
                return own
        try:  # to learn why
            op.tiling({}, op.workload.check(fields), socs.platform_of(self._socs[0]))
        except InputError as error:
            cause = "none of its cases completes it, and " if launch.inputs else ""
            raise Refusal(f"{cause}{error}") from None
        return fields

    def _without_defaults(self, fields: Fields) -> Fields:
        return {
            name: fields[name]
            for name in self._signature.names
            if name in fields
            and (name not in self.defaults or fields[name] != self.defaults[name])
        }

    def _unfinished(self, launch: Launch, missing: list[str]) -> Fields:
        if not launch.inputs:
            raise Refusal(f"the row has no shapes, and --field does not give {', '.join(missing)}")
        if not self._warned_of.issuperset(missing):
            self._warned_of.update(missing)
            _log.warning(
                "%s has no workload_of, so these are the inputs' shapes and dtypes, and its "
                "workloads still need %s",
                self._op.folder / "kernel.py",
                ", ".join(missing),
            )
        return {**self.given, **_generic_fields(launch)}

    @cached_property
    def _space(self) -> Space | None:
        try:
            return load_space(self._file) if self._file else None
        except InputError as error:  # it may be waiting for the very workloads asked for
            _log.warning("going on without the op's space: %s", error)
            return None

    @cached_property
    def _socs(self) -> list[str]:
        """One of each family, for a compiled operator."""
        listed = read_space_file(self._file)[1].soc if self._file else ()
        families = {socs.platform_of(soc)["family"]: soc for soc in reversed(self._op.socs)}
        own = [soc for soc in listed if socs.platform_if_known(soc).get("family") in families]
        names = [self._soc] if self._soc else own or self._op.socs
        if not names:
            raise InputError(f"{self._op.folder}: no SoC of its chips is known")
        return [*{socs.platform_of(soc)["family"]: soc for soc in names}.values()]

    @cached_property
    def _platforms(self) -> list[Fields]:
        if self._is_filled:
            return []
        if self._soc:
            return [self._platform_signature.check(socs.platform_of(self._soc))]
        if self._space:
            return [*{w.soc: w.platform for w in self._space.workloads if not w.other_op}.values()]
        if self.compiled:
            return [socs.platform_of(self._socs[0])]
        _log.warning("with no space and no --soc, nothing checks that the op can plan these")
        return []


def _op_and_space(name: str, filled: Path | None) -> tuple[Planner, Path | None]:
    """`name` is an op's, or else a space's. A space's `include` serves its op."""
    is_space = name.endswith(".toml") or (
        not (OPS / name).is_dir() and (SPACES / f"{name}.toml").is_file()
    )
    file = space_file(name) if is_space else None
    if not (folder := _op_of(file)[0] if file else op_folder(name)):
        raise InputError(f"{file}: it has no `op`; name the operator with --kernel alone")
    if filled and not ((own := _op_of(filled)[0]) and own.resolve() == folder.resolve()):
        raise InputError(f"{filled}: its `op` is not {folder}; give --out another file")
    namesake, include = SPACES / f"{folder.resolve().name}.toml", []
    if file := filled or file or (namesake if namesake.is_file() else None):
        with suppress(InputError):  # loading it will say so
            include = _op_of(file)[1]
    return load_planner(folder, include=include), file


def _op_of(file: Path) -> tuple[Path | None, list[Path]]:
    reading, table = Reading(file), read_space_file(file)[1]
    with reading.at("op"):
        folder = reading.path(table.op) if table.op else None
    with reading.at("include"):
        return folder, [*map(reading.path, table.include)]


def _given(name: str, site: Site, value: Value) -> tuple[Site, Value]:
    try:
        return given_value(site, value)
    except InputError as error:
        raise InputError(f"--set: {name} {error}") from None


def _generic_fields(launch: Launch) -> Fields:
    """`shape` and `dtype` for the first input, then `shape_2`, `dtype_2` and so on."""
    fields: dict[str, Any] = {}
    for number, (shape, dtype) in enumerate(launch.inputs, start=1):
        suffix = f"_{number}" if number > 1 else ""
        if shape or dtype != "undefined":
            fields |= {f"shape{suffix}": shape} | ({f"dtype{suffix}": dtype} if dtype else {})
    return fields


def _value(text: str) -> Any:
    """As `tuner plan` takes a field, though no op is here to give its type."""
    if re.fullmatch(r"\[[\d, ]*\]|[\d ]+,[\d, ]*", text):
        return tuple(map(int, re.findall(r"\d+", text)))
    if re.fullmatch(r"true|false|-?[\d.]+", text):
        with suppress(ValueError):
            return json.loads(text)
    return text
