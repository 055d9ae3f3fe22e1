"""Gather the times of an op's plans. The op gives their work, as it does for `tune`."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from statistics import median

from tuner.cost.terms import chip_of, family_of
from tuner.cost.timed import Timed
from tuner.errors import InputError
from tuner.op.op import Inputs, Op
from tuner.op.variant import Tiling, Variant
from tuner.records import Fields, Site
from tuner.space.workloads import describe


class PlanTimes:
    """Candidates that give a workload the same plan are one timing."""

    def __init__(self, op: Op, inputs: Inputs) -> None:
        self.op, self.inputs = op, inputs
        self._name = op.kernel_key
        self._variant = lru_cache(maxsize=256)(self._load_variant)
        self._times: dict[Hashable, tuple[Timed, list[float]]] = {}

    def tiling(self, values: Mapping[Site, int], workload: Fields, platform: Fields) -> Tiling:
        workload = self.inputs.workload.check(workload)
        try:
            platform = self.inputs.platform.check(platform)
        except InputError as error:
            raise InputError(f"platform.{error}; is it the right SoC?") from None
        return self._variant(tuple(values.items())).tile(workload, platform)

    def unsafe(self, values: Mapping[Site, int], tiling: Tiling) -> str | None:
        return self._variant(tuple(values.items())).unsafe(tiling)

    def add(
        self,
        values: Mapping[Site, int],
        tiling: Tiling,
        soc: str | None,
        platform: Fields,
        project: str,
        time_us: float,
        place: str,
    ) -> None:
        work = self._variant(tuple(values.items())).work(tiling)
        size, chip = describe(tiling.workload._asdict()), chip_of(platform)
        key = project, soc, chip, size, tuple(tiling.plan), work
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

    def _load_variant(self, values: tuple[tuple[Site, int], ...]) -> Variant:
        return self.op.variant(dict(values))
