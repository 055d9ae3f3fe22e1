"""Read a stored run's measurements as timings."""

from dataclasses import replace
from pathlib import Path
from statistics import median

from tuner.errors import InputError
from tuner.records import socs_of
from tuner.space.fingerprint import plan_digest
from tuner.space.load import load_space
from tuner.space.reading import shortened
from tuner.space.space import Space
from tuner.space.workspace import space_file
from tuner.store.runs import RunFolder, RunSubject
from tuner.store.samples import read_samples
from tuner.timings.calibrating.planned import PlanTimes


def is_run(folder: Path) -> bool:
    return (folder / "run.json").exists()


def runs_on_devices(folder: Path) -> list[Path]:
    """Those under a results folder, or under one space's, that timed an NPU or the host."""
    runs = sorted(f.parent for each in ("*", "*/*") for f in folder.glob(f"{each}/run.json"))
    subjects = ((run, RunFolder(run).origin().subject) for run in runs)
    return [run for run, subject in subjects if subject.backend in ("npu", "cpu")]


def add_run(run: Path, gathered: dict[Path, PlanTimes]) -> None:
    """`gathered` is by op, so that several runs of one plan are pooled."""
    origin = RunFolder(run).origin()
    subject = origin.subject
    logged = read_samples(run, len(subject.workloads))
    if logged[0].evidence == "modelled":
        raise InputError(f"{run}: its times are the model's own; calibrate on measured ones")
    space = _as_it_was(run, shortened(run / origin.space_file), subject)
    if set(space.keys) != set(logged[0].candidate):
        raise InputError(f"{run}: {space.file} no longer has the run's constants")
    assert space.op is not None
    if (folder := space.op.folder.resolve()) not in gathered:
        gathered[folder] = PlanTimes(space.op)
    times = gathered[folder]
    sites = {times.op.own(site) or site: key for site, key in space.op_sites.items()}
    for number, line in enumerate(logged, start=1):
        if line.failure:
            continue
        workload = subject.workloads[line.workload]
        values = {site: line.candidate[key] for site, key in sites.items()}
        project = f"runs on {workload.soc or 'an unnamed SoC'}"
        place = f"{run / 'samples.jsonl'}:{number}"
        try:
            tiling = times.tiling(values, workload.fields, workload.platform)
            time_us = median(line.samples_us)
            times.add(tiling, workload.soc, workload.platform, project, time_us, place)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None


def _as_it_was(run: Path, home: Path, subject: RunSubject) -> Space:
    """A run that was copied away from its workspace is read with this one."""
    file = home if home.exists() else space_file(subject.space)
    space = load_space(file, socs_of(subject.workloads))
    if space.op is None:
        raise InputError(f"{run}: {file} has no op, so nothing describes the work that was timed")
    digest = plan_digest(replace(space, workloads=subject.workloads))
    if subject.plan_digest and digest and digest != subject.plan_digest:
        raise InputError(
            f"{run}: {space.op.folder} has changed since the run, so its times may be of other "
            "plans; measure again"
        )
    return space
