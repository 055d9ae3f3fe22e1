"""Build a space once, and run it on an NPU."""

from collections.abc import Mapping
from functools import partial
from math import log
from pathlib import Path
from statistics import median

from tuner.backends.npu import raw
from tuner.errors import TunerError
from tuner.measure.builds import StageConfig
from tuner.measure.checks import ResultChecker, last_lines
from tuner.measure.executor import Executor
from tuner.measure.problem import Problem
from tuner.measure.scheduler import DeviceScheduler
from tuner.noise import noise_of
from tuner.plan.planner import Tiling
from tuner.records import Candidate, Failure, Timing
from tuner.session.diagnosis.findings import Finding, Notes, RawRun
from tuner.session.proving import diagnosed
from tuner.space.space import Space
from tuner.store.locks import lock_devices


def real_run(
    problem: Problem, executor: Executor, address: str | None, kept: Path, notes: Notes
) -> Finding:
    """The current constants, twice, on a workload of middling size."""
    space, check = problem.space, f"real run of {problem.space.name}"
    by_size = sorted(enumerate(space.workloads), key=lambda pair: pair[1].size or 0)
    index, workload = by_size[len(by_size) // 2]
    try:
        ids = [] if address else [problem.backend.devices()[0].id]
        with lock_devices(ids), executor.start(problem.backend, 1 if address else 0) as devices:
            taken = devices.submit(((space.current, index),) * 2, StageConfig()).result()
            outcomes = [checked.outcome for checked in map(ResultChecker(space).checked, taken)]
            failure = next((each for each in outcomes if isinstance(each, Failure)), None)
            tables = raw.take_last(kept)  # before another candidate runs
            failure = failure and diagnosed(failure, problem, partial(_try_once, devices))
    except TunerError as error:
        return Finding(check, "failed", str(error))
    notes.runs.append(_raw_run(space, index, failure or outcomes[-1], tables))
    if failure:
        return Finding(check, "failed", f"{failure}{last_lines(failure.output)}")
    timings = [each for each in outcomes if isinstance(each, Timing)]
    first, second = times = tuple(median(timing.samples_us) for timing in timings)
    noise = max(times) / min(times) - 1
    within, _ = noise_of([*map(log, timing.samples_us)] for timing in timings)
    detail = (
        f"{first:.4g} and {second:.4g} us, measured on device {taken[0].device}: {workload.label}"
        f"\nnoise: {noise:.1%} between the two runs"
    )
    if len(timings[0].samples_us) > 1:
        detail += f", and {within:.1%} within a run"
    warned = f"\nwarning: {timings[0].warning}" if timings[0].warning else ""
    return Finding(check, "ok", detail + warned, times, noise)


def _try_once(devices: DeviceScheduler, candidate: Candidate, workload: int) -> Timing | Failure:
    config = StageConfig(controlled=False)
    return devices.submit(((candidate, workload),), config).result()[-1].outcome


def _raw_run(
    space: Space, index: int, outcome: Timing | Failure, tables: Mapping[str, str]
) -> RawRun:
    assert space.command is not None
    commands = {"build": space.command.build, "run": space.command.run}
    table = space.npu.model_dump(exclude_unset=True, exclude_none=True) if space.npu else {}
    [tiling] = space.tilings(space.current, [index]) if space.op else [None]
    timing = outcome if isinstance(outcome, Timing) else Timing(())
    return RawRun(
        workload=space.workloads[index].fields,
        settings=commands | {f"npu.{key}": str(value) for key, value in table.items()},
        failure=str(outcome) if isinstance(outcome, Failure) else None,
        samples_us=timing.samples_us,
        host_plan=tiling.fields if isinstance(tiling, Tiling) else None,
        device_plan=timing.plan,
        log=outcome.output,
        tables=tables,
    )
