"""With several SoCs: what each would choose alone, and so what one shared choice costs it."""

from collections.abc import Sequence
from dataclasses import replace

from tuner.backends.model import model_key
from tuner.confirm.robustness import RobustnessCheck
from tuner.measure.cache import TimingCache
from tuner.measure.metrics import MetricGuard
from tuner.measure.problem import Problem
from tuner.records import Candidate, Planned, Trial, socs_of
from tuner.score import (
    Baseline,
    baseline,
    better_than_current,
    meets_min_gain,
    rebased,
    score,
    scores,
)
from tuner.search.run import SearchResult
from tuner.values import Values
from tuner.verdict.candidates import SocBest
from tuner.verdict.workloads import Comparison


def soc_bests(
    problem: Problem, search: SearchResult, robustness: RobustnessCheck | None
) -> list[SocBest]:
    """Each SoC's best candidate by the search's times. `shared_speedup` is filled in later."""
    space, searched = problem.space, problem.searched_workloads
    if len(socs := socs_of(space.workloads)) < 2 or search.baseline is None:
        return []
    now = search.cache.known(problem.current, searched)
    base, bests = rebased(search.baseline, [time or 0 for time in now]), []
    for soc in socs:
        every = [index for index, workload in enumerate(space.workloads) if workload.soc == soc]
        positions = [n for n, index in enumerate(searched) if space.workloads[index].soc == soc]
        columns = base.weights, base.times, base.limits
        own = Baseline(*(tuple(column[n] for n in positions) for column in columns))
        indices = [searched[n] for n in positions]
        rows = (
            (t.candidate, _times(problem, search.cache, t.candidate, indices))
            for t in search.trials
        )
        timed = {candidate: times for candidate, times in rows if len(times) == len(indices)}
        ranked = better_than_current(
            map(Trial, timed, scores(own, [*timed.values()])), space.current
        )

        gaining = (entry for entry in ranked if meets_min_gain(entry[1], space.min_gain))
        if robustness:
            gaining = ((c, r.speedup) for c, _ in gaining if (r := robustness.if_robust(c, every)))
        best, speedup = next(gaining, (space.current, 1.0))
        bests.append(SocBest(soc, space.named(best), speedup, 1.0, confirmed=bool(robustness)))
    return bests


def beside_shared(
    bests: Sequence[SocBest], chosen: Values, comparisons: Sequence[Comparison]
) -> tuple[SocBest, ...]:
    """Add each SoC's speedup under the shared choice, which may itself be the best."""
    joined = []
    for best in bests:
        own = [comparison for comparison in comparisons if comparison.workload.soc == best.soc]
        weights, now = [c.workload.weight for c in own], [c.current_us for c in own]
        after = [c.chosen_us for c in own]
        shared = score(baseline(weights, now, now, 0), after).speedup if own else 1.0
        if shared > best.speedup or best.values == chosen:
            best = replace(best, values=chosen, speedup=shared, confirmed=True)
        joined.append(replace(best, shared_speedup=shared))
    return tuple(joined)


def _times(
    problem: Problem, cache: TimingCache, candidate: Candidate, workloads: Sequence[int]
) -> list[float]:
    """A candidate's known times. One that failed may have done so only on another SoC."""
    if isinstance(planned := problem.plans.get(candidate), Planned):
        broken = MetricGuard(problem, cache).is_broken(planned, workloads)
        return [] if broken else [time for time in cache.known(planned, workloads) if time]
    if (
        not problem.is_modelled
        or problem.space.metrics
        or planned.kind not in ("refused", "unsafe")
    ):
        return []
    keys = (model_key(problem.models, problem.space.workloads[index]) for index in workloads)
    models = map(problem.models.__getitem__, keys)
    pairs = zip(problem.plans.works(candidate, workloads), models, strict=True)
    return [model.time_us(work) for work, model in pairs if work]
