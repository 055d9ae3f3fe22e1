"""List the constants of many files, with what the files say of each other's."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit, knobs, languages, tree
from tuner.source.architectures import Architectures
from tuner.source.choices import ChoiceDefinition
from tuner.source.cpp.uses import computed_consts
from tuner.source.literals import Definition, Enumeration, Pin, Uses
from tuner.source.rules.written import added_names, rules_in
from tuner.values import kind_of, spelt

_MAX_TWINS = 6  # outside an operator's folder, more than this is only a common name


@dataclass
class ScannedConstant:
    site: Site
    definition: Definition
    read: bool
    scanned: Sequence[Path] = field(repr=False, compare=False)  # the files that may use it
    likely: bool = True  # to be tuned, unlike a message or a variable that is assigned again
    members: tuple[str, ...] = ()  # of the enum that its value is from
    derived: Definition | None = None  # as an integer, if its value is another's name
    pinned: str | None = None  # the static_assert's file and line
    rule: str | None = None  # its values by size, or why they cannot be read
    twins: list["ScannedConstant"] = field(default_factory=list, repr=False, compare=False)

    @property
    def place(self) -> str:
        return f"{self.site.file}:{self.definition.line}"

    @property
    def obstacle(self) -> str | None:
        pinned = self.pinned and f"is pinned by the static_assert at {self.pinned}"
        return self.definition.obstacle or pinned


def scan_files(files: Iterable[Path]) -> tuple[list[ScannedConstant], list[InputError]]:
    """Return the files' constants, and the error of each file that was skipped."""
    constants: list[ScannedConstant] = []
    errors = []
    borrowed: set[str] = set()  # names that some file reads and does not define
    shared: set[str] = set()  # those that a header reads
    included: set[str] = set()
    pins: list[tuple[Path, frozenset[str], Pin]] = []
    scanned, enums = list[Path](), defaultdict(list)
    for file in files:
        try:
            data = edit.read(file)
            definitions = languages.definitions(file, data)
        except InputError as error:
            errors.append(error)
            continue
        uses = languages.uses(file, data)
        constants += _in_file(file, data, definitions, uses, scanned)
        scanned.append(file)
        for enum in languages.enumerations(file, data):
            for member in enum.members:
                enums[member].append((file, enum))
        counts = Counter(definition.name for definition in definitions)
        # A macro may be a default that another file's definition overrides.
        own = {definition.name for definition in definitions if definition.kind != "macro"}
        names = {n for n, times in uses.mentions.items() if times > counts.get(n, 0)} - own
        (shared if languages.is_header(file) else borrowed).update(names)
        included |= uses.includes
        pins += [(file, uses.includes, pin) for pin in uses.pins if pin.name not in counts]

    by_name = defaultdict(list)
    for found in constants:
        file, name, *_ = found.site
        by_name[name].append(found)
        _settle_choice(found, enums)
        if not found.read:
            visible = languages.is_header(file) or languages.is_python(file)
            found.read = name in shared or (
                name in borrowed and (visible or file.name in included)
            )
    for file, includes, pin in pins:
        _pin_included(file, pin, [f for f in by_name[pin.name] if f.site.file.name in includes])
    _pair_twins([found for found in constants if found.likely])
    return constants, errors


def _in_file(
    file: Path, data: bytes, definitions: Sequence[Definition], uses: Uses, scanned: Sequence[Path]
) -> Iterator[ScannedConstant]:
    computed = computed_consts(data, definitions)
    counts, seen = Counter(definition.name for definition in definitions), Counter[str]()
    added, rules = added_names(file, data), {r.constant.span for r in rules_in(file, data)}
    for plain in (each for each in definitions if each.name not in added):
        name, definition = plain.name, knobs.as_it_seems(file, data, plain)
        seen[name] += 1
        is_integer = plain.integer and (plain.literal or (name, plain.line) not in computed)
        if not (is_integer or definition.literal):
            continue
        allowed = counts[name] if plain.kind == "variable" else 0
        varies = plain.kind in ("variable", "assignment") and uses.assigned[name] > allowed
        varies |= not (plain.integer or plain.outermost) and counts[name] > 1
        site = Site(file, name, seen[name] if counts[name] > 1 else None)
        found = ScannedConstant(site, definition, uses.mentions[name] > counts[name], scanned)
        found.likely, found.derived = not varies, plain if is_integer else None
        if pin := next((pin for pin in uses.pins if pin.holds(plain)), None):
            found.pinned = f"{file}:{pin.line}"
        if plain.span in rules and definition.value is not None:
            found.rule = _rule(site._replace(kind=kind_of(definition.value)), data)
        yield found


def _rule(site: Site, data: bytes) -> str:
    try:
        return spelt(edit.locate(site, data)[1].value)
    except InputError as error:
        return str(error)


def _settle_choice(
    found: ScannedConstant, enums: Mapping[str, Sequence[tuple[Path, Enumeration]]]
) -> None:
    if not isinstance(choice := found.definition, ChoiceDefinition):
        return
    if not choice.string:
        found.members = knobs.members_beside(found.site.file, choice, enums)
    if not knobs.is_likely(found.site.file, choice, found.members):
        found.likely &= found.derived is not None
        found.definition = found.derived or choice


def _pin_included(file: Path, pin: Pin, candidates: list[ScannedConstant]) -> None:
    """Apply a pin to the included header's constant, taking the nearest header of its name."""
    here = file.absolute()
    nearness = [len(os.path.commonpath([here, f.site.file.absolute()])) for f in candidates]
    for found, near in zip(candidates, nearness, strict=True):
        if near == max(nearness) and pin.holds(found.definition):
            found.pinned = found.pinned or f"{file}:{pin.line}"


def _pair_twins(constants: list[ScannedConstant]) -> None:
    groups = defaultdict(list)
    for found in constants:
        if found.definition.literal:
            groups[knobs.stem_of(found.site.name), found.definition.value].append(found)
    operator_of, may_meet = cache(tree.operator_folder), cache(Architectures().may_meet)
    for group in (alike for alike in groups.values() if len(alike) > 1):
        by_operator = defaultdict(list)
        for found in group:
            by_operator[operator_of(found.site.file)].append(found)
        few = len(group) <= _MAX_TWINS
        for operator, members in by_operator.items():
            outside_operators = by_operator.get(None, []) if few else []
            others = members + outside_operators if operator else (group if few else [])
            for found in members:
                alike = (other for other in others if _may_pair(found, other))
                found.twins = [o for o in alike if may_meet(found.site.file, o.site.file)]


def _may_pair(one: ScannedConstant, other: ScannedConstant) -> bool:
    both_local = one.definition.kind == other.definition.kind == "variable"
    return one.site.file != other.site.file and not both_local
