"""One run, from a problem to its stored verdict. Start reading here."""

from dataclasses import dataclass, field, replace
from typing import Self

from tuner.confirm.explanation import with_plan_changes
from tuner.confirm.run import ConfirmOptions, confirm
from tuner.confirm.verdict import make_verdict
from tuner.measure.evaluator import Evaluator
from tuner.measure.executor import Executor
from tuner.measure.log import MeasurementLog
from tuner.measure.problem import Problem, TimeBudget
from tuner.measure.resume import ResumeCache
from tuner.search.headroom import with_suggestion
from tuner.search.live import Callback, LiveStudy, evidence_attributes, verdict_attributes
from tuner.search.run import Progress, run_search
from tuner.search.storage import Storage
from tuner.search.strategy import SearchOptions
from tuner.search.summary import summarise
from tuner.session.effect import explained, without_effect
from tuner.session.proving import proving, warn_if_unproven
from tuner.session.repair import Repair
from tuner.session.settings import Settings
from tuner.session.stages import announce
from tuner.session.usage import HostLoad, machine_info, time_spent
from tuner.space.drift.check import DriftCheck
from tuner.store.pairs import write_pairs
from tuner.store.runs import RunFolder, warm_starts
from tuner.store.samples import RunLog
from tuner.store.summary import with_headroom
from tuner.store.timeline import write_timeline
from tuner.timings.calibrating.measured import model_error
from tuner.verdict import Verdict
from tuner.writeback.apply import with_diff


@dataclass(frozen=True)
class RunOptions:
    search: SearchOptions
    confirm: ConfirmOptions
    time: TimeBudget
    workers: int = 0
    allow_modelled: bool = False
    carry: bool = False  # whether to go on from the pairs that the last run left open
    storage: Storage | None = field(default=None, repr=False)
    callbacks: tuple[Callback, ...] = ()

    @classmethod
    def of(cls, problem: Problem, settings: Settings, time: TimeBudget) -> Self:
        """What a command's settings come to for one space."""
        space, backend, size = problem.space, problem.backend, problem.size
        trials = settings.trial_limit(problem.candidates.count, backend.evidence == "modelled")
        sampler = settings.sampler_for(size, trials, costly=bool(backend.devices()))
        # Unless times are measured, a seed must give one verdict, whatever the results hold.
        warm = (
            backend.evidence == "measured" if settings.warm_start is None else settings.warm_start
        )
        # A user's sampler may keep to a part of the space.
        hinted = settings.warm_start if settings.own_sampler else warm
        folder = settings.results / space.name
        starts = warm_starts(folder, space.keys, space.current) if hinted else []
        search = SearchOptions(
            sampler, settings.seed, min(trials, size or trials), settings.measurements, starts
        )
        search = replace(search, model_first=settings.sampler in ("auto", "gp"))
        confirmation = ConfirmOptions(settings.pairs, settings.seed)
        workers = settings.device_workers(backend)
        carry = warm and backend.evidence == "measured" and not backend.capabilities.opaque
        watchers = settings.storage, settings.callbacks
        return cls(search, confirmation, time, workers, settings.allow_modelled, carry, *watchers)


def tune_space(
    problem: Problem,
    options: RunOptions,
    executor: Executor,
    folder: RunFolder,
    earlier: ResumeCache,
    progress: Progress,
    repair: Repair | None = None,
) -> Verdict:
    space, time = problem.space, options.time
    writer = RunLog(folder.path, space, problem.backend.evidence, problem.backend.l2)
    drift = DriftCheck(space)
    drift.warn()
    load = HostLoad.now()
    with _live_study(problem, options, folder) as live:
        with executor.start(problem.backend, options.workers) as devices:
            log = MeasurementLog(problem, devices, writer, earlier)
            evaluator = Evaluator(problem, log, "search", time, options.search.max_measurements)
            announce(space.name, "starting on the current constants", evaluator)
            with proving(searching := evaluator):
                search = run_search(
                    problem, evaluator, replace(options.search, live=live), progress
                )
            evaluator = Evaluator(problem, log, "confirmation", time)
            announce(space.name, "confirming", evaluator)
            with proving(evaluator):
                confirmation = confirm(problem, search, evaluator, options.confirm)
            warn_if_unproven(searching, evaluator)
            idle = without_effect(problem, search, confirmation, devices, time)
        verdict = make_verdict(problem, search, confirmation, folder.path, earlier.used)
        spent, machine = time_spent(problem, log, time), machine_info(problem, folder, load)
        verdict = replace(explained(verdict, idle), time_spent=spent, machine=machine)
        verdict = repair.concluded(verdict) if repair else verdict
        verdict = replace(
            verdict, l2=problem.backend.l2, model_error=model_error(problem, verdict)
        )
        drift.warn(space.candidate(verdict.chosen))
        if verdict.changes_constants and space.op and space.op.is_compiled:
            announce(space.name, "running its tiling tests")
        verdict = with_diff(verdict, space, options.allow_modelled, time.end)
        if problem.backend.evidence == "measured":
            left_open = {} if repair else confirmation.left_open(options.confirm.carried)
            write_pairs(folder, space.keys, left_open)
            write_timeline(folder.path, [live.spans[trial.candidate] for trial in search.trials])
        live.describe(verdict_attributes(verdict))
    summary = summarise(problem, search, verdict, time)
    verdict = with_headroom(verdict, summary, space.workloads)
    verdict = with_plan_changes(with_suggestion(verdict, problem, search), problem)
    folder.finish(verdict, search.trials, summary)
    return verdict


def _live_study(problem: Problem, options: RunOptions, folder: RunFolder) -> LiveStudy:
    live = LiveStudy(problem, options.callbacks)
    backend, sampler = problem.backend, options.search.sampler
    name = f"{problem.space.name}-{folder.path.name}"
    live.open(name, options.storage, None if isinstance(sampler, str) else sampler)
    live.describe({"run": str(folder), **evidence_attributes(backend.evidence, backend.name)})
    return live
