"""One run, from its folder to its verdict."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Literal

from tuner.confirm.contest import MAX_FINALISTS
from tuner.confirm.failures import grouped
from tuner.pool.pool import Pool
from tuner.records import Failure, Pruned, Score
from tuner.report.pictures.curve import draw_curve
from tuner.run.clock import Clock
from tuner.run.confirming.confirm import Judged
from tuner.run.confirming.own_best import beside_shared
from tuner.run.decide import Decision, decide
from tuner.run.explore import Explored, Progress
from tuner.run.prepare import Prepared
from tuner.run.resuming.grounds import grounds_of
from tuner.run.resuming.resume import Earlier, earlier_run, resumed
from tuner.run.survey import survey
from tuner.score import total_ratio
from tuner.session.settings import Settings
from tuner.source.outline import Fingerprint
from tuner.space.digest import plan_digest
from tuner.space.fingerprint import fingerprint
from tuner.space.space import Space
from tuner.store.log import RunLog
from tuner.store.runs import RunFolder, RunInfo, RunSubject, run_info, writing
from tuner.verdict import Comparison, Verdict
from tuner.writeback.apply import with_diff

_log = logging.getLogger(__name__)


def tune_space(
    run: Prepared, settings: Settings, pool: Pool, clock: Clock, progress: Progress
) -> Verdict:
    space, backend = run.space, run.backend
    for warning in space.warnings:
        _log.warning("%s", warning)
    grounds = grounds_of(run, code := fingerprint(space), pool)
    with ExitStack() as held:
        earlier = earlier_run(run, settings, code, grounds, held) if settings.resume else Earlier()
        if earlier.verdict:
            return earlier.verdict
        if (folder := earlier.folder) is None:
            folder = RunFolder.new(settings.results / space.name)
            held.enter_context(folder.held())
            folder.begin(_origin(folder, run, settings, code), space.text, grounds, earlier.lines)
        run = resumed(run, settings, earlier)
        labels = [each.label for each in space.workloads]
        log = RunLog(folder.path, space.keys, labels, backend.evidence)
        with pool.workers(backend, settings.worker_count(backend)) as workers:
            decision = decide(run, settings, workers, log, clock, progress)
        verdict = _verdict(folder, run, settings, decision)
        with writing(verdict.curve):
            draw_curve(verdict)
        chosen = tuple(verdict.chosen.values())
        folder.finish(verdict, decision.explored.trials, survey(run, decision, chosen))
    return verdict


def _origin(folder: RunFolder, run: Prepared, settings: Settings, code: Fingerprint) -> RunInfo:
    space, backend = run.space, run.backend
    subject = RunSubject(
        space.name, backend.name, backend.exact, space.workloads, plan_digest(space)
    )
    sources = [*(each.file for each in space.sites), *([space.tree.root] if space.tree else [])]
    return run_info(
        folder.path, space.file, asdict(settings), space.twin_values, subject, sources, code
    )


def _verdict(folder: RunFolder, run: Prepared, settings: Settings, decision: Decision) -> Verdict:
    space, backend = run.space, run.backend
    labels = [each.label for each in space.workloads]
    explored, judged, winner = decision.explored, decision.judged, decision.winner
    word, reason = _conclude(run, explored, judged)
    chosen = dict(winner.finalist.values if winner else space.named(space.current))
    comparisons = _compare(space, winner, decision.before)
    modelled = run.models.values() if run.doubted else ()
    verdict = Verdict(
        space=space.name,
        verdict=word,
        reason=reason,
        evidence=backend.evidence,
        backend=backend.name,
        current=space.named(space.current),
        best=judged[0].finalist.values if judged else space.named(space.current),
        chosen=chosen,
        speedup=(winner and winner.finalist.speedup) or 1.0,
        trials=len(explored.trials),
        measurements=decision.searched,
        whole_space=explored.whole_space,
        comparisons=comparisons,
        run=folder.path,
        interval=winner.finalist.interval if winner else (1.0, 1.0),
        finalists=tuple(each.finalist for each in judged),
        confirmation_measurements=decision.confirmed,
        failures=grouped(explored.trials, labels, space.named),
        test=("failed" if decision.test_failure else "passed") if decision.tested else None,
        test_failure=decision.test_failure,
        calibrations=tuple(dict.fromkeys(each.provenance for each in modelled)),
        set_aside=decision.set_aside,
        own_bests=beside_shared(decision.own_bests, chosen, comparisons),
        attempt=1 if backend.exact else run.attempt,
        reused=run.recall.used if run.recall else 0,
    )
    if winner:
        verdict = with_diff(verdict, space, settings.allow_modelled)
        _warn_of_losses(space, winner)
    return verdict


def _compare(
    space: Space, winner: Judged | None, before: Sequence[float | None]
) -> tuple[Comparison, ...]:
    if winner is None:
        same = zip(space.workloads, before, space.plans(space.current), strict=True)
        return tuple(Comparison(w, time, time, plan, (1.0, 1.0)) for w, time, plan in same if time)
    plans = space.plans(tuple(winner.finalist.values.values()))
    columns = winner.before, winner.after, plans, winner.intervals, winner.pairs
    return tuple(map(Comparison, space.workloads, *columns))


def _conclude(
    run: Prepared, explored: Explored, judged: Sequence[Judged]
) -> tuple[Literal["improved", "kept", "inconclusive"], str]:
    finalists = [each.finalist for each in judged]
    if finalists and finalists[-1].outcome == "passed":
        return "improved", f"it {finalists[-1].reason}"
    for number, each in enumerate(finalists):
        if each.outcome == "unsettled":
            return (
                "inconclusive",
                f"{'a finalist' if number else 'the best candidate'} {each.reason}",
            )
    if finalists:
        left = len(finalists) == MAX_FINALISTS < len(explored.finalists)
        others = f"; after {MAX_FINALISTS} finalists failed, the others were not judged" * left
        return "kept", f"the best candidate {finalists[0].reason}{others}"
    cut_short = Pruned(0, None, False)
    outcomes = [each.outcome for each in explored.trials if each.outcome != cut_short]
    if not outcomes:
        return "inconclusive", "the time ran out before the current constants were measured"
    if len(outcomes) == 1 < run.most_trials:
        return "inconclusive", "the budget ran out before any other candidate was tried"
    if len(outcomes) > 1 and all(isinstance(each, Failure) for each in outcomes[1:]):
        return "kept", "every other candidate tried failed"
    if any(
        each.speedup > 1 if isinstance(each, Score) else isinstance(each, Pruned)
        for each in outcomes
    ):
        return "kept", "no candidate tried scores better inside the guard"
    return "kept", "no candidate tried scores better"


def _warn_of_losses(space: Space, winner: Judged) -> None:
    weights = [each.weight for each in space.workloads]
    if (total := total_ratio(weights, winner.before, winner.after)) > 1:
        _log.warning("%s: the weighted total time rises by %.2f%%", space.name, 100 * (total - 1))
    for warning in winner.warnings:
        _log.warning("%s: %s, though its typical time is inside the guard", space.name, warning)
