"""Rewrite constants in a file, and no other byte."""

import argparse
from contextlib import suppress
from pathlib import Path

from tuner.cli.common import Output, assignment
from tuner.errors import InputError
from tuner.values import Value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a C++ or Python file, or with --at any text file")
    add(
        "values",
        nargs="+",
        type=assignment,
        metavar="NAME=VALUE",
        help="a number, true, false, a choice or a rule; all or none is set",
    )
    add("--expect", type=_value, metavar="OLD", help="refuse any other old value")
    add(
        "--at",
        metavar="TEXT",
        help="the text around a value that has no name, with {} in its place",
    )
    add("--expression", metavar="TEXT", help="for a rule: the size, as the source spells it")
    add(
        "--occurrence",
        type=int,
        metavar="N",
        help="which of several definitions or matches, from 1",
    )


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.report.fields import change_json
    from tuner.report.summary import change_text
    from tuner.writeback.apply import set_constants

    if options.at and options.values[1:]:
        raise InputError("--at finds one value, so it takes one NAME=VALUE")
    values = [(name, _value(text)) for name, text in options.values]
    changes = set_constants(
        options.file, values, options.expect, options.occurrence, options.at, options.expression
    )
    if options.json:
        out.json({"file": str(options.file), "changes": [*map(change_json, changes)]})
    else:
        out.text(
            "\n".join(map(change_text, changes)) or f"{options.file}: it has those values already"
        )
    return 0


def _value(text: str) -> Value:
    with suppress(ValueError):
        return int(text, 0)
    with suppress(ValueError):
        if not text.isalpha():  # `inf` and `nan` may be choices
            return float(text)
    return {"true": True, "false": False}.get(text, text)
