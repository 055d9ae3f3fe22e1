"""List the constants in C++ and Python, or draft a space for some."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from tuner.cli.common import Output
from tuner.errors import InputError
from tuner.values import kind_of, spelt

if TYPE_CHECKING:
    from tuner.source.scan import ScannedConstant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a file, or a folder and all under it")
    add(
        "--draft",
        action="extend",
        type=lambda text: text.split(","),
        metavar="NAME[,NAME...]",
        help="print a space for these constants, in place of the list",
    )
    add(
        "--all",
        action="store_true",
        help="also list strings, names and variables that are unlikely to be tuned",
    )
    add("--out", type=Path, metavar="FILE", help="write the draft to this new file")


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.session.workspace import draft_space, scan

    if options.draft:
        text = draft_space(options.paths, options.draft, options.out)
        if options.json:
            out.json({"draft": text, "file": options.out and str(options.out)})
        else:
            out.text(f"wrote {options.out}" if options.out else text.rstrip())
        return 0
    if options.out:
        raise InputError("--out takes a draft, so it needs --draft NAME")
    every = [found for found in scan(options.paths) if found.likely or options.all]
    for found in every:
        if options.json:
            out.json(_fields(found))
        else:
            out.text(_text(found))
    if not (every or options.json):
        out.text("no constants")
    return 0


def _place(found: "ScannedConstant") -> dict[str, object]:
    file, name, occurrence, *_ = found.site
    return {
        "file": str(file),
        "line": found.definition.line,
        "name": name,
        "occurrence": occurrence,
    }


def _fields(found: "ScannedConstant") -> dict[str, object]:
    return _place(found) | {
        "value": found.definition.value,
        "type": "int" if found.definition.value is None else kind_of(found.definition.value),
        "rule": found.rule,
        "members": found.members,
        "writable": not found.obstacle,
        "why_not": found.obstacle,
        "kind": found.definition.kind,
        "read": found.read,
        "pinned": found.pinned,
        "twins": [*map(_place, found.twins)],
    }


def _text(found: "ScannedConstant") -> str:
    value = "?" if found.definition.value is None else spelt(found.definition.value)
    if getattr(found.definition, "string", None):
        value = json.dumps(value, ensure_ascii=False)
    notes = [f"not writable: it {found.obstacle}" if found.obstacle else "writable"]
    notes += [f"occurrence {found.site.occurrence}"] if found.site.occurrence else []
    notes += [f"rule: {found.rule}"] if found.rule else []
    notes += [] if found.read else ["nothing scanned reads it"]
    notes += [f"twin {twin.site.name} at {twin.place}" for twin in found.twins]
    return f"{found.place}: {found.site.name} = {value}  ({'; '.join(notes)})"
