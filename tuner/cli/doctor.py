"""Say what this machine can run, and how to fix what is missing.

On an NPU it also builds a space, runs one workload twice, and reports the noise.
"""

import argparse
import sys

from tuner.cli.common import Output, add_address, add_spaces

_WIDTH = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spaces(parser)
    add_address(parser)


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.session.doctor import examine

    failed = False
    for finding in examine(options.spaces, options.address, lambda t: print(t, file=sys.stderr)):
        failed |= finding.status == "failed"
        if options.json:
            out.json(finding._asdict())
        else:
            start = f"{finding.status:8} {finding.check:{_WIDTH}} "
            out.text(start + finding.detail.replace("\n", "\n" + " " * len(start)))
    return int(failed)
