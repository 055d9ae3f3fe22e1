"""The cost model as a back end. Its build is the op's source, run with the candidate."""

from tuner.backends.protocol import Backend, Options, Order
from tuner.cost.model import terms_for, time_us
from tuner.errors import InputError
from tuner.op.variant import Tiling, Variant, as_failure
from tuner.records import Evidence, Failure, Timing, Workload
from tuner.space.space import Space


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
        self.space = space
        try:
            self._terms = {each.soc: terms_for(each.platform) for each in space.workloads}
        except InputError as error:
            raise InputError(f"{space.file}: platform: {error}") from None

    def build(self, order: Order) -> Variant | Failure:
        try:
            return self.space.variant(order.candidate)
        except InputError as error:
            return Failure("build", str(error))

    def measure(
        self, build: Variant, order: Order, workload: Workload, device: str | None
    ) -> Timing | Failure:
        try:
            tiling = build.tile(workload.fields, workload.platform)
            return Timing((self.time_of(build, tiling, workload),))
        except InputError as error:
            return as_failure(error)

    def time_of(self, variant: Variant, tiling: Tiling, workload: Workload) -> float:
        return time_us(variant.work(tiling), self._terms[workload.soc])
