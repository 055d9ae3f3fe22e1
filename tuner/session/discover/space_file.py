"""The text of a discovered space, and its merge with a user's edits."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from tuner.errors import InputError, first_few
from tuner.piecewise import pieces_of
from tuner.records import OTHER_OP, Fields, Site
from tuner.session.discover.findings import FamilyFindings, Findings
from tuner.session.discover.rules import Offer
from tuner.session.discover.same_job import largest_input
from tuner.session.discover.sharing import JointConstant
from tuner.source import edit
from tuner.source.outline import bytes_digest, digest
from tuner.source.rules.written import has_rule, stripped
from tuner.space import hazards
from tuner.space.schema import FORMAT
from tuner.space.writing import workloads_toml

_HEADING = "# Written by `tuner discover`. Edit it freely: the next discovery keeps your changes."
_SHARED_WORKLOADS, _MIN_SHARED_WORKLOADS = 120, 8  # of the other operators: in all, and of each
_MAX_SEARCHED_OPERATORS = 4  # any more only guard, as each costs the search its kernels' counts
_ABSENT = object()


def space_text(
    folder: Path,
    op: Path,
    constants: Mapping[str, JointConstant],
    findings: Mapping[Path, Findings],
    include: Sequence[Path],
    socs: Sequence[str],
    rule: Offer | None,
) -> str:
    """Its paths are from `folder`. With no `socs`, it is for all that the operator has."""
    readers = (reader for constant in constants.values() for reader in constant.readers)
    families = {(reader.folder, reader.family.family): reader.family for reader in readers}
    used = dict.fromkeys(soc for family in families.values() for soc in family.socs)
    lines = [_HEADING, f"format = {FORMAT}", f"op = {_toml(relative(op, folder))}"]
    lines += [f"include = {_toml([relative(tree, folder) for tree in include])}"] * bool(include)
    lines += [f"soc = {_toml([*used])}"] * bool(socs)

    others = sorted({own for own, _ in families} - {op})
    workloads: list[Fields] = []
    for (own, _), family in sorted(families.items(), key=lambda item: (item[0][0] != op, item[0])):
        every = {*used} if socs else {*findings[own].socs}
        marks: dict[str, Any] = {} if every <= {*family.socs} else {"_socs": family.chips}
        if own != op:
            marks |= {OTHER_OP: relative(own, folder)}
            marks |= {"holdout": True} if others.index(own) >= _MAX_SEARCHED_OPERATORS else {}
        listed = _listed(family, len(others)) if own != op else family.workloads
        workloads += ({**each, **marks} for each in sorted(listed, key=largest_input))
    lines += ["", workloads_toml(workloads).rstrip()]
    for key, constant in constants.items():
        lines += ["", *_table(key, constant, folder, op, rule.others if rule else {})]
    lines += ["", *rule.lines()] if rule else []
    return "\n".join([*lines, ""])


def relative(path: Path, folder: Path) -> str:
    return os.path.relpath(path, folder.resolve())


def basis_of(text: str, folder: Path, op: Path, read: Mapping[Path, str]) -> str | None:
    """A digest of the operator's own files, less the values that this space may have written.

    `read` has their plain digests. None if a constant is gone, or has left its range.
    """
    sites: list[Site] = []
    try:
        for key, table in tomllib.loads(text).get("constants", {}).items():
            for place in (table, *table.get("twins", ())):
                file = (folder / place["file"]).resolve()
                name = place.get("name", table.get("name", key))
                sites.append(Site(file, name, place.get("occurrence"), place.get("at"), "int"))
                pieces = pieces_of(edit.value_of(sites[-1]))
                if any(piece.value not in table["values"] for piece in pieces):
                    return None
        ruled = [*filter(has_rule, sites)]
        own = {file: known for file, known in read.items() if file.is_relative_to(op)}
        return digest([_less_values(file, sites, ruled) or known for file, known in own.items()])
    except InputError:
        return None


def _less_values(file: Path, sites: Sequence[Site], ruled: Sequence[Site]) -> str | None:
    """None if no write-back has touched the file, nor will."""
    own = [site for site in sites if site.file == file]
    if not (own or ruled):
        return None
    plain = stripped(file, data := edit.read(file), ruled)
    if own:
        return edit.splice(plain, [(edit.locate(site, plain)[1], "") for site in own]).hex()
    return None if plain == data else bytes_digest(plain)


def merged(old: str, edited: str, new: str) -> str | None:
    """What changed from `old` to `new`, done to `edited` wherever the user left it as it was.

    None if no constant is left.
    """
    if edited == old:
        return new or None
    document, ours = tomlkit.parse(edited), tomlkit.parse(new)
    base, theirs = map(tomllib.loads, (old, edited))
    _fit_rule(ours, base, theirs)
    fresh = ours.unwrap()
    if not new:  # the rest stays for the constants that the user added or changed
        fresh = {**base, "constants": {}}
    _merge(document, base, theirs, fresh, ours)
    _merge_guards(document, base, theirs, fresh)
    return tomlkit.dumps(document) if document.get("constants") else None


def _merge(
    document: MutableMapping[str, Any],
    base: Mapping[str, Any],
    theirs: Mapping[str, Any],
    fresh: Mapping[str, Any],
    styled: Mapping[str, Any],
) -> None:
    for key in {**base, **fresh}:
        was, now, wanted = (side.get(key, _ABSENT) for side in (base, theirs, fresh))
        if was == wanted:
            continue
        if isinstance(was, dict) and isinstance(now, dict) and isinstance(wanted, dict):
            _merge(document[key], was, now, wanted, styled.get(key, {}))
        elif now == was and wanted is _ABSENT:
            del document[key]
        elif now == was:
            document[key] = styled[key]


def _fit_rule(
    ours: MutableMapping[str, Any], base: Mapping[str, Any], theirs: Mapping[str, Any]
) -> None:
    """A new rule must not name a constant that the user removed, nor spell another size."""
    gone = base.get("constants", {}).keys() - theirs.get("constants", {}).keys()
    if (rule := ours.get("rule")) and gone.intersection(rule["constants"]):
        rule["constants"] = [key for key in rule["constants"] if key not in gone]
    if theirs.get("rule") == base.get("rule"):
        if rule and not rule["constants"]:
            del ours["rule"]
        return
    # The user's table stays whole, and so do the expressions that go with it.
    ours.pop("rule", None)
    ours.update({"rule": base["rule"]} if "rule" in base else {})
    for key, table in ours.get("constants", {}).items():
        before = base["constants"].get(key, {})
        written = (place.get("expression") for place in (before, *before.get("twins", ())))
        for place in (table, *table.get("twins", ())):
            place.pop("expression", None)
            if expression := next(written, None):
                place["expression"] = expression


def _merge_guards(
    document: MutableMapping[str, Any],
    base: Mapping[str, Any],
    theirs: Mapping[str, Any],
    fresh: Mapping[str, Any],
) -> None:
    """A list that the user edited still gains an operator that has come to share a constant."""
    if (listed := theirs.get("workloads")) == base["workloads"] or not isinstance(listed, list):
        return
    known = {each.get(OTHER_OP) for each in (*base["workloads"], *listed)} | {None}
    for workload in (each for each in fresh["workloads"] if each.get(OTHER_OP) not in known):
        document["workloads"].append(workload)


def _listed(family: FamilyFindings, others: int) -> Sequence[Fields]:
    """Of one among so many other operators, those that come first, and some of every size."""
    count = max(_SHARED_WORKLOADS // others, _MIN_SHARED_WORKLOADS)
    first, rest = family.workloads[: count // 2], family.workloads[count // 2 :]
    return [*first, *rest[:: -(-len(rest) // (count - count // 2)) or 1]]


def _table(
    key: str, constant: JointConstant, folder: Path, op: Path, expressions: Mapping[Site, str]
) -> Iterator[str]:
    if others := [own.name for own in constant.folders if own != op]:
        shown = first_few(others, 3)
        yield f"# Shared with {_toml(shown)[1:-1]}, whose workloads guard it."
    site, *twins = constant.sites
    yield f"[constants.{key if re.fullmatch(r'(?a)[0-9A-Za-z_]+', key) else _toml(key)}]"
    yield from _place(site, key, folder, expressions)
    held = (int(piece.value) for piece in pieces_of(edit.value_of(site)) if has_rule(site))
    yield f"values = {_toml(sorted({*constant.values, *held}))}"
    if twins:
        yield "twins = ["
        for twin in twins:
            yield f"    {{ {', '.join(_place(twin, site.name, folder, expressions))} }},"
        yield "]"
    elif not site.at and any(hazards.namesakes(site)):
        yield "twins = []  # no build has this constant together with its namesake"


def _place(site: Site, name: str, folder: Path, expressions: Mapping[Site, str]) -> Iterator[str]:
    yield f"file = {_toml(relative(site.file, folder))}"
    if site.at:
        yield f"at = {_toml(site.at)}"
    elif site.name != name:
        yield f"name = {_toml(site.name)}"
    if site.occurrence:
        yield f"occurrence = {site.occurrence}"
    if site in expressions:
        yield f"expression = {_toml(expressions[site])}"


def _toml(value: str | Sequence[str | int]) -> str:
    return json.dumps(value, ensure_ascii=False)
