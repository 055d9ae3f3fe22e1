"""One run: space, search, confirmation, verdict."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Literal

from tuner.pool.pool import Pool
from tuner.records import Candidate, Comparison, Failure, Score, Stage, Trial, Verdict
from tuner.report.curve import draw_curve
from tuner.run.baseline import measure_baseline
from tuner.run.confirm import Confirmation, confirm
from tuner.run.explore import explore
from tuner.run.measure import Measurer
from tuner.run.prepare import Prepared
from tuner.run.settings import Settings
from tuner.space.digest import plan_digest
from tuner.space.space import Space
from tuner.store.runs import RunFolder, Subject
from tuner.verdict.ranking import better_than_current
from tuner.verdict.score import score, total_ratio

_log = logging.getLogger(__name__)


def tune_space(
    run: Prepared, settings: Settings, pool: Pool, deadline: float, progress: Callable[[int], None]
) -> Verdict:
    """`deadline` is the search's, on the monotonic clock."""
    space, backend = run.space, run.backend
    for warning in space.warnings:
        _log.warning("%s", warning)
    workers = pool.assign(space, backend)
    folder = RunFolder.create(
        settings.results / space.name,
        space.file,
        space.text,
        asdict(settings),
        space.twin_values,
        Subject(space.name, backend.name, backend.exact, space.workloads, plan_digest(space)),
    )

    def measurer(stage: Stage, workloads: Sequence[int], budget: int | None = None) -> Measurer:
        log = partial(folder.log, space.keys, backend.evidence, stage)
        return Measurer(space, workers, workloads, log, budget)

    searched = [index for index, each in enumerate(space.workloads) if not each.holdout]
    searching = measurer("search", searched, settings.measurements)
    base, original = measure_baseline(searching, run.original)
    trials = explore(run.search, searching, base, run.most_trials, deadline, progress)
    ranked = better_than_current(trials, space.current)
    _warn_of_failures(space, trials)

    confirming = measurer("confirmation", range(len(space.workloads)))
    base, _ = measure_baseline(confirming, original)
    # One measurement of a noisy back end bounds nothing, so it can confirm nothing.
    confirmation = confirm(ranked if backend.exact else [], confirming, base)
    if (total := total_ratio(base, confirmation.times)) > 1:
        _log.warning("%s: the weighted total time rises by %.2f%%", space.name, 100 * (total - 1))

    chosen = confirmation.winner or space.current
    word, reason = _conclude(run, trials, ranked, confirmation)
    verdict = Verdict(
        space=space.name,
        verdict=word,
        reason=reason,
        evidence=backend.evidence,
        backend=backend.name,
        current=space.named(space.current),
        best=space.named(ranked[0] if ranked else space.current),
        chosen=space.named(chosen),
        speedup=score(base, confirmation.times).speedup,
        trials=len(trials),
        measurements=searching.count,
        whole_space=run.search.exhausted,
        comparisons=tuple(
            map(Comparison, space.workloads, base.times, confirmation.times, space.plans(chosen))
        ),
        run=folder.path,
    )
    folder.finish(verdict, trials)
    draw_curve(verdict)
    return verdict


def _conclude(
    run: Prepared, trials: Sequence[Trial], ranked: Sequence[Candidate], confirmation: Confirmation
) -> tuple[Literal["improved", "kept", "inconclusive"], str]:
    if confirmation.winner:
        return "improved", "it gains enough, and no workload breaks the guard"
    if ranked and not run.backend.exact:
        return "inconclusive", "the times are noisy, and this version has no test for noisy times"
    if ranked:
        return "kept", f"the best candidate {confirmation.objection}"
    if len(trials) == 1 < run.most_trials:
        return "inconclusive", "the budget ran out before any other candidate was tried"
    if any(isinstance(each.outcome, Score) and each.outcome.speedup > 1 for each in trials):
        return "kept", "every candidate that scores better breaks the guard on some workload"
    return "kept", "no candidate tried scores better"


def _warn_of_failures(space: Space, trials: Sequence[Trial]) -> None:
    """A search that lost candidates says so, or `kept` could hide a broken op."""
    failures = [each.outcome for each in trials if isinstance(each.outcome, Failure)]
    for kind, count in Counter(failure.kind for failure in failures).items():
        first = next(failure for failure in failures if failure.kind == kind)
        _log.warning(
            "%s: %d of %d trials failed like this: %s", space.name, count, len(trials), first
        )
