"""Read a profiler's cells of shapes and of data types."""

import re
from math import prod

from tuner.ascend.launch import Tensor
from tuner.io import limits

_DTYPES = {"float": "float32", "bf16": "bfloat16", "double": "float64"}
_NOT_RECORDED = ("", "N/A", "NA")


def parse_tensors(shapes: str, dtypes: str) -> tuple[Tensor, ...]:
    """Parse the cells of shapes and of data types, each split by `;`. Raises `ValueError`."""
    shapes, dtypes = shapes.strip(), dtypes.strip('" ')
    typed = dtypes.upper() not in _NOT_RECORDED
    # A lone scalar is a pair of quotes with nothing between them.
    if shapes.strip('"').upper() in _NOT_RECORDED and not (typed and shapes == '""'):
        return ()
    read = [_shape(text, shapes) for text in shapes.strip('"').split(";")]
    if not typed:
        return tuple(Tensor(shape, None) for shape in read)
    names = dtypes.split(";")
    if len(names) != len(read):
        raise ValueError(f"it has {len(read)} shapes and {len(names)} data types")
    return tuple(map(Tensor, read, map(_dtype, names)))


def _shape(text: str, cell: str) -> tuple[int, ...]:
    lengths = text.strip("[]() ")
    if not re.fullmatch(r"(-?\d{1,19}(\s*,\s*-?\d{1,19})*)?", lengths):
        raise ValueError(f"{cell!r:.60} is not a list of shapes")
    shape = tuple(map(int, lengths.split(","))) if lengths else ()
    if (
        len(shape) > limits.DIMENSIONS
        or prod(filter(None, shape)).bit_length() > limits.INTEGER_BITS
    ):
        raise ValueError(f"{cell!r:.60} has a shape that no tensor can have")
    return shape


def _dtype(text: str) -> str:
    name = text.strip().lower().removeprefix("dt_") or "undefined"
    return _DTYPES.get(name, name)
