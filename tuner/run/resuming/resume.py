"""Find the run that `--resume` goes on from, and what of it still holds."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice

from tuner.records import Candidate, Stage
from tuner.run.measuring.recall import MISHAP, recall_of
from tuner.run.prepare import Prepared
from tuner.run.resuming.grounds import objection
from tuner.session.settings import Settings
from tuner.source.outline import Fingerprint, digest
from tuner.space.space import Space
from tuner.store.accepted import read_accepted
from tuner.store.environment import Environment
from tuner.store.runs import RunFolder, RunInfo
from tuner.store.samples import LogLine, samples_so_far
from tuner.store.superseded import resumable_runs
from tuner.verdict import Verdict

_STEERING = ("trials", "measurements", "pairs", "seed", "sampler")
_MAX_TRIED = 10  # a change may have been undone since

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Earlier:
    """By default, there is nothing to go on from."""

    verdict: Verdict | None = None  # if it stands, so that nothing is left to measure
    folder: RunFolder | None = None  # if the same run goes on, and no new one begins
    lines: Sequence[LogLine] = ()


def earlier_run(
    run: Prepared,
    settings: Settings,
    fingerprint: Fingerprint,
    grounds: Environment,
    held: ExitStack,
) -> Earlier:
    """The latest run whose times hold. It is kept in `held`."""
    name, objections = run.space.name, []
    for folder, origin in islice(_own_first(run, settings), _MAX_TRIED):
        held.enter_context(folder.held())
        verdict = folder.verdict() if folder.is_finished else None
        if verdict and (run.since is None or origin.started < run.since):
            break  # each night measures for itself
        same_space = _keys(origin) == fingerprint.space
        # A night's seed and time are its own, so there any verdict is final.
        stands = same_space and verdict and (run.since or _is_final(verdict, origin, settings))
        written = verdict.chosen if verdict and _is_accepted(verdict, settings) else {}
        if cause := objection(run.space, folder.grounds(), grounds, written, bool(stands)):
            objections.append(f"the times of {folder} are not used: {cause}")
        elif verdict and stands:
            _log.info("%s: %s is finished, and its verdict stands", name, folder)
            reused = verdict.measurements + verdict.confirmation_measurements
            return Earlier(replace(verdict, reused=reused))
        elif same_space and not verdict and _alike(origin, settings, _STEERING):
            _log.info("%s: %s goes on", name, folder)
            return Earlier(None, folder, folder.reopen(len(origin.subject.workloads)))
        else:
            _log.info("%s: a new run goes on from the samples of %s", name, folder)
            return Earlier(lines=_copies(folder, origin, run.space, fingerprint))
    if objections:
        _log.warning("%s: %s", name, objections[0])
    else:
        _log.info("%s: there is no run to resume, so a new one starts", name)
    return Earlier()


def resumed(run: Prepared, settings: Settings, earlier: Earlier) -> Prepared:
    """With the earlier measurements. The candidates of those that were copied are tried first."""
    if not earlier.lines:
        return run
    space, recall = run.space, recall_of(run.space, earlier.lines)
    replies = [*recall.waiting("search"), *recall.waiting("confirmation")]
    run.backend.recall(each for reply in replies for each in reply)

    def candidates(stage: Stage, copied: bool) -> list[Candidate]:
        lines = (e for e in earlier.lines if e.stage == stage and bool(e.copied_from) == copied)
        every = dict.fromkeys(tuple(each.candidate[key] for key in space.keys) for each in lines)
        return [each for each in every if each != space.current and each in run.candidates]

    starts = candidates("search", copied=True)
    if run.most_trials <= len(starts) + 1 < (run.whole_trials or math.inf):
        _log.warning("%s: the earlier trials fill the budget; --trials allows more", space.name)
    spent = sum(each.stage == "search" and bool(each.copied_from) for each in earlier.lines)
    if spent >= (settings.measurements or math.inf):
        _log.warning("%s: the earlier %d measurements fill the budget", space.name, spent)
    # The values from before the first tuning run in confirmation too, as a second reference.
    finalists = [each for each in candidates("confirmation", copied=False) if each != run.original]
    searched = any(each.stage != "search" and not each.copied_from for each in earlier.lines)
    confirming = finalists if searched else None
    return replace(run, recall=recall, starts=[*starts, *run.starts], confirming=confirming)


def _own_first(run: Prepared, settings: Settings) -> Iterator[tuple[RunFolder, RunInfo]]:
    """Runs on its back end, the newest first, or else one whose difference can be named."""
    folders = resumable_runs(settings.results / run.space.name, run.backend.name)
    every = ((folder, folder.origin()) for folder in folders)
    own = (each for each in every if each[1].subject.backend == run.backend.name)
    if first := next(own, None):
        yield from chain([first], own)
    elif folders:
        yield folders[0], folders[0].origin()


def _keys(origin: RunInfo) -> Mapping[str, str]:
    return origin.fingerprint.space if origin.fingerprint else {}


def _alike(origin: RunInfo, settings: Settings, names: Sequence[str]) -> bool:
    return all(origin.settings.get(name) == asdict(settings)[name] for name in names)


def _is_final(verdict: Verdict, origin: RunInfo, settings: Settings) -> bool:
    """Whether going on could add nothing that was asked for."""
    causes = [*(e.cause for e in verdict.failures), *(e.reason for e in verdict.finalists)]
    mishap = verdict.verdict == "kept" and any(map(MISHAP.search, causes))
    is_open = verdict.verdict == "inconclusive" or verdict.test == "failed" or mishap
    return not is_open and _alike(origin, settings, [*_STEERING, "time"])


def _is_accepted(verdict: Verdict, settings: Settings) -> bool:
    record = read_accepted(settings.results, verdict.space)
    return any(
        each and each.run == verdict.run.name for each in (record, record and record.renewed)
    )


def _copies(folder: RunFolder, origin: RunInfo, space: Space, now: Fingerprint) -> list[LogLine]:
    """For a new run. Under another `timeout` or `tolerance`, a failure may be none."""
    places = {digest([w.fields, w.soc]): n for n, w in reversed([*enumerate(space.workloads)])}
    moved = [places.get(digest([each.fields, each.soc])) for each in origin.subject.workloads]
    failures, copies = _keys(origin).get("command") == now.space.get("command"), []
    for line in samples_so_far(folder.path, len(moved)):
        if moved[line.workload] is not None and (failures or not line.failure):
            taker = line.copied_from or folder.path.name
            update = {"workload": moved[line.workload], "copied_from": taker}
            copies.append(line.model_copy(update=update))
    return copies
