"""Put several pictures in one file."""

import io
import re
from collections.abc import Sequence
from xml.etree import ElementTree

from PIL import Image

from tuner.errors import InputError
from tuner.report.pictures.catalogue import Picture

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_MAX_PIXELS = 85_000_000  # Pillow, for one, warns of a larger picture

Placed = Sequence[tuple[Picture, int, int]]


def sheet(groups: Sequence[Sequence[Picture]], format: str) -> bytes:
    """Each group starts a new row, unless each is one picture."""
    pictures = [each for group in groups for each in group]
    if len(pictures) == 1:
        return pictures[0].data
    if all(len(group) <= 1 for group in groups):
        groups = [pictures]
    columns = 2 if max(map(len, groups)) <= 4 else 3
    across, top = max(each.size[0] for each in pictures), 0
    placed = []
    for row in (g[n : n + columns] for g in groups for n in range(0, len(g), columns)):
        placed += [(each, n * across, top) for n, each in enumerate(row)]
        top += max(each.size[1] for each in row)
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
        _set_apart(part, f"p{number}-")
        whole.append(part)
    data: bytes = ElementTree.tostring(whole, encoding="utf-8", xml_declaration=True)
    return data


def _box(size: tuple[int, int]) -> dict[str, str]:
    return {"width": str(size[0]), "height": str(size[1])}


def _set_apart(part: ElementTree.Element, prefix: str) -> None:
    """Every picture numbers its ids from 1, and a document needs them unique."""
    for element in part.iter():
        for name, value in element.items():
            pattern = "^" if name == "id" else "^#" if name.endswith("href") else r"url\(#"
            element.set(name, re.sub(pattern, rf"\g<0>{prefix}", value))
