"""Write one HTML page from stored runs. The page needs no network."""

import argparse
import os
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
    from tuner.store.results import stored_spaces

    spaces = stored_spaces(options.results, options.spaces)
    if not any(space.run or space.nights for space in spaces):
        raise InputError(f"{options.results}: none of the runs can be read")
    file, page = Path(options.out or options.results / _NAME), html_page(spaces)
    if options.out and (file.is_dir() or options.out.endswith(os.sep)):
        file /= _NAME
    files.put_out(file, page)
    if options.json:
        out.json({"file": str(file), "bytes": len(page), "spaces": [s.name for s in spaces]})
    else:
        out.text(f"wrote {file}: {counted(len(spaces), 'space')}, {len(page) / 1e6:.1f} MB")
    return 0
