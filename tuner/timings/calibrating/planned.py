"""Gather the times of an op's plans, and read them from stored runs. The op gives their work."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from tuner.cost.terms import chip_of, family_of
from tuner.cost.timed import Timed
from tuner.errors import InputError
from tuner.plan.planner import Planner, Tiling, Values
from tuner.records import Fields, L2State, socs_of
from tuner.space.dictionary import stored_dictionary
from tuner.space.fingerprint import plan_digest
from tuner.space.load import load_space
from tuner.space.reading import shortened
from tuner.space.space import Space
from tuner.space.workspace import space_file
from tuner.store.runs import RunFolder, RunSubject
from tuner.store.samples import LogLine, read_samples
from tuner.values import values_text


class PlanTimes:
    """Pools an op's measurements: candidates that give a workload one plan are one timing."""

    def __init__(self, op: Planner) -> None:
        self.op = op
        self._name = op.kernel_key
        self._times: dict[Hashable, tuple[Timed, list[float]]] = {}

    def tiling(self, values: Values, workload: Fields, platform: Fields) -> Tiling:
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
        l2: L2State | None,
    ) -> None:
        if (work := tiling.work) is None:
            raise InputError(f"its work is not known: {tiling.uncounted or tiling.unsafe}")
        size, chip = values_text(tiling.inputs), chip_of(platform)
        key = project, soc, l2, chip, size, repr(tiling.fields), work
        if key not in self._times:
            on_soc = "" if str(soc) in project else f" on {soc}"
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
                l2=l2,
                sweep=f"{self._name} {size}, from {project}{on_soc}",
            )
            self._times[key] = timed, []
        self._times[key][1].append(time_us)

    def timings(self) -> list[Timed]:
        return [timed._replace(time_us=median(times)) for timed, times in self._times.values()]


def is_run(folder: Path) -> bool:
    return (folder / "run.json").exists()


def runs_on_devices(folder: Path) -> list[Path]:
    """The runs under a results folder, or a space's, that timed an NPU or the host."""
    runs = sorted(f.parent for pattern in ("*", "*/*") for f in folder.glob(f"{pattern}/run.json"))
    subjects = ((run, RunFolder(run).info().subject) for run in runs)
    return [run for run, subject in subjects if subject.backend in ("npu", "cpu")]


def add_run(run: Path, gathered: dict[Path, PlanTimes]) -> None:
    """`gathered` is by op, so that several runs of one plan are pooled."""
    info = RunFolder(run).info()
    subject = info.subject
    logged = read_samples(run, len(subject.workloads))
    if logged[0].evidence == "modelled":
        raise InputError(f"{run}: its times are the model's own; calibrate on measured ones")
    space = _as_it_was(run, shortened(run / info.space_file), subject)
    if set(space.keys) != set(logged[0].candidate):
        raise InputError(f"{run}: {space.file} no longer has the run's constants")
    assert space.op is not None
    if (folder := space.op.folder.resolve()) not in gathered:
        gathered[folder] = PlanTimes(space.op)
    times, l2 = gathered[folder], RunFolder(run).l2()
    sites = {times.op.own(site) or site: key for site, key in space.op_sites.items()}
    for number, line in usable_lines(space, logged).items():
        workload = subject.workloads[line.workload]
        values = {site: line.candidate[key] for site, key in sites.items()}
        project = f"runs on {workload.soc or 'an unnamed SoC'}"
        place = f"{run / 'samples.jsonl'}:{number}"
        try:
            tiling = times.tiling(values, workload.fields, workload.platform)
            time_us = median(line.samples_us)
            times.add(
                tiling, workload.soc, workload.platform, project, time_us, place, line.l2 or l2
            )
        except InputError as error:
            raise InputError(f"{place}: {error}") from None


def usable_lines(space: Space, logged: Sequence[LogLine]) -> dict[int, LogLine]:
    """Those whose time is that of their plan's work, by their number in the log."""
    # Under another value of a constant that the op does not see, such as a flag, it is not.
    unseen = {c.key: c.current for c in space.constants if c.key not in space.op_sites.values()}
    # A wrong candidate may be quick for skipping work, also where no check showed it.
    wrong = [line.candidate for line in logged if line.failure and line.failure.kind == "wrong"]
    return {
        number: line
        for number, line in enumerate(logged, start=1)
        if not (line.failure or line.candidate in wrong)
        and unseen.items() <= line.candidate.items()
    }


def _as_it_was(run: Path, home: Path, subject: RunSubject) -> Space:
    """A run that was copied away from its workspace is read with this one."""
    source = stored_dictionary(run, home) or (home if home.exists() else space_file(subject.space))
    space = load_space(source, socs_of(subject.workloads))
    if space.op is None:
        raise InputError(f"{run}: {space.file} has no op, so nothing describes the timed work")
    digest = plan_digest(replace(space, workloads=subject.workloads))
    if subject.plan_digest and digest and digest != subject.plan_digest:
        raise InputError(
            f"{run}: {space.op.folder} has changed since the run, so its times may be of other "
            "plans; measure again"
        )
    return space
