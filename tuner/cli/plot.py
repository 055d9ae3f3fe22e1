"""Draw pictures from stored runs, as PNG or SVG."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from tuner.cli.common import Output, add_results, add_stored_spaces
from tuner.errors import InputError, unknown
from tuner.report.pictures import ALL_KINDS, FORMATS

if TYPE_CHECKING:
    from tuner.report.pictures.gallery import SpacePictures

_FOLDER = "plots"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_stored_spaces(parser)
    parser.add_argument(
        "--out",
        metavar="PATH",
        help="a folder, for a file a picture; or a .png or .svg file, for all in one "
        f"(default: {_FOLDER} in the results folder)",
    )
    parser.add_argument("--format", choices=FORMATS, help="default: the file's, or else png")
    parser.add_argument(
        "--kind",
        action="append",
        default=[],
        metavar="KIND[,KIND]",
        help=f"draw only these, of {', '.join(ALL_KINDS)} (default: all)",
    )
    parser.add_argument(
        "--pair",
        metavar="X,Y",
        help="the heat map's constants, across and up (default: the two that matter most)",
    )
    add_results(parser)


def run(options: argparse.Namespace, out: Output) -> int:
    kinds, pair = _kinds(options.kind), _pair(options.pair)
    from tuner.report.pictures.gallery import gallery
    from tuner.report.pictures.output import parse_target, write
    from tuner.report.text import counted
    from tuner.store.results import stored_spaces

    to = parse_target(options.out or str(options.results / _FOLDER), options.format)
    spaces = stored_spaces(options.results, options.spaces)
    drawn = gallery(spaces, kinds, to.format, pair, required_of_all=bool(options.spaces))
    for result, files in zip(drawn, write(to, drawn), strict=True):
        if options.json:
            out.json(_fields(result, files))
            continue
        lines = [f"wrote {file}" for file in files if not to.one_file]
        lines += [
            f"skipped {k} of {result.space.name}: {why}" for k, why in result.skipped.items()
        ]
        for line in lines:
            out.text(line)
    if to.one_file and not options.json:
        out.text(f"wrote {to.path}: {counted(sum(len(e.pictures) for e in drawn), 'picture')}")
    return 0


def _kinds(lists: list[str]) -> list[str]:
    kinds = [kind.strip() for text in lists for kind in text.split(",")]
    for kind in kinds:
        if kind not in ALL_KINDS:
            raise InputError(f"--kind: {unknown('kind', kind, ALL_KINDS)}")
    return kinds


def _pair(text: str | None) -> tuple[str, str] | None:
    if text is None:
        return None
    names = [name.strip() for name in text.split(",")]
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise InputError(f"--pair: {text!r} should be two different constants, as X,Y")
    return names[0], names[1]


def _fields(drawn: "SpacePictures", files: list[Path]) -> dict[str, object]:
    stored = drawn.space.run
    return {
        "space": drawn.space.name,
        "run": str(stored.verdict.run) if stored else None,
        "pictures": [
            {"kind": p.kind, "file": str(file), "evidence": p.evidence, "caption": p.caption}
            for p, file in zip(drawn.pictures, files, strict=True)
        ],
        "skipped": drawn.skipped,
    }
