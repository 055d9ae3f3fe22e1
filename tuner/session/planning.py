"""Plan single inputs with an op, outside any run."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path

from tuner import socs
from tuner.cost.calibration import Calibrated
from tuner.cost.model import time_us
from tuner.errors import InputError, unknown
from tuner.plan.python import load_planner
from tuner.records import Fields, Plan, Site, Workload
from tuner.space.load import load_space
from tuner.space.workloads import describe
from tuner.space.workspace import SPACES, op_folder
from tuner.store.calibrations import calibrated


class OpPlanner:
    """What `tuner plan` asks of an op: inputs are checked, and the cost is modelled."""

    def __init__(self, op: str | Path) -> None:
        self._op = load_planner(op_folder(op))
        self._models: dict[str, Calibrated] = {}

    def plan(
        self,
        workload: Fields,
        platform: Fields,
        constants: Fields,
        cost: bool,
        soc: str | None = None,
    ) -> Plan:
        """Constants that are left out keep their current values. `soc` picks the calibration."""
        for name in workload:
            self._require_field(name)
        for name, value in constants.items():
            if isinstance(value, bool) or not isinstance(value, Integral):
                raise InputError(f"constants.{name}: should be an integer, not {value!r:.60}")
        workload = self._op.workload.check(workload)
        try:
            platform = self._op.platform.check(platform)
        except InputError as error:
            raise InputError(f"platform.{error}" + ("" if platform else "; name a SoC")) from None

        file = self._op.tiling_file
        values = {Site(file, name): int(value) for name, value in constants.items()}
        tiling = self._op.tiling(values, workload, platform, work=cost)
        modelled = None
        if tiling.work:
            if (key := repr((soc, platform))) not in self._models:
                self._models[key] = calibrated(soc, platform, self._op.kernel_key)
            model = self._models[key]
            modelled = time_us(tiling.work, model.chip, model.terms)
        return Plan(tiling.fields, tiling.unsafe, modelled)

    def platform(self, soc: str | None, overrides: Fields) -> Fields:
        known = dict.fromkeys([*self._op.platform.names, *socs.FIELDS])
        for name in overrides:
            if name not in known:
                raise InputError(f"platform: {unknown('field', name, known)}")
        return {**(socs.platform_of(soc) if soc else {}), **overrides}

    def workloads(self, texts: Mapping[str, str], soc: str | None) -> list[Workload]:
        """One from `field=text` pairs. The space with the op's name supplies what is not given."""
        file = SPACES / f"{self._op.folder.resolve().name}.toml"
        platform = socs.platform_of(soc) if soc else {}
        if texts and soc:
            usual = [Workload("", {}, soc.lower(), platform)]
        elif file.exists():
            usual = list(load_space(file, [soc] if soc else ()).workloads)
        else:
            raise InputError(f"there is no {file} to go by, so give a SoC and a workload's fields")
        if texts:
            fields = self._op.workload.parse(texts)
            return [replace(usual[0], label=describe(fields), fields=fields)]
        known = self._op.workload.names
        return [
            replace(w, fields={k: v for k, v in w.fields.items() if k in known}) for w in usual
        ]

    def _require_field(self, name: str) -> None:
        if name not in self._op.workload.names:
            raise InputError(unknown("field", name, self._op.workload.names))
