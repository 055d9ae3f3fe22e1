"""Up to LIMIT elements take a path that starts sooner and runs slower. From 4000, it loses."""

from typing import NamedTuple

LIMIT = 500
SPARE = 0


class Workload(NamedTuple):
    n: int
    dtype_bytes: int = 4


class Platform(NamedTuple):
    cpus: int


class Plan(NamedTuple):
    n: int
    small: bool


def plan(workload, platform):
    return Plan(workload.n, workload.n <= LIMIT)
