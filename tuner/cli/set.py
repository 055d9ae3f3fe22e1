"""Rewrite constants in a file, and no other byte."""

import argparse
from pathlib import Path

from tuner.cli.common import Output, integer, integer_assignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a C++ or Python file")
    add(
        "values",
        nargs="+",
        type=integer_assignment,
        metavar="NAME=VALUE",
        help="all or none is set",
    )
    add("--expect", type=integer, metavar="OLD", help="refuse any other old value")
    add("--occurrence", type=int, metavar="N", help="which of several definitions, from 1")


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.report.fields import change_json
    from tuner.report.summary import change_text
    from tuner.writeback.apply import set_constants

    changes = set_constants(options.file, options.values, options.expect, options.occurrence)
    if options.json:
        out.json({"file": str(options.file), "changes": [*map(change_json, changes)]})
    else:
        out.text(
            "\n".join(map(change_text, changes)) or f"{options.file}: it has those values already"
        )
    return 0
