"""Open a run's folder: a new one, or with `--resume` the earlier run whose times still hold."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice

from tuner.measure.executor import Executor
from tuner.measure.problem import Problem
from tuner.measure.resume import ResumeCache, resume_cache
from tuner.records import Candidate, Workload
from tuner.search.strategy import SearchOptions
from tuner.session.environment import environment_of, mismatch
from tuner.session.settings import Settings
from tuner.source.outline import Fingerprint, digest
from tuner.space.fingerprint import fingerprint, plan_digest
from tuner.space.index import SpaceIndex
from tuner.space.space import Space
from tuner.store.accepted import read_accepted
from tuner.store.environment import Environment
from tuner.store.resume import resumable_runs
from tuner.store.runs import RunFolder, RunInfo, RunSubject, run_info
from tuner.store.samples import LogLine, samples_so_far
from tuner.verdict import Verdict

_STEERING = ("trials", "measurements", "pairs", "seed", "sampler")
_MAX_TRIED = 10  # a change may have been undone since

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ResumeState:
    """What a run takes over from an earlier one: by default, nothing."""

    folder: RunFolder | None = None  # if the same run goes on, and no new one begins
    lines: Sequence[LogLine] = ()
    verdict: Verdict | None = None  # if it stands, so that nothing is left to measure


@contextmanager
def open_run(
    problem: Problem,
    settings: Settings,
    executor: Executor,
    counts_since: str | None,
    index: SpaceIndex | None,
) -> Iterator[tuple[RunFolder, ResumeState]]:
    """Open and lock a run's folder. Only a night gives `counts_since`."""
    space, code = problem.space, fingerprint(problem.space, index)
    environment = environment_of(problem, code, executor)
    with ExitStack() as held:
        state = ResumeState()
        if settings.resume:
            state = _earlier_run(problem, settings, code, environment, counts_since, held)
        if (folder := state.folder) is None:
            folder = RunFolder.new(settings.results / space.name)
            held.enter_context(folder.held())
            folder.begin(
                _info(folder, problem, settings, code), space.text, environment, state.lines
            )
        yield folder, state


def resumed(
    problem: Problem, options: SearchOptions, lines: Sequence[LogLine]
) -> tuple[ResumeCache, SearchOptions]:
    """The earlier measurements. The candidates of those that were copied are tried first."""
    space, cache = problem.space, resume_cache(problem.space, lines)
    if problem.backend.capabilities.opaque:
        cache.forget("confirmation")
    results = [*cache.waiting("search"), *cache.waiting("confirmation")]
    problem.backend.skip_samples(measurement for result in results for measurement in result)
    copied = [line for line in lines if line.copied_from and line.stage == "search"]
    confirming = [line for line in lines if not line.copied_from and line.stage == "confirmation"]

    def candidates(some: Sequence[LogLine]) -> list[Candidate]:
        every = dict.fromkeys(space.candidate(line.candidate) for line in some)
        return [found for found in every if found != space.current and found in problem.candidates]

    starts = candidates(copied)
    if copied and options.max_trials <= len(starts) + 1 < (problem.size or math.inf):
        _log.warning("%s: the earlier trials fill the budget; --trials allows more", space.name)
    if len(copied) >= (options.max_measurements or math.inf):
        _log.warning("%s: the earlier %d measurements fill the budget", space.name, len(copied))
    # The values from before the first tuning run in confirmation too, as a second reference.
    finalists = [found for found in candidates(confirming) if found != problem.original]
    return cache, replace(
        options,
        warm_starts=[*starts, *options.warm_starts],
        resumed_finalists=finalists if confirming else None,
    )


def _info(folder: RunFolder, problem: Problem, settings: Settings, code: Fingerprint) -> RunInfo:
    space, backend = problem.space, problem.backend
    subject = RunSubject(
        space.name,
        backend.name,
        backend.exact,
        space.workloads,
        plan_digest(space),
        space.left_out,
    )
    sources = [*(site.file for site in space.sites), *([space.tree.root] if space.tree else [])]
    return run_info(
        folder.path, space.file, settings.stored(), space.twin_values, subject, sources, code
    )


def _earlier_run(
    problem: Problem,
    settings: Settings,
    code: Fingerprint,
    environment: Environment,
    counts_since: str | None,
    held: ExitStack,
) -> ResumeState:
    """The latest run whose times hold. Its lock is kept in `held`."""
    space, name, mismatches = problem.space, problem.space.name, []
    for folder, info in islice(_same_backend_first(problem, settings), _MAX_TRIED):
        held.enter_context(folder.held())
        verdict = folder.verdict() if folder.is_finished else None
        if verdict and counts_since and info.started < counts_since:
            break
        # Generated workloads can change while the space's text does not.
        same_space = _space_digests(info) == code.space and (
            _identities(info.subject.workloads) == _identities(space.workloads)
        )
        # A night's seed and time are its own, so there any verdict is final.
        final = verdict and (counts_since or _is_final(verdict, info, settings))
        stands = same_space and final and not problem.backend.capabilities.opaque
        written = verdict.chosen if verdict and _is_accepted(verdict, settings) else {}
        if cause := mismatch(space, folder.environment(), environment, written, bool(stands)):
            mismatches.append(f"the times of {folder} are not used: {cause}")
        elif verdict and stands:
            _log.info("%s: %s is finished, and its verdict stands", name, folder)
            reused = verdict.measurements + verdict.confirmation_measurements
            return ResumeState(folder, verdict=replace(verdict, reused=reused))
        elif same_space and not verdict and _same_settings(info, settings, _STEERING):
            _log.info("%s: %s goes on", name, folder)
            return ResumeState(folder, folder.reopen(len(info.subject.workloads)))
        else:
            _log.info("%s: a new run goes on from the samples of %s", name, folder)
            return ResumeState(lines=_copies(folder, info, space, code))
    if mismatches:
        _log.warning("%s: %s", name, mismatches[0])
    else:
        _log.info("%s: there is no run to resume, so a new one starts", name)
    return ResumeState()


def _same_backend_first(
    problem: Problem, settings: Settings
) -> Iterator[tuple[RunFolder, RunInfo]]:
    """Runs on its back end, the newest first, or else one whose difference can be named."""
    folders = resumable_runs(settings.results / problem.space.name, problem.backend.name)
    every = ((folder, folder.info()) for folder in folders)
    own = (
        (folder, info) for folder, info in every if info.subject.backend == problem.backend.name
    )
    if first := next(own, None):
        yield from chain([first], own)
    elif folders:
        yield folders[0], folders[0].info()


def _identities(workloads: Sequence[Workload]) -> list[str]:
    return [digest([workload.fields, workload.soc]) for workload in workloads]


def _space_digests(info: RunInfo) -> Mapping[str, str]:
    return info.fingerprint.space if info.fingerprint else {}


def _same_settings(info: RunInfo, settings: Settings, names: Sequence[str]) -> bool:
    return all(info.settings.get(name) == settings.stored()[name] for name in names)


def _is_final(verdict: Verdict, info: RunInfo, settings: Settings) -> bool:
    """Whether going on could add nothing that was asked for."""
    if verdict.verdict == "inconclusive" or verdict.test == "failed":
        return False
    lines = samples_so_far(verdict.run, len(info.subject.workloads))
    unlucky = any(line.failure and line.failure.transient for line in lines)
    retry = unlucky and verdict.verdict == "kept"
    return not retry and _same_settings(info, settings, [*_STEERING, "time"])


def _is_accepted(verdict: Verdict, settings: Settings) -> bool:
    record = read_accepted(settings.results, verdict.space)
    return any(
        part and part.run == verdict.run.name for part in (record, record and record.renewed)
    )


def _copies(folder: RunFolder, info: RunInfo, space: Space, code: Fingerprint) -> list[LogLine]:
    """An earlier run's lines, for a new run. A failure is copied only if it would recur."""
    indices = {key: n for n, key in reversed([*enumerate(_identities(space.workloads))])}
    moved = [*map(indices.get, _identities(info.subject.workloads))]
    same_command, copies = _space_digests(info).get("command") == code.space.get("command"), []
    for line in samples_so_far(folder.path, len(moved)):
        lasting = not line.failure or (same_command and not line.failure.transient)
        if moved[line.workload] is not None and lasting:
            taker = line.copied_from or folder.path.name
            copies.append(
                line.model_copy(update={"workload": moved[line.workload], "copied_from": taker})
            )
    return copies
