"""The cost model as a back end. The op gives a plan's work, and the model its time."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tuner.backends.protocol import Backend, BackendOptions, BuildRequest, Capabilities
from tuner.cost.calibration import Calibrated
from tuner.cost.terms import chip_of
from tuner.errors import InputError, NoModelledTime
from tuner.plan.planner import Tiling
from tuner.records import Evidence, Failure, L2State, Timing, Workload
from tuner.source.outline import digest
from tuner.space.schema import NpuTable
from tuner.space.space import Space
from tuner.store.calibrations import calibrated
from tuner.store.environment import Fact
from tuner.store.refinements import refined


def model_key(models: Mapping[str | None, Calibrated], workload: Workload) -> str | None:
    """Under which key `models_of` has a workload's model."""
    key = _own_key(workload) if workload.other_op else workload.soc
    return key if key in models else workload.soc


def _own_key(workload: Workload) -> str:
    return f"{workload.other_op} on {workload.soc}"


def models_for(backend: Backend[Any], results: Path) -> Mapping[str | None, Calibrated]:
    """The models that time a back end's space, or that guide its search. There may be none.

    Only an NPU's search takes a refined one, and only of its own L2 state. A replay gives one
    verdict for a seed, whatever the results hold.
    """
    if isinstance(backend, ModelBackend):
        return backend.models
    try:
        states = [backend.l2] if backend.l2 else []
        return models_of(backend.space, results, states) if backend.space.op else {}
    except InputError:  # here they are only a hint
        return {}


def modelled_states(space: Space | None) -> list[L2State]:
    """The L2 states to model, the first that has a refinement: as it is measured, or else cold."""
    return [*dict.fromkeys([((space and space.npu) or NpuTable()).l2_state, "cold"])]


def models_of(
    space: Space, results: Path | None = None, states: Sequence[L2State] = ()
) -> Mapping[str | None, Calibrated]:
    """The calibrated model for each SoC, and for each other operator whose own is different.

    The space has an op, whose own are refined if `results` has that for one of the `states`.
    """
    assert space.op is not None
    kernel, platforms = space.op.kernel_key, {w.soc: w.platform for w in space.workloads}
    for platform in platforms.values():
        try:
            chip_of(platform)
        except InputError as error:
            raise InputError(f"{space.file}: platform: {error}") from None
    models = {soc: calibrated(soc, platform, kernel) for soc, platform in platforms.items()}
    if results:
        models = {soc: refined(m, results, space.op, soc, states) for soc, m in models.items()}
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
        self.space, self.models = space, models_of(space, options.results, modelled_states(space))

    def facts(self) -> dict[str, str]:
        return {Fact.CALIBRATION: digest({str(soc): m.fit for soc, m in self.models.items()})}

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
        model = self.models[model_key(self.models, self.space.workloads[workload])]
        return Timing((model.time_us(tiling.work),))
