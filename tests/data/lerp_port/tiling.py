"""A port of the shipped LerpClamp, as a user would write it."""

from math import prod
from typing import NamedTuple

MIN_ELEMENTS_PER_CORE = 1024
TILE_BYTES = 4096


class Workload(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    weight: float = 0.5


class Platform(NamedTuple):
    vector_cores: int


class Plan(NamedTuple):
    cores: int
    core_elements: int
    tile_elements: int
    weight: float


def plan(workload, platform):
    count, size = prod(workload.shape), 4 if workload.dtype == "float32" else 2
    line, least = 512 // size, min(count, MIN_ELEMENTS_PER_CORE)
    share = up(max(-(-count // platform.vector_cores), least, line), line)
    tile = min(TILE_BYTES // size, -(-share // 2))
    return Plan(max(-(-count // share), 1), share, up(tile, line), workload.weight)


def up(value, step):
    return -(-value // step) * step
