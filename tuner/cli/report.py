"""Write one HTML page from stored runs. The page needs no network."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from tuner.cli.common import Output, add_results, add_stored_spaces
from tuner.errors import InputError

_NAME = "report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_stored_spaces(parser)
    parser.add_argument(
        "--out",
        metavar="PATH",
        help=f"a file, or an existing folder (default: {_NAME} in the results folder)",
    )
    add_results(parser)


def run(options: argparse.Namespace, out: Output) -> int:
    from tuner.io import files
    from tuner.report.page.render import html_page
    from tuner.report.text import counted
    from tuner.space.workspace import SPACES
    from tuner.store.discoveries import read_discoveries
    from tuner.store.results import StoredSpace, each_stored_space, no_run

    file = Path(options.out or options.results / _NAME)
    if options.out and (file.is_dir() or options.out.endswith(os.sep)):
        file /= _NAME
    discoveries, names = {} if options.spaces else read_discoveries(SPACES), list[str]()

    def spaces() -> Iterator[StoredSpace]:
        readable = False
        for space in each_stored_space(options.results, options.spaces):
            names.append(space.name)
            readable |= bool(space.run or space.nights)
            yield space
        if not (names or discoveries):
            raise no_run(options.results)
        if names and not readable:
            raise InputError(f"{options.results}: none of the runs can be read")

    page = html_page(spaces(), discoveries=discoveries, folder=file.parent)
    files.put_out(file, page)
    if options.json:
        out.json({"file": str(file), "bytes": len(page), "spaces": names})
    else:
        out.text(f"wrote {file}: {counted(len(names), 'space')}, {len(page) / 1e6:.1f} MB")
    return 0
