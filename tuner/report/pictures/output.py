"""Write pictures: a folder with a file for each, or one sheet that holds them all."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from PIL import Image

from tuner.errors import InputError
from tuner.io import files
from tuner.report.pictures import FORMATS
from tuner.report.pictures.gallery import Picture, SpacePictures

# Whoever names one of these wants a file, and would be puzzled by a folder.
_OTHER_FORMATS = ("pdf", "jpg", "jpeg", "gif", "webp", "tif", "tiff", "bmp", "eps", "ps", "html")
_MAX_STEM = 200  # bytes; a file's name has room for 255

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_MAX_PIXELS = 85_000_000  # Pillow, for one, warns of a larger picture

Placed = Sequence[tuple[Picture, int, int]]


class Target(NamedTuple):
    path: Path
    format: str
    one_file: bool


def parse_target(out: str, format: str | None) -> Target:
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


def write(to: Target, drawn: Sequence[SpacePictures]) -> list[list[Path]]:
    """Each picture's file. If one cannot be written, none is."""
    if to.one_file:
        files.replace({to.path: _sheet([result.pictures for result in drawn], to.format)})
        return [[to.path] * len(result.pictures) for result in drawn]
    named = [
        {
            to.path / f"{stem}-{picture.kind}.{to.format}": picture.data
            for picture in result.pictures
        }
        for result, stem in zip(drawn, _stems(drawn), strict=True)
    ]
    files.replace({file: data for by_file in named for file, data in by_file.items()})
    return [[*by_file] for by_file in named]


def _stems(drawn: Sequence[SpacePictures]) -> list[str]:
    """The space's name, and the run's too where a space comes twice."""
    names, stems = [result.space.name for result in drawn], list[str]()
    for number, (space, *_) in enumerate(drawn, start=1):
        name = space.name
        if space.run and names.count(name) > 1:
            name += f"-{space.run.verdict.run.resolve().name}"
        stem = re.sub(r"[^\w.+-]", "_", name).encode()[:_MAX_STEM].decode(errors="ignore")
        while stem in stems:
            stem += f"-{number}"
        stems.append(stem)
    return stems


def _sheet(groups: Sequence[Sequence[Picture]], format: str) -> bytes:
    """Each group starts a new row, unless each is one picture."""
    pictures = [picture for group in groups for picture in group]
    if len(pictures) == 1:
        return pictures[0].data
    if all(len(group) <= 1 for group in groups):
        groups = [pictures]
    columns = 2 if max(map(len, groups)) <= 4 else 3
    across, top = max(picture.size[0] for picture in pictures), 0
    placed = []
    for row in (g[n : n + columns] for g in groups for n in range(0, len(g), columns)):
        placed += [(picture, n * across, top) for n, picture in enumerate(row)]
        top += max(picture.size[1] for picture in row)
    return (_svg if format == "svg" else _png)(placed, (columns * across, top))


def _png(placed: Placed, size: tuple[int, int]) -> bytes:
    if size[0] * size[1] > _MAX_PIXELS:
        raise InputError(
            f"{len(placed)} pictures are too many for one PNG; give --out a folder, or use --kind"
        )
    whole = Image.new("RGB", size, "white")
    for picture, left, top in placed:
        whole.paste(Image.open(io.BytesIO(picture.data)), (left, top))
    whole.save(stream := io.BytesIO(), format="png")
    return stream.getvalue()


def _svg(placed: Placed, size: tuple[int, int]) -> bytes:
    ElementTree.register_namespace("", _SVG)
    ElementTree.register_namespace("xlink", _XLINK)
    whole = ElementTree.Element(f"{{{_SVG}}}svg", _box(size), viewBox=f"0 0 {size[0]} {size[1]}")
    ElementTree.SubElement(whole, f"{{{_SVG}}}rect", _box(size), fill="white")
    for number, (picture, left, top) in enumerate(placed):
        part = ElementTree.fromstring(picture.data)
        part.attrib.update(_box(picture.size), x=str(left), y=str(top))
        _prefix_ids(part, f"p{number}-")
        whole.append(part)
    data: bytes = ElementTree.tostring(whole, encoding="utf-8", xml_declaration=True)
    return data


def _box(size: tuple[int, int]) -> dict[str, str]:
    return {"width": str(size[0]), "height": str(size[1])}


def _prefix_ids(part: ElementTree.Element, prefix: str) -> None:
    """Every picture numbers its ids from 1, and a document needs them unique."""
    for element in part.iter():
        for name, value in element.items():
            pattern = "^" if name == "id" else "^#" if name.endswith("href") else r"url\(#"
            element.set(name, re.sub(pattern, rf"\g<0>{prefix}", value))
