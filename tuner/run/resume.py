"""Find the run that `--resume` goes on from, and what of it still holds."""

import logging
import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import islice

from tuner.records import Candidate, Stage, Verdict, Workload, socs_of
from tuner.run.grounds import changes
from tuner.run.prepare import Prepared
from tuner.run.recall import MISHAP, recall_of
from tuner.run.settings import Settings
from tuner.source.outline import Fingerprint, digest
from tuner.store.accepted import read_accepted
from tuner.store.grounds import Grounds
from tuner.store.runs import Origin, RunFolder, started_runs
from tuner.store.samples import Logged, samples_so_far

_STEERING = ("trials", "measurements", "pairs", "seed", "sampler")
_MOST_NAMED = 3

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Earlier:
    """By default, there is nothing to go on from."""

    verdict: Verdict | None = None  # if it stands, so that nothing is left to measure
    folder: RunFolder | None = None  # if the same run goes on, and no new one begins
    lines: Sequence[Logged] = ()


def earlier_run(
    run: Prepared, settings: Settings, fingerprint: Fingerprint, grounds: Grounds, held: ExitStack
) -> Earlier:
    """A run that goes on is kept in `held`."""
    name = run.space.name
    if (found := _latest(run, settings)) is None:
        _log.info("%s: there is no run to resume, so a new one starts", name)
        return Earlier()
    folder, origin = found
    held.enter_context(folder.held())
    verdict = folder.verdict() if folder.is_finished else None
    if verdict and not (run.since is not None and origin.started >= run.since):
        _log.info("%s: its last run is of a night that ended, so a new one starts", name)
        return Earlier()
    if not (origin.fingerprint and (old := folder.grounds())):
        _log.warning("%s: the times of %s are not used: it has no grounds.json", name, folder)
        return Earlier()

    same_space = origin.fingerprint.space == fingerprint.space
    final = run.since or _is_final(verdict, origin, settings)  # a night's seed is its own
    stands = verdict if same_space and final else None
    written_back = bool(stands and _is_written_back(stands, run, settings))
    if causes := [*islice(changes(run.space, old, grounds, written_back), _MOST_NAMED + 1)]:
        named = "; ".join(causes[:_MOST_NAMED]) + "; and more" * (len(causes) > _MOST_NAMED)
        _log.warning("%s: the times of %s are not used: %s", name, folder, named)
        return Earlier()
    if stands:
        _log.info("%s: %s is finished, and its verdict stands", name, folder)
        reused = stands.measurements + stands.confirmation_measurements
        return Earlier(replace(stands, reused=reused))

    goes_on = same_space and not verdict and _alike(origin, settings, _STEERING)
    workloads = origin.subject.workloads
    if goes_on:
        lines = folder.reopen(len(workloads))
    else:
        lines = samples_so_far(folder.path, len(workloads))
        failures = origin.fingerprint.space.get("command") == fingerprint.space.get("command")
        lines = _copies(lines, folder, workloads, run.space.workloads, failures)
    _log.info("%s: going on from %s, with %s of its measurements", name, folder, f"{len(lines):,}")
    return Earlier(None, folder if goes_on else None, lines)


def resumed(run: Prepared, earlier: Earlier) -> Prepared:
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
    # The values from before the first tuning run in confirmation too, as a second reference.
    finalists = [each for each in candidates("confirmation", copied=False) if each != run.original]
    searched = any(each.stage != "search" and not each.copied_from for each in earlier.lines)
    confirming = finalists if searched else None
    return replace(run, recall=recall, starts=[*starts, *run.starts], confirming=confirming)


def _latest(run: Prepared, settings: Settings) -> tuple[RunFolder, Origin] | None:
    """A look at the model in between does not hide a run on devices."""
    wanted, newest = (run.backend.name, set(socs_of(run.space.workloads))), None
    for folder in started_runs(settings.results / run.space.name):
        origin = folder.origin()
        newest = newest or (folder, origin)
        if (origin.subject.backend, set(socs_of(origin.subject.workloads))) == wanted:
            return folder, origin
    return newest


def _alike(origin: Origin, settings: Settings, names: Sequence[str]) -> bool:
    return all(origin.settings.get(name) == asdict(settings)[name] for name in names)


def _is_final(verdict: Verdict | None, origin: Origin, settings: Settings) -> bool:
    """Whether going on could add nothing that was asked for."""
    if verdict is None or verdict.verdict == "inconclusive":
        return False
    causes = [*(e.cause for e in verdict.failures), *(e.reason for e in verdict.finalists)]
    mishap = verdict.verdict == "kept" and any(map(MISHAP.search, causes))
    return not mishap and _alike(origin, settings, [*_STEERING, "time"])


def _is_written_back(verdict: Verdict, run: Prepared, settings: Settings) -> bool:
    record = read_accepted(settings.results, run.space.name)
    by_it = record and verdict.run.name in (record.run, record.renewed and record.renewed.run)
    return bool(by_it) and run.space.named(run.space.current) in (verdict.current, verdict.chosen)


def _copies(
    lines: Sequence[Logged],
    folder: RunFolder,
    then: Sequence[Workload],
    now: Sequence[Workload],
    failures: bool,
) -> list[Logged]:
    """For a new run. Under another `timeout` or `tolerance`, a failure may be none."""
    places = {digest([w.fields, w.soc]): index for index, w in reversed([*enumerate(now)])}
    moved = [places.get(digest([each.fields, each.soc])) for each in then]
    return [
        each.model_copy(
            update={
                "workload": moved[each.workload],
                "copied_from": each.copied_from or folder.path.name,
            }
        )
        for each in lines
        if moved[each.workload] is not None and (failures or not each.failure)
    ]
