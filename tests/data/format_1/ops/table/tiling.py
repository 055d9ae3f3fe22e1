"""Each workload lists its cost under each CHOICE. A cost of 0 is refused; below 0 is unsafe."""

from typing import NamedTuple

CHOICE = 1
SPARE = 5


class Workload(NamedTuple):
    costs: tuple[int, ...]


class Platform(NamedTuple):
    cpus: int


class Plan(NamedTuple):
    cost: int


def plan(workload, platform):
    if workload.costs[CHOICE] == 0:
        raise ValueError("no such choice")
    return Plan(workload.costs[CHOICE])
