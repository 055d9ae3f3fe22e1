"""The cost model as a back end. The op gives a plan's work, and the model its time."""

from collections.abc import Mapping, Sequence

from tuner.backends.protocol import Backend, BackendOptions, BuildRequest, Capabilities
from tuner.cost.calibration import Calibrated
from tuner.cost.model import time_us
from tuner.cost.terms import chip_of
from tuner.errors import InputError, NoModelledTime
from tuner.plan.planner import Tiling
from tuner.records import Evidence, Failure, Timing, Workload
from tuner.source.outline import digest
from tuner.space.space import Space
from tuner.store.calibrations import calibrated
from tuner.store.environment import Fact


def model_key(models: Mapping[str | None, Calibrated], workload: Workload) -> str | None:
    """Under which key `models_of` has a workload's model."""
    key = _own_key(workload) if workload.other_op else workload.soc
    return key if key in models else workload.soc


def _own_key(workload: Workload) -> str:
    return f"{workload.other_op} on {workload.soc}"


def models_of(space: Space) -> Mapping[str | None, Calibrated]:
    """The calibrated model for each SoC, and for each other operator whose own is different.

    The space has an op.
    """
    assert space.op is not None
    kernel, platforms = space.op.kernel_key, {w.soc: w.platform for w in space.workloads}
    for platform in platforms.values():
        try:
            chip_of(platform)
        except InputError as error:
            raise InputError(f"{space.file}: platform: {error}") from None
    models = {soc: calibrated(soc, platform, kernel) for soc, platform in platforms.items()}
    for key, workload in {_own_key(w): w for w in space.workloads if w.other_op}.items():
        kernel = space.op.op_of(workload.fields).kernel_key
        if (model := calibrated(workload.soc, workload.platform, kernel)) != models[workload.soc]:
            models[key] = model
    return models


class ModelBackend(Backend[None]):
    name = "model"
    capabilities = Capabilities(offline=True, analytic=True)
    evidence: Evidence = "modelled"
    exact = True

    def __init__(self, space: Space, options: BackendOptions) -> None:
        if space.op is None:
            raise InputError(f"{space.file}: op: missing, and the cost model needs one")
        for constant in space.constants:
            if constant.key not in space.op_sites.values():
                raise InputError(
                    f"{space.file}: constants.{constant.key}: the cost model cannot vary it, "
                    f"as neither its file nor a twin is in {space.op.folder}"
                )
        for workload, tiling in space.current_tilings():
            if tiling.uncounted:
                raise NoModelledTime(
                    f"{space.file}: {workload.label}: it has no modelled time, as "
                    f"{tiling.uncounted}; it can be tuned on a device, with --backend npu"
                )
        self.space, self._models = space, models_of(space)

    def facts(self) -> dict[str, str]:
        return {Fact.CALIBRATION: digest({str(soc): m.fit for soc, m in self._models.items()})}

    def build(self, request: BuildRequest) -> None:
        return None

    def measure(
        self, build: None, request: BuildRequest, workload: int, device: str | None
    ) -> Timing | Failure:
        return self.measure_many(build, request, [workload], device)[0]

    def measure_many(
        self, build: None, request: BuildRequest, workloads: Sequence[int], device: str | None
    ) -> list[Timing | Failure]:
        tilings = self.space.tilings(request.candidate, workloads, work=True)
        return [*map(self._timing, tilings, workloads)]

    def _timing(self, tiling: Tiling | Failure, workload: int) -> Timing | Failure:
        if isinstance(tiling, Failure):
            return tiling
        if tiling.work is None:
            return Failure(
                "unsupported", f"it has no modelled time: {tiling.uncounted or tiling.unsafe}"
            )
        model = self._models[model_key(self._models, self.space.workloads[workload])]
        return Timing((time_us(tiling.work, model.chip, model.terms),))
