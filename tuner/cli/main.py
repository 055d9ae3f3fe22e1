"""The `tuner` command."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from tuner.cli import (
    apply,
    calibrate,
    check,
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

_COMMANDS = {
    "init": init,
    "list": list_,
    "doctor": doctor,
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


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._told:
            self._told.add(message)
            # sys.stderr is looked up each time, since the progress bar stands in for it.
            print(f"warning: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    from tuner.source import journal

    log, handler = logging.getLogger("tuner"), _Warnings()
    log.addHandler(handler)
    try:
        journal.recover()
        out = Output(sys.stdout)
        # Whatever else prints, such as Ray or an op being debugged, must not spoil the results.
        with redirect_stdout(sys.stderr):
            status: int = options.run(options, out)
        return status
    except TunerError as error:
        return complain(error)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        return complain(TunerError(str(error)))
    except KeyboardInterrupt:
        print("tuner: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    finally:
        log.removeHandler(handler)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tuner",
        description="Tune the tiling constants of Ascend NPU operators, and write them back.",
        epilog="Exit status: 0 for any verdict, 1 if a space could not be tuned, "
        "2 for bad input or a refused edit.",
    )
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
