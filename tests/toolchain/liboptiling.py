"""LerpClamp as a stand-in package runs it: the tiling of the sources that the package holds."""

import math
import re
import struct

_CORES, _LINE_BYTES = 40, 512


def launch(sources, case):
    """The blocks, the key, the tiling data and the time, and the constants that gave them."""
    text = "".join(file.read_text() for file in sorted(sources.iterdir()))
    values = {name: int(value) for name, value in re.findall(r"\b([A-Z_]+) = (\d+);", text)}
    elements, size = math.prod(case["input_shapes"][0]), int(case["input_dtypes"][0][-2:]) // 8
    line = _LINE_BYTES // size
    least = min(elements, values["MIN_ELEMENTS_PER_CORE"])
    share = math.ceil(max(math.ceil(elements / _CORES), least, line) / line) * line
    tile = min(values["TILE_BYTES"] // size, math.ceil(share / values["BUFFER_NUM"]))
    tile = math.ceil(tile / line) * line
    blocks = max(math.ceil(elements / share), 1)
    data = struct.pack("<qqif", elements, share, tile, case["attributes"]["weight"])
    time_us = 2 + 0.05 * blocks + 0.4 * math.ceil(share / tile) + share * size / 20_000
    return blocks, 0, data, time_us * (1.3 if values["BUFFER_NUM"] == 1 else 1), values
