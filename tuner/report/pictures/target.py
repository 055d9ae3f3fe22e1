"""Where pictures go: a folder with a file for each, or one file for all."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.io import files
from tuner.report.pictures.gallery import Drawn
from tuner.report.pictures.kinds import FORMATS
from tuner.report.pictures.sheet import sheet

# Whoever names one of these wants a file, and would be puzzled by a folder.
_OTHER_FORMATS = ("pdf", "jpg", "jpeg", "gif", "webp", "tif", "tiff", "bmp", "eps", "ps", "html")
_MAX_STEM = 200  # bytes; a file's name has room for 255


class Target(NamedTuple):
    path: Path
    format: str
    one_file: bool


def target(out: str, format: str | None) -> Target:
    path = Path(out)
    suffix = path.suffix.lower().removeprefix(".")
    if not (path.is_dir() or out.endswith(os.sep)):
        if suffix in FORMATS:
            if format not in (None, suffix):
                raise InputError(f"{out}: its name says {suffix}, but --format says {format}")
            return Target(path, suffix, one_file=True)
        if suffix in _OTHER_FORMATS or path.exists():
            raise InputError(f"{out}: --out takes a folder, or a file ending in .png or .svg")
    return Target(path, format or "png", one_file=False)


def write(to: Target, drawn: Sequence[Drawn]) -> list[list[Path]]:
    """Each picture's file. If one cannot be written, none is."""
    if to.one_file:
        files.replace({to.path: sheet([each.pictures for each in drawn], to.format)})
        return [[to.path] * len(each.pictures) for each in drawn]
    named = [
        {to.path / f"{stem}-{picture.kind}.{to.format}": picture.data for picture in each.pictures}
        for each, stem in zip(drawn, _stems(drawn), strict=True)
    ]
    files.replace({file: data for each in named for file, data in each.items()})
    return [[*each] for each in named]


def _stems(drawn: Sequence[Drawn]) -> list[str]:
    """The space's name, and the run's too where a space comes twice."""
    names, stems = [each.space.name for each in drawn], list[str]()
    for number, (space, *_) in enumerate(drawn, start=1):
        name = space.name
        if space.run and names.count(name) > 1:
            name += f"-{space.run.verdict.run.resolve().name}"
        stem = re.sub(r"[^\w.+-]", "_", name).encode()[:_MAX_STEM].decode(errors="ignore")
        while stem in stems:
            stem += f"-{number}"
        stems.append(stem)
    return stems
