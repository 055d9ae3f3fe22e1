"""What several commands share: standard output, arguments, and the types that parse them."""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from tuner.errors import TunerError
from tuner.values import Value

if TYPE_CHECKING:
    from tuner.session.settings import Settings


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
    """Print an error, and return its exit status."""
    print(f"tuner: {error}", file=sys.stderr)
    return error.exit_status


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


def add_workers(
    parser: argparse.ArgumentParser, task: str = "a device or else a whole space"
) -> None:
    parser.add_argument(
        "--workers",
        type=_workers,
        metavar="auto|0|N",
        help=f"Ray actors, each with {task}; 0 runs without Ray "
        "(default: auto, one a device or a core, where that saves time)",
    )


def add_include(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--include",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="another tree to search for an Ascend C operator's headers and sources",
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


def add_set(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_value_assignment,
        metavar="NAME=VALUE",
        help=meaning,
    )


def add_allow_modelled(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-modelled",
        action="store_true",
        help="let a modelled verdict write C++ too, and replace a measured one",
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `tune` and `nightly`, which `settings_of` reads."""
    parser.set_defaults(begun=False)  # until there is something to resume
    add = parser.add_argument
    add("--apply", action="store_true", help="write each verdict back, and record it")
    add_allow_modelled(parser)
    add(
        "--allow-failing-current",
        action="store_true",
        help="if the current constants fail, choose the best that work, and claim no speedup",
    )
    add(
        "--resume",
        action="store_true",
        help="go on from each space's latest run, with those of its times that still hold",
    )
    add(
        "--backend",
        metavar="NAME",
        help="model, replay, command, cpu or npu (default: the space's)",
    )
    add(
        "--replay",
        type=Path,
        metavar="FILE",
        help="take the times from this CSV, Kernel Tuner cache or T4 file",
    )
    add(
        "--soc",
        action="append",
        default=[],
        metavar="NAME",
        help="such as ascend910b2; repeat it for several (default: the space's)",
    )
    add(
        "--trials",
        type=int,
        metavar="N",
        help="the most candidates a space, the current one included "
        "(default: on the model, all of up to 20,000; otherwise 100)",
    )
    add("--measurements", type=int, metavar="N", help="the most measurements in a space's search")
    add("--time", type=float, metavar="SECONDS", help="for the whole command")
    add(
        "--pairs",
        type=int,
        default=200,
        metavar="N",
        help="the most pairs of runs for a finalist on a workload, if times are noisy "
        "(default: 200)",
    )
    add("--seed", type=int, default=0, metavar="N", help="of the whole run (default: 0)")
    add(
        "--warm-start",
        action=argparse.BooleanOptionalAction,
        help="first try what earlier runs found (default: in nightly, or if times are measured)",
    )
    add(
        "--sampler",
        default="auto",
        metavar="auto|gp|tpe|random|grid",
        help="auto is gp, a Gaussian process, for part of a space, and random for all of it",
    )
    add(
        "--storage",
        metavar="URL",
        help="also write each run to this Optuna database as it goes, such as sqlite:///tuner.db",
    )
    add_workers(parser)
    add_address(parser)
    add_results(parser)


def settings_of(options: argparse.Namespace) -> "Settings":
    from tuner.search.storage import check_storage
    from tuner.session.settings import Settings

    given: dict[str, Any] = vars(options) | {"socs": tuple(options.soc)}
    settings = Settings(**{f.name: given[f.name] for f in fields(Settings) if f.name in given})
    if settings.storage is not None:
        check_storage(settings.storage)
    return settings


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} should be NAME=VALUE")
    return name.strip(), value


def _value_assignment(text: str) -> tuple[str, Value]:
    """`NAME=VALUE`. A value that is no number and no bool is a choice."""
    name, value = assignment(text)
    with suppress(ValueError):
        return name, int(value, 0)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?", value, re.IGNORECASE):
        return name, float(value)
    return name, {"true": True, "false": False}.get(value.lower(), value)


def _workers(text: str) -> int | None:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} should be auto, 0 or a number of workers")
    return None if text == "auto" else int(text)
