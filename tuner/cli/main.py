"""The `tuner` command."""

import argparse
import logging
import math
import shlex
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from typing import Self

from tuner.cli import (
    apply,
    calibrate,
    check,
    discover,
    doctor,
    export,
    import_,
    init,
    nightly,
    plan,
    plot,
    report,
    scan,
    tune,
)
from tuner.cli import list as list_
from tuner.cli import set as set_
from tuner.cli.common import Output, complain
from tuner.errors import TunerError
from tuner.io.urls import without_password

_COMMANDS = {
    "init": init,
    "list": list_,
    "doctor": doctor,
    "discover": discover,
    "tune": tune,
    "plan": plan,
    "apply": apply,
    "check": check,
    "set": set_,
    "scan": scan,
    "import": import_,
    "export": export,
    "calibrate": calibrate,
    "plot": plot,
    "report": report,
    "nightly": nightly,
}

_ECHO_SECONDS = 2  # `timeout` signals its child and then its group


class Stop:
    """Stop as Ctrl-C does, whoever asks: every `finally` runs, so nothing is left behind."""

    def __init__(self) -> None:
        self.signal: int | None = None  # the first that came
        self._last = -math.inf

    def __enter__(self) -> Self:
        wanted = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        heeded = (sent for sent in wanted if signal.getsignal(sent) != signal.SIG_IGN)  # nohup
        self._earlier = {sent: signal.signal(sent, self._raise) for sent in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for sent, handler in self._earlier.items():
            signal.signal(sent, handler or signal.SIG_DFL)

    def _raise(self, number: int, _: object) -> None:
        self.signal = self.signal or number
        if time.monotonic() - self._last > _ECHO_SECONDS:
            self._last = time.monotonic()
            raise KeyboardInterrupt


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._told:
            self._told.add(message)
            # sys.stderr is looked up each time, since the progress bar stands in for it.
            print(
                f"warning: {message}" if record.levelno > logging.INFO else message,
                file=sys.stderr,
            )


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # it would slow every other start

        print(f"tuner {version('tiling-tuner')}")
        parser.exit()


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = _parse(arguments)
    log, handler = logging.getLogger("tuner"), _Notes()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with Stop() as stop:
            try:
                return _run(options, stop)
            except BaseException as error:
                # A library that is interrupted may raise anything.
                if not (stop.signal or isinstance(error, KeyboardInterrupt)):
                    raise
                return _interrupted(stop.signal or signal.SIGINT, options, arguments)
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _run(options: argparse.Namespace, stop: Stop) -> int:
    from tuner.source import journal

    try:
        journal.recover()
        out = Output(sys.stdout)
        # Whatever else prints, such as Ray or an op being debugged, must not spoil the results.
        with redirect_stdout(sys.stderr):
            status: int = options.run(options, out)
        return status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE  # the reader has gone, as `head` does
    except (TunerError, OSError) as error:
        if stop.signal:
            raise
        return complain(error if isinstance(error, TunerError) else TunerError(str(error)))


def _interrupted(number: int, options: argparse.Namespace, arguments: Sequence[str]) -> int:
    from tuner.source import journal

    advice = (
        " before any run began, so there is nothing new to resume"
        if hasattr(options, "begun")
        else ""
    )
    if getattr(options, "begun", False):
        again = shlex.join(["tuner", *arguments, *([] if options.resume else ["--resume"])])
        again = without_password(again, options.storage or "")
        advice = f"; what was measured is kept. To go on: {again}"
    if options.run is discover.run:
        advice = "; the same command goes on from here"
    with suppress(TunerError, OSError):  # the next command will try again
        journal.recover()
    with suppress(OSError):  # the terminal may be gone
        print(f"tuner: interrupted{advice}", file=sys.stderr)
    return 128 + number


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tuner",
        description="Tune the tiling constants of Ascend NPU operators, and write them back.",
        epilog="Exit status: 0 for any verdict, 1 if a space could not be tuned, "
        "2 for bad input or a refused edit.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        summary = str(module.__doc__)
        command = commands.add_parser(
            name, help=summary.splitlines()[0], description=summary, allow_abbrev=False
        )
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object a line")
        command.set_defaults(run=module.run)
    if arguments and arguments[0] in _COMMANDS:
        # Only a command's own parser can take names after flags, as in `tune a --apply b`.
        return commands.choices[arguments[0]].parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments)
