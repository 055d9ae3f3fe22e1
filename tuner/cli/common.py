"""Arguments and output that several commands share."""

import argparse
import json
import sys
from collections.abc import Mapping

from tuner.errors import TunerError


def add_spaces(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "spaces",
        nargs="*",
        default=[],
        metavar="SPACE",
        help="a name under search_spaces/, or a path (default: all)",
    )


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} should be NAME=VALUE")
    return name.strip(), value


def integer(text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} should be an integer, like 512 or 0x200"
        ) from None


def integer_assignment(text: str) -> tuple[str, int]:
    name, value = assignment(text)
    return name, integer(value)


def print_json(fields: Mapping[str, object]) -> None:
    print(json.dumps(fields), flush=True)


def complain(error: TunerError) -> int:
    print(f"tuner: {error}", file=sys.stderr)
    return error.exit_status
