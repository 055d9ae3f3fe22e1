"""Each workload lists its work under each CHOICE, as `field=count` words."""

from typing import NamedTuple

CHOICE = 0


class Workload(NamedTuple):
    works: tuple[str, ...]


class Platform(NamedTuple):
    vector_cores: int


class Plan(NamedTuple):
    work: str


def plan(workload, platform):
    return Plan(workload.works[CHOICE])
