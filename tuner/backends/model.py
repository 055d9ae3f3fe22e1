"""The cost model as a back end. Its build is the op's source, run with the candidate."""

from tuner.backends.protocol import Backend, BuildRequest, Options
from tuner.cost.calibration import Calibrated
from tuner.cost.model import time_us
from tuner.cost.terms import chip_of
from tuner.errors import InputError
from tuner.op.variant import Tiling, Variant, as_failure
from tuner.records import Evidence, Failure, Timing, Workload
from tuner.source.outline import digest
from tuner.space.space import Space
from tuner.store.calibrations import calibrated


def models_of(space: Space) -> dict[str | None, Calibrated]:
    """By SoC. The space has an op."""
    assert space.op is not None
    kernel, platforms = space.op.kernel_key, {w.soc: w.platform for w in space.workloads}
    for platform in platforms.values():
        try:
            chip_of(platform)
        except InputError as error:
            raise InputError(f"{space.file}: platform: {error}") from None
    return {soc: calibrated(soc, platform, kernel) for soc, platform in platforms.items()}


class ModelBackend(Backend[Variant]):
    name = "model"
    evidence: Evidence = "modelled"
    exact = True

    def __init__(self, space: Space, options: Options) -> None:
        if space.op is None:
            raise InputError(f"{space.file}: op: missing, and the cost model needs one")
        for constant in space.constants:
            if constant.key not in space.op_sites.values():
                raise InputError(
                    f"{space.file}: constants.{constant.key}: the cost model cannot vary it, "
                    f"as neither its file nor a twin is in {space.op.folder}"
                )
        self.space, self.models = space, models_of(space)

    def grounds(self) -> dict[str, str]:
        return {"the calibration": digest({str(soc): m.fit for soc, m in self.models.items()})}

    def build(self, order: BuildRequest) -> Variant | Failure:
        try:
            return self.space.variant(order.candidate)
        except InputError as error:
            return Failure("build", str(error))

    def measure(
        self, build: Variant, order: BuildRequest, workload: Workload, device: str | None
    ) -> Timing | Failure:
        try:
            tiling = build.tile(workload.fields, workload.platform)
            return Timing((self.time_of(build, tiling, workload),))
        except InputError as error:
            return as_failure(error)

    def time_of(self, variant: Variant, tiling: Tiling, workload: Workload) -> float:
        model = self.models[workload.soc]
        return time_us(variant.work(tiling), model.chip, model.terms)
