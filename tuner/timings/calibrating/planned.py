"""Gather the times of an op's plans. The op gives their work, as it does for `tune`."""

from collections.abc import Hashable, Mapping
from statistics import median

from tuner.cost.terms import chip_of, family_of
from tuner.cost.timed import Timed
from tuner.errors import InputError
from tuner.plan.planner import Planner, Tiling
from tuner.records import Fields, Site
from tuner.space.workloads import describe


class PlanTimes:
    """Candidates that give a workload the same plan are one timing."""

    def __init__(self, op: Planner) -> None:
        self.op = op
        self._name = op.kernel_key
        self._times: dict[Hashable, tuple[Timed, list[float]]] = {}

    def tiling(self, values: Mapping[Site, int], workload: Fields, platform: Fields) -> Tiling:
        workload = self.op.workload.check(workload)
        try:
            platform = self.op.platform.check(platform)
        except InputError as error:
            raise InputError(f"platform.{error}; is it the right SoC?") from None
        return self.op.tiling(values, workload, platform, work=True)

    def add(
        self,
        tiling: Tiling,
        soc: str | None,
        platform: Fields,
        project: str,
        time_us: float,
        place: str,
    ) -> None:
        work = tiling.work
        assert work is not None
        size, chip = describe(tiling.inputs), chip_of(platform)
        key = project, soc, chip, size, repr(tiling.fields), work
        if key not in self._times:
            timed = Timed(
                work=work,
                chip=chip,
                time_us=time_us,
                soc=soc,
                family=family_of(platform),
                project=project,
                operator=self._name,
                kernel=(project, soc, self._name),
                binary=None,
                size=size,
                place=place,
                sweep=f"{self._name} {size}, from {project}"
                + f" on {soc}" * (str(soc) not in project),
            )
            self._times[key] = timed, []
        self._times[key][1].append(time_us)

    def timings(self) -> list[Timed]:
        return [timed._replace(time_us=median(times)) for timed, times in self._times.values()]
