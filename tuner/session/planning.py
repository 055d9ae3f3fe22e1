"""Plan single inputs with an op, outside any run."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tuner import socs
from tuner.backends.model import modelled_states
from tuner.cost.calibration import Calibrated
from tuner.errors import InputError, unknown
from tuner.plan.given import given_value
from tuner.plan.load import is_compiled, load_planner
from tuner.plan.planner import Tiling, require
from tuner.records import Failure, Fields, Plan, Site, Workload
from tuner.space import hazards
from tuner.space.load import load_space, read_space_file
from tuner.space.reading import Reading
from tuner.space.workspace import RESULTS, SPACES, op_folder
from tuner.store.calibrations import calibrated
from tuner.store.refinements import refined
from tuner.values import Value, values_text

_log = logging.getLogger(__name__)


class Question(NamedTuple):
    """A workload that has been checked, and the constants to replace."""

    workload: Workload
    values: tuple[tuple[Site, Value], ...]


class OpPlanner:
    """What `tuner plan` asks of an op: inputs are checked, and the cost is modelled."""

    def __init__(self, op: str | Path, include: Sequence[Path] = ()) -> None:
        folder = op_folder(op)
        self._space_file, listed = _space_of(folder)
        self._op = load_planner(folder, include=include or listed)
        self._models: dict[str, Calibrated] = {}
        self._platforms: dict[object, tuple[str | None, Fields]] = {}
        self._sites: dict[tuple[str | None, str], Site] = {}
        self._asked_on: set[str] = set()

    def workload(self, fields: Fields, soc: str | None, overrides: Fields) -> Workload:
        """`overrides` are for the SoC's fields. An op that names SoCs has the first as default."""
        if (key := (soc, repr(overrides))) not in self._platforms:
            known = dict.fromkeys([*self._op.platform.names, *socs.FIELDS])
            for name in overrides:
                if name not in known:
                    raise InputError(f"platform: {unknown('field', name, known)}")
            family = overrides.get("family")
            usual = (s for s in self._op.socs if family in (None, socs.platform_of(s)["family"]))
            self._platforms[key] = self._platform(soc or next(usual, None), overrides)
        return Workload("", fields, *self._platforms[key])

    def question(self, workload: Workload, constants: Fields) -> Question:
        """Constants that are left out keep their current values."""
        for name in workload.fields:
            if name not in self._op.workload.names:
                raise InputError(unknown("field", name, self._op.workload.names))
        self._warn_if_unregistered(workload.soc)
        values = []
        for name, value in constants.items():
            if (key := (workload.soc, name)) not in self._sites:
                self._sites[key] = self._site(name, workload)
            try:
                values.append(given_value(self._sites[key], value))
            except InputError as error:
                raise InputError(f"constants.{name}: {error}") from None
        fields = self._op.workload.check(workload.fields)
        return Question(Workload("", fields, workload.soc, workload.platform), tuple(values))

    def plans(
        self, questions: Sequence[Question], cost: bool, safety: bool = True
    ) -> list[Plan | InputError]:
        """Those with equal constants share one call to the op."""
        numbers = defaultdict(list)
        for number, question in enumerate(questions):
            numbers[question.values].append(number)
        jobs = [
            (dict(values), [questions[n].workload for n in own]) for values, own in numbers.items()
        ]
        tilings: dict[int, Tiling | Failure] = {}
        for own, answers in zip(
            numbers.values(), self._op.tiling_batch(jobs, cost, safety), strict=True
        ):
            tilings.update(zip(own, answers, strict=True))
        plans: list[Plan | InputError] = []
        for number, (workload, values) in enumerate(questions):
            tiling = tilings[number]
            if isinstance(tiling, Failure) and tiling.kind == "cut":
                [[tiling]] = self._op.tiling_batch([(dict(values), [workload])], cost, safety)
            try:
                plans.append(self._plan(require(tiling), workload))
            except InputError as error:
                plans.append(error)
        return plans

    def plan(self, question: Question, cost: bool) -> Plan:
        [plan] = self.plans([question], cost)
        if isinstance(plan, InputError):
            raise plan
        return plan

    def workloads(self, texts: Mapping[str, str], soc: str | None) -> list[Workload]:
        """One from `field=text` pairs. The space with the op's name supplies what is not given."""
        file = self._space_file
        if file and not (texts and soc):
            usual = [w for w in load_space(file, [soc] if soc else ()).workloads if not w.other_op]
        elif texts and (name := soc or next(iter(self._op.socs), None)):
            usual = [self.workload({}, name.lower(), {})]
        else:
            file = SPACES / f"{self._op.folder.resolve().name}.toml"
            wanted = "a workload's fields" if self._op.socs else "a SoC and a workload's fields"
            raise InputError(f"there is no {file} for it to go by, so give {wanted}")
        if texts:
            fields = self._op.workload.parse(texts)
            op = self._op
            shown = op.shown(op.workload.check(fields)) if op.is_compiled else fields
            return [replace(usual[0], label=values_text(shown), fields=fields)]
        known = self._op.workload.names
        return [
            replace(w, fields={k: v for k, v in w.fields.items() if k in known}) for w in usual
        ]

    def _warn_if_unregistered(self, soc: str | None) -> None:
        """Once. A compiled operator refuses the SoC instead."""
        if soc and soc not in self._asked_on and not self._op.is_compiled:
            self._asked_on.add(soc)
            if cause := self._op.unregistered(soc):
                _log.warning("%s", cause)

    def _site(self, name: str, workload: Workload) -> Site:
        self._op.tiling_files([workload])
        if (file := self._space_file) and _needs_space(file, name):
            for site, key in load_space(file).op_sites.items():
                if key == name and (own := self._op.own(site)):
                    return own
        site = self._op.site_of(name, [workload])
        for twin, line in hazards.namesakes(site) if self._op.is_compiled else ():
            _log.warning("%s:%d: the kernel's own %s is not set", twin.file, line, name)
        return site

    def _platform(self, soc: str | None, overrides: Fields) -> tuple[str | None, Fields]:
        platform = {**(socs.platform_of(soc) if soc else {}), **overrides}
        try:
            return soc, self._op.platform.check(platform)
        except InputError as error:
            raise InputError(f"platform.{error}" + ("" if platform else "; name a SoC")) from None

    def _plan(self, tiling: Tiling, workload: Workload) -> Plan:
        if tiling.warning and not tiling.unsafe:
            _log.warning("%s: %s", self._op.folder, tiling.warning)
        modelled = None
        if tiling.work:
            if (key := repr((workload.soc, workload.platform))) not in self._models:
                start = calibrated(workload.soc, workload.platform, self._op.kernel_key)
                states = modelled_states(None)
                self._models[key] = refined(start, RESULTS, self._op, workload.soc, states)
            model = self._models[key]
            modelled = model.time_us(tiling.work)
        return Plan(
            tiling.fields,
            tiling.unsafe,
            modelled,
            tiling.work,
            tiling.uncounted,
            tiling.queue_depths,
        )


def _needs_space(file: Path, name: str) -> bool:
    """Whether only its space can say where a constant is, or of what kind."""
    with suppress(InputError, KeyError):
        table = read_space_file(file)[1].constants[name]
        given = table.values or (table.low, table.high, table.step)
        return bool(table.at) or any(type(value) is not int for value in given)
    return False


def _space_of(folder: Path) -> tuple[Path | None, list[Path]]:
    """The space with the op's name, and its `include`. An operator's namesake may be a port."""
    file = SPACES / f"{folder.resolve().name}.toml"
    if not (file.exists() and is_compiled(folder)):
        return file if file.exists() else None, []
    with suppress(InputError):
        reading, (_, table) = Reading(file), read_space_file(file)
        if table.op and reading.path(table.op).resolve() == folder.resolve():
            return file, [*map(reading.path, table.include)]
    return None, []
