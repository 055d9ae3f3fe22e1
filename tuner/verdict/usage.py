"""Where a measured run's time went, and on what machine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TimeSpent:
    """Where a measured run's time went."""

    seconds: float
    building_seconds: float  # summed over its builds
    build_count: int
    measuring_seconds: float  # summed over its devices
    parallel: bool  # whether those could overlap, so that they may add up to more than `seconds`
    resumed: bool  # if so, the time that its earlier measurements took is left out


@dataclass(frozen=True)
class MachineInfo:
    """What a measured run was built and timed on. Of a cluster's nodes, no load is known."""

    processor: str | None
    compilers: tuple[str, ...]  # those that the build likely ran
    cores: int | None = None
    load: tuple[float, float] | None = None  # the load average at the run's start and at its end
    busy_cores: float | None = None  # those that other processes took, if the host was timed
