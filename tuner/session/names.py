"""Find the workloads of a space that lists none, by running its current constants once."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tuner.errors import TunerError
from tuner.io import limits
from tuner.measure.builds import StageConfig
from tuner.measure.checks import OTHER_VALUES, last_lines
from tuner.measure.executor import Executor
from tuner.measure.problem import Problem
from tuner.measure.reference import alternatives
from tuner.measure.scheduler import DeviceScheduler
from tuner.measure.worker import Worker, WorkerLost
from tuner.measure.wrong import WrongCandidates
from tuner.records import Candidate, Failure
from tuner.report.text import labels_text
from tuner.session.stages import announce
from tuner.session.tune import RunOptions
from tuner.store.wrong import wrong_file

_log = logging.getLogger(__name__)


def find_names(
    problem: Problem, options: RunOptions, executor: Executor, may_fail: bool
) -> list[str]:
    """The cases that the current constants time. The caller holds the devices."""
    space = problem.space
    _log.info("%s: no workloads are listed, so one run finds their names", space.name)
    announce(space.name, "finding its workloads")
    if isinstance(cases := _cases(problem, options, executor, may_fail), Failure):
        if not cases.is_fault:
            raise TunerError(f"{space.file}: the time ran out before its workloads were found")
        shown = last_lines(cases.output) + ("" if may_fail else f"\n  {OTHER_VALUES}")
        raise TunerError(f"{space.file}: the current constants fail: {cases}{shown}")
    skipped = defaultdict[str, list[str]](list)
    for name, why in cases.items():
        if why:
            skipped[why].append(name)
    for why, names in skipped.items():
        _log.warning("%s: left out, and not guarded: %s: %s", space.name, labels_text(names), why)
    if not (names := [name for name, why in cases.items() if not why]):
        raise TunerError(f"{space.file}: the current constants time none of their cases")
    if len(names) * len(space.workloads) > limits.WORKLOADS:
        cause = f"its output has {len(names):,} cases, and {limits.WORKLOADS:,} is the limit"
        raise TunerError(f"{space.file}: {cause}; let `run` filter them")
    return names


def with_names(problem: Problem, names: list[str], results: Path) -> Problem:
    backend = problem.backend.with_names(names)
    space = replace(backend.space, warnings=problem.space.warnings)
    wrong = WrongCandidates(backend, wrong_file(results, space.name), problem.original, None)
    return replace(problem, space=space, backend=backend, wrong=wrong)


def _cases(
    problem: Problem, options: RunOptions, executor: Executor, may_fail: bool
) -> Mapping[str, str | None] | Failure:
    """Where current fails and `may_fail`, any candidate that runs gives them."""
    is_remote = any(device.node for device in problem.backend.devices())
    config, search = StageConfig(deadline=options.time.end), options.search
    with executor.start(problem.backend, options.workers if is_remote else 0) as devices:
        cases = _cases_of(problem.space.current, devices, config)
        if not (isinstance(cases, Failure) and may_fail):
            return cases
        others = islice(alternatives(problem, search.seed), search.max_trials)
        every = (_cases_of(candidate, devices, config) for candidate in others)
        return next((found for found in every if not isinstance(found, Failure)), cases)


def _cases_of(
    candidate: Candidate, devices: DeviceScheduler, config: StageConfig
) -> Mapping[str, str | None] | Failure:
    lost = Failure("crash", "its worker died")
    devices.builders.clear()
    with devices.builders.built([candidate], config) as (machine, builds):
        if isinstance(build := builds.get(candidate, lost), Failure):
            return build
        try:
            return machine.devices[0].call(Worker.cases, build, config.request(candidate))
        except WorkerLost:
            return lost
