"""Arguments and output that several commands share."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from tuner.errors import TunerError


def add_spaces(
    parser: argparse.ArgumentParser,
    meaning: str = "a name under search_spaces/, or a path (default: all)",
) -> None:
    parser.add_argument("spaces", nargs="*", default=[], metavar="SPACE", help=meaning)


def add_stored_spaces(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser, "a space, for its latest run, or a run's folder (default: all)")


def add_results(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--results",
        type=Path,
        default=Path("results"),
        metavar="DIR",
        help="the folder of runs and accepted records (default: results)",
    )


def add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--address", metavar="HOST:PORT", help="join this Ray cluster, and use its NPU resources"
    )


def add_field(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--field",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=VALUE",
        help="a workload's field that the input does not show, such as shape=64,64",
    )


def add_allow_modelled(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-modelled",
        action="store_true",
        help="let a modelled verdict write C++ too, and replace a measured one",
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


class Output:
    """Standard output, which carries results and nothing else."""

    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, TextIOWrapper):
            # A path is no reason to fail, in any locale.
            stream.reconfigure(errors="backslashreplace")
        self._stream = stream

    def text(self, *lines: str) -> None:
        with self._writing():
            print(*lines, sep="\n", file=self._stream, flush=True)

    def json(self, fields: Mapping[str, object]) -> None:
        self.text(json.dumps(fields))

    def raw(self, data: bytes) -> None:
        with self._writing():
            self._stream.buffer.write(data)
            self._stream.flush()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python would try again on its way out, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise TunerError(f"standard output cannot be written: {error.strerror}") from None


def complain(error: TunerError) -> int:
    print(f"tuner: {error}", file=sys.stderr)
    return error.exit_status
