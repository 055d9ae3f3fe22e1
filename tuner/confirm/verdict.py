"""From the results of the two stages to the verdict."""

import logging
import re
from collections.abc import Iterable, Sequence
from math import exp, log
from pathlib import Path
from statistics import fmean
from typing import Literal

from tuner.confirm.finalists import FinalistResult, guard_text
from tuner.confirm.run import ConfirmationResult
from tuner.confirm.socs import beside_shared
from tuner.measure.problem import Problem
from tuner.records import Candidate, Failure, Planned, Pruned, Score, Trial
from tuner.score import MAX_FINALISTS, total_ratio
from tuner.search.run import SearchResult
from tuner.space.space import Space
from tuner.values import values_text
from tuner.verdict import Verdict
from tuner.verdict.candidates import FailureGroup, Finalist
from tuner.verdict.workloads import Comparison, MetricChange

_MAX_DISAGREEMENT, _NOISES = 0.2, 4

_log = logging.getLogger(__name__)


def make_verdict(
    problem: Problem,
    search: SearchResult,
    confirmation: ConfirmationResult,
    run: Path,
    reused: int,
) -> Verdict:
    """Conclude a run. `reused` counts the measurements from before it was resumed."""
    space, winner = problem.space, confirmation.winner
    finalists = tuple(result.finalist for result in confirmation.finalists)
    word, reason = _conclude(space, search, confirmation)
    current, comparisons = space.named(space.current), _compare(problem, search, confirmation)
    first = next(iter(confirmation.finalists), None)
    chosen = dict(winner.finalist.values if winner else current)
    models = problem.models.values() if problem.is_modelled else ()
    if winner and not space.reference:
        _warn_of_losses(space, winner)
    if problem.backend.capabilities.builds:
        _warn_of_disagreement(problem, search, finalists)
    return Verdict(
        space=space.name,
        verdict=word,
        reason=reason,
        evidence=problem.backend.evidence,
        backend=problem.backend.name,
        current=current,
        best={**first.finalist.values, **first.put_back} if first else current,
        chosen=chosen,
        speedup=(winner and winner.finalist.speedup) or 1.0,
        trials=len(search.trials),
        measurements=search.measurements,
        whole_space=search.whole_space,
        comparisons=comparisons,
        run=run,
        interval=winner.finalist.interval if winner else (1.0, 1.0),
        finalists=finalists,
        confirmation_measurements=confirmation.measurements,
        failures=_group_failures(space, search.trials),
        test=confirmation.test,
        test_failure=confirmation.test_failure,
        calibrations=tuple(dict.fromkeys(model.provenance for model in models)),
        set_aside=confirmation.passed_over,
        own_bests=beside_shared(confirmation.soc_bests, chosen, comparisons),
        attempt=confirmation.attempt,
        reused=reused + 2 * sum(result.carried for result in confirmation.finalists),
        builds=max(
            (result.builds for result in ([winner] if winner else confirmation.finalists)),
            default=0,
        ),
        contributions=winner.contributions if winner else {},
        put_back=winner.put_back if winner else {},
        guarded_metrics=space.metrics,
        unlisted=winner.unlisted if winner else None,
        by=space.rule.by if space.rule else None,
    )


def _conclude(
    space: Space, search: SearchResult, confirmation: ConfirmationResult
) -> tuple[Literal["improved", "kept", "inconclusive"], str]:
    if winner := confirmation.winner:
        return "improved", f"it {winner.finalist.reason}"
    finalists = [result.finalist for result in confirmation.finalists]
    for number, finalist in enumerate(finalists):
        if finalist.outcome == "unsettled":
            subject = "a finalist" if number else "the best candidate"
            return "inconclusive", f"{subject} {finalist.reason}"
    if confirmation.rules_cut_short:
        return "inconclusive", "the time ran out while a rule was looked for"
    if finalists:
        reason = f"the best candidate {finalists[0].reason}"
        if others := confirmation.ruled_out - confirmation.finalists[0].unlisted_only:
            reason += f"; {others:,} more failed at sizes or on chips that are not listed"
        tested = sum(not result.unlisted_only for result in confirmation.finalists)
        if tested == MAX_FINALISTS < len(search.ranking):
            reason += f"; after {MAX_FINALISTS} finalists failed, no more were tested"
        elif confirmation.gave_up:
            reason += ", and then no more were tested"
        return "kept", reason

    unmeasured = Pruned(0, None, False)
    outcomes = [trial.outcome for trial in search.trials if trial.outcome != unmeasured]
    if not outcomes:
        return "inconclusive", "the time ran out before the current constants were measured"
    if len(outcomes) == 1 and search.wanted_more:
        return "inconclusive", "the budget ran out before any other candidate was tried"
    if len(outcomes) > 1 and all(isinstance(outcome, Failure) for outcome in outcomes[1:]):
        return "kept", "every other candidate tried failed"
    if any(o.speedup > 1 if isinstance(o, Score) else isinstance(o, Pruned) for o in outcomes):
        guard = guard_text(space, metrics=True)
        return "kept", f"no candidate tried scores better inside the guard: {guard}"
    return "kept", "no candidate tried scores better"


def _compare(
    problem: Problem, search: SearchResult, confirmation: ConfirmationResult
) -> tuple[Comparison, ...]:
    space, every = problem.space, problem.all_workloads
    if (winner := confirmation.winner) is None:
        plans = space.plan_fields(space.current)
        known = (search.cache.metrics(problem.current, index) for index in every)
        same = ({name: MetricChange(now, now) for name, now in m.items()} for m in known)
        rows = zip(space.workloads, confirmation.current_times, plans, same, strict=True)
        return tuple(
            Comparison(workload, time, time, plan, (1.0, 1.0), metrics=metrics)
            for workload, time, plan, metrics in rows
            if time
        )
    plans = space.plan_fields(winner.finalist.candidate)
    metrics = [winner.metrics.get(index, {}) for index in every]
    columns = winner.before, winner.after, plans, winner.intervals, winner.pairs, metrics
    return tuple(map(Comparison, space.workloads, *columns))


def _group_failures(space: Space, trials: Iterable[Trial]) -> tuple[FailureGroup, ...]:
    """For display, the largest first. Causes are alike if only workloads and numbers differ."""
    label = re.compile("^(?:{}): ".format("|".join(re.escape(w.label) for w in space.workloads)))
    groups: dict[tuple[str, str], list[tuple[Candidate, Failure]]] = {}
    for trial in trials:
        if isinstance(failure := trial.outcome, Failure):
            cause = re.sub(r"0x[\da-fA-F]+|\d+", "0", label.sub("", failure.cause))
            key = failure.kind, "" if failure.kind == "wrong" else cause
            groups.setdefault(key, []).append((trial.candidate, failure))
    return tuple(
        FailureGroup(
            kind=group[0][1].kind,
            cause=group[0][1].cause,
            values=space.named(group[0][0]),
            trials=len(group),
            logs=tuple(failure.log for _, failure in group if failure.log),
        )
        for group in sorted(groups.values(), key=len, reverse=True)
    )


def _warn_of_disagreement(
    problem: Problem, search: SearchResult, finalists: Sequence[Finalist]
) -> None:
    """The search's builds are incremental. Its luck and its flattery explain only so much."""
    space, every = problem.space, problem.all_workloads
    weights, current = (
        [w.weight for w in space.workloads],
        search.cache.known(problem.current, every),
    )
    for finalist in finalists:
        planned = problem.plans.get(finalist.candidate)
        if not (finalist.speedup and isinstance(planned, Planned)):
            continue
        times = zip(current, search.cache.known(planned, every), strict=True)
        gains = [log(now / time) for now, time in times if now and time]
        seen = fmean(gains, weights) if len(gains) == len(every) else log(finalist.speedup)
        if abs(seen - log(finalist.speedup)) > _MAX_DISAGREEMENT + _NOISES * search.noise:
            _log.warning(
                "%s: the search's builds and clean ones disagree: %s was %.2fx in the search, and "
                "is %.2fx when built clean. `build` may miss a dependency, or `rebuild = false` "
                "changes the code; the verdict rests on the clean builds",
                space.name,
                values_text(finalist.values),
                exp(seen),
                finalist.speedup,
            )


def _warn_of_losses(space: Space, winner: FinalistResult) -> None:
    weights = [workload.weight for workload in space.workloads]
    if (total := total_ratio(weights, winner.before, winner.after)) > 1:
        _log.warning("%s: the weighted total time rises by %.2f%%", space.name, 100 * (total - 1))
    for warning in winner.warnings:
        _log.warning("%s: %s", space.name, warning)
