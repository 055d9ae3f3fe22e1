"""Where a measured run's time went, and the machine that it was spent on."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from tuner.errors import InputError
from tuner.measure.log import MeasurementLog
from tuner.measure.problem import Problem, TimeBudget
from tuner.session.compilers import likely_compilers
from tuner.store.environment import Environment, Fact
from tuner.store.runs import RunFolder
from tuner.verdict.usage import MachineInfo, TimeSpent

_BUSY_SHARE = 1 / 3  # of the cores
_MIN_SECONDS = 2  # over less, one burst of another process would count as load

_log = logging.getLogger(__name__)


class HostLoad(NamedTuple):
    """This machine at one moment."""

    moment: float
    average: float  # over the last minute, which our own builds raise too
    others_seconds: float | None  # processor time, less that of this process and its commands

    @classmethod
    def now(cls) -> Self:
        others = None
        with suppress(OSError):  # only Linux has it
            user, nice, system = map(int, Path("/proc/stat").read_bytes().split()[1:4])
            others = (user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])
        return cls(time.monotonic(), round(os.getloadavg()[0], 2), others)

    def others_since(self, start: Self) -> float | None:
        """How many cores other processes kept busy, on average."""
        seconds = self.moment - start.moment
        if self.others_seconds is None or start.others_seconds is None or seconds < _MIN_SECONDS:
            return None
        return round(max(self.others_seconds - start.others_seconds, 0) / seconds, 2)


def time_spent(problem: Problem, log: MeasurementLog, budget: TimeBudget) -> TimeSpent | None:
    if problem.backend.evidence != "measured":
        return None
    command = problem.space.command
    builds = log.devices.builders.durations if command and command.build else []
    return TimeSpent(
        seconds=round(time.monotonic() - budget.start, 3),
        building_seconds=round(sum(builds), 3),
        build_count=len(builds),
        measuring_seconds=round(log.device_seconds, 3),
        parallel=log.devices.slots > 1,
        resumed=log.earlier.used > 0,
    )


def machine_info(problem: Problem, folder: RunFolder, start: HostLoad) -> MachineInfo | None:
    """Warns if this machine is what was timed, and other processes kept it busy."""
    backend, space, end = problem.backend, problem.space, HostLoad.now()
    if backend.evidence != "measured":
        return None
    environment = Environment({}, {}, {})
    with suppress(InputError):  # a name is never worth a verdict
        environment = folder.environment() or environment
    processor = environment.facts.get(Fact.PROCESSOR)
    compilers = likely_compilers(space, environment, backend.capabilities.npus)
    if any(device.node for device in backend.devices()):
        return MachineInfo(processor, compilers)  # the driver's load says nothing of the nodes
    # Elsewhere Ray may run the commands, and its processes would count as others.
    others = end.others_since(start) if backend.capabilities.host else None
    cores = os.cpu_count() or 1
    if others and others >= _BUSY_SHARE * cores:
        _log.warning(
            "%s: other processes kept %.1f of this machine's %d cores busy while it was timed; "
            "an idle machine may give another verdict",
            space.name,
            others,
            cores,
        )
    return MachineInfo(processor, compilers, cores, (start.average, end.average), others)
