"""Build and time both sides again, before a verdict on an earlier process's times is written."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from time import monotonic

from tuner.backends.registry import capabilities_of
from tuner.confirm.run import ConfirmOptions, confirm_again
from tuner.errors import InputError, OutOfTime, TunerError
from tuner.measure.evaluator import Evaluator
from tuner.measure.executor import Executor
from tuner.measure.log import MeasurementLog
from tuner.measure.problem import Problem, TimeBudget
from tuner.records import Planned, socs_of
from tuner.report.text import labels_text, speedup_text
from tuner.session.environment import environment_of, input_changes
from tuner.session.load import load_problem
from tuner.session.locking import lock_own_devices, lock_space, when_free
from tuner.session.names import with_names
from tuner.session.settings import Settings
from tuner.session.tune import RunOptions
from tuner.socs import platform_if_known
from tuner.source import languages
from tuner.space.dictionary import source_of
from tuner.space.fingerprint import fingerprint
from tuner.space.index import SpaceIndex
from tuner.space.space import Space
from tuner.store.resume import supersede
from tuner.store.runs import RunFolder
from tuner.store.samples import RunLog
from tuner.values import values_text
from tuner.verdict import Verdict
from tuner.verdict.candidates import Finalist
from tuner.writeback.code import changed_code

_LEFT_SHARE = 0.25

_log = logging.getLogger(__name__)


class _FailuresOnly(RunLog):
    """The samples are left out of the run's log, where `--resume` would take them for its own."""

    def add(self, *_: object, **__: object) -> None:
        return


def leaving_time(options: RunOptions, problem: Problem, reuses: bool) -> RunOptions:
    """Keep some of a run's time for what has to come between its verdict and the write-back."""
    space, measured = problem.space, problem.backend.evidence == "measured"
    cpp = any(not languages.is_python(site.file) for site in space.sites)
    needed = reuses if measured else cpp and space.command and space.command.test
    seconds = options.time.seconds * (1 - _LEFT_SHARE if needed else 1)
    return replace(options, time=replace(options.time, seconds=seconds))


def still_holds(
    verdict: Verdict, problem: Problem, options: RunOptions, executor: Executor
) -> bool:
    """For `tune --apply` and `nightly`, which hold the devices. If not, it cannot be resumed."""
    space = problem.space
    if not (why := _why_in_doubt(verdict, problem, executor)):
        return True
    _log.info("%s: %s, so both sides are built and timed again", space.name, why)
    again = _timed(verdict, problem, options.confirm, options.time, options.workers, executor)
    if again.outcome == "passed":
        return True
    if str(OutOfTime()) in again.reason:  # there is none for a new run either
        raise TunerError(
            f"{verdict.run}: the time ran out while its verdict was timed again, so nothing is "
            f"written; `tuner apply --run` or --resume tries again"
        )
    _log.warning("%s: %s", space.name, _refutation(verdict, again))
    supersede(verdict.run.parent, verdict.backend)
    return False


def refuse_unless_it_holds(
    verdict: Verdict, space: Space, settings: Settings, end: float
) -> Finalist:
    """For `apply --run`. `end` is on the monotonic clock."""
    _log.info("%s: the verdict is stored, so both sides are built and timed again", space.name)
    try:
        again = _timed_here(verdict, space, settings, end)
    except TunerError as error:
        raise InputError(
            f"{verdict.run}: its verdict cannot be timed again here, and --allow-untimed writes "
            f"it all the same: {error}"
        ) from None
    if again.outcome != "passed":
        raise InputError(f"{_refutation(verdict, again)}; nothing is written, so tune again")
    return again


def _why_in_doubt(verdict: Verdict, problem: Problem, executor: Executor) -> str | None:
    space, run = problem.space, RunFolder(verdict.run)
    gain = (verdict.verdict, verdict.evidence) == ("improved", "measured")
    to_write = space.named(space.current) == verdict.current
    if not (gain and to_write) or verdict.test == "failed":
        return None
    if any(changed_code(space, run, space.sites, SpaceIndex())):
        return None  # the write-back refuses it, whatever its times
    if verdict.reused:
        return "its verdict rests on earlier times"
    old, new = run.environment(), environment_of(problem, fingerprint(space), executor)
    causes = [*input_changes(space, old, new)] if old else []
    return f"during the run {labels_text(causes)}" if causes else None


def _timed_here(verdict: Verdict, space: Space, given: Settings, end: float) -> Finalist:
    info, kind = RunFolder(verdict.run).info(), capabilities_of(verdict.backend)
    stored = info.settings
    if (cluster := stored.get("address")) and not (given.address or kind.npus):
        raise InputError(f"it was measured on the cluster at {cluster}; give --address")
    settings = replace(
        given,
        backend=verdict.backend,
        socs=verdict.socs if all(map(platform_if_known, verdict.socs)) else (),
        pairs=stored.get("pairs", given.pairs),
        seed=stored.get("seed", given.seed),
    )
    times_host = not (kind.npus or settings.address)
    with Executor(settings.address) as executor, ExitStack() as held:
        source = source_of(space)
        load = partial(load_problem, source, settings, executor, end, outputs=[verdict.run])
        problem = when_free(space.name, load, end).without(info.subject.left_out)
        if problem.space.awaits_names:
            names = [comparison.workload.fields["name"] for comparison in verdict.comparisons]
            problem = with_names(problem, names, settings.results)
        if (socs := socs_of(problem.space.workloads)) != verdict.socs:
            raise InputError(f"it is {verdict.basis}, and the devices are {', '.join(socs)}")
        place = partial(lock_space, settings.results, space.name, times_host, shared=True)
        held.enter_context(when_free(space.name, place, end))
        held.enter_context(when_free(space.name, partial(lock_own_devices, problem.backend), end))
        time = TimeBudget(now := monotonic(), end - now)
        options = ConfirmOptions(settings.pairs, settings.seed)
        workers = settings.device_workers(problem.backend)
        again = _timed(verdict, problem, options, time, workers, executor)
    if again.outcome != "passed" and str(OutOfTime()) in again.reason:
        raise OutOfTime
    return again


def _timed(
    verdict: Verdict,
    problem: Problem,
    options: ConfirmOptions,
    time: TimeBudget,
    workers: int,
    executor: Executor,
) -> Finalist:
    space = problem.space
    if verdict.test == "failed":  # the user has allowed that, or it would not be timed
        problem.wrong.overlook_tests()
    planned = problem.plans.get(space.candidate(verdict.chosen))
    if not isinstance(planned, Planned):
        return Finalist(verdict.chosen, "failed", f"fails: {planned}")
    with executor.start(problem.backend, workers) as devices:
        log = MeasurementLog(problem, devices, _FailuresOnly(verdict.run, space, "measured"))
        again = confirm_again(Evaluator(problem, log, "confirmation", time), planned, options)
    if again.outcome == "passed":
        gain = speedup_text(again.speedup or 1, again.interval)
        _log.info(
            "%s: timed again, the verdict holds: %s, and %.3fx in its run",
            space.name,
            gain,
            verdict.speedup,
        )
    return again


def _refutation(verdict: Verdict, again: Finalist) -> str:
    return (
        f"{verdict.run}: timed again, its verdict of {verdict.speedup:.3f}x does not hold: "
        f"{values_text(verdict.chosen)} {again.reason}"
    )
