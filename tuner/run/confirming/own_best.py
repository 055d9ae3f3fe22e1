"""With several SoCs: what each would choose alone, and so what one shared choice costs it."""

from collections.abc import Sequence
from dataclasses import replace

from tuner.cost.model import time_us
from tuner.records import Candidate, Planned, Trial, socs_of
from tuner.run.confirming.doubt import Doubter
from tuner.run.measuring.measure import Measurer
from tuner.run.prepare import Prepared
from tuner.score import Baseline, baseline, better_than_current, reaches, rebased, score, scores
from tuner.verdict import Comparison, SocBest


def own_bests(
    run: Prepared,
    measurer: Measurer,
    base: Baseline,
    trials: Sequence[Trial],
    doubter: Doubter | None,
) -> list[SocBest]:
    """From the search's times, so it costs no measurement. None has its `shared_speedup` yet."""
    space = run.space
    if len(socs := socs_of(space.workloads)) < 2:
        return []
    base = rebased(base, [time or 0 for time in measurer.known(measurer.current)])
    candidates = [each.candidate for each in trials]
    known = [
        measurer.known(each) if isinstance(each, Planned) else None
        for each in measurer.plan(candidates)
    ]
    bests, soc_at = [], [each.soc for each in space.workloads]
    for soc in socs:
        every = [index for index, each in enumerate(space.workloads) if each.soc == soc]
        places = [n for n, index in enumerate(measurer.workloads) if soc_at[index] == soc]
        searched = [measurer.workloads[n] for n in places]
        columns = base.weights, base.times, base.limits
        own = Baseline(*(tuple(column[n] for n in places) for column in columns))
        timed = {}
        for candidate, row in zip(candidates, known, strict=True):
            if row:
                times = [time for n in places if (time := row[n])]
            else:  # it failed, but maybe only on another SoC
                times = _modelled(run, doubter, candidate, searched) if doubter else []
            if len(times) == len(places):
                timed[candidate] = times
        scored = map(Trial, timed, scores(own, [*timed.values()]))

        ranked = better_than_current(scored, space.current)
        gaining = (each for each in ranked if reaches(each[1], space.min_gain))
        if doubter:
            gaining = ((c, w.speedup) for c, _ in gaining if (w := doubter.holds(c, every)))
        best, speedup = next(gaining, (space.current, 1.0))
        bests.append(SocBest(soc, space.named(best), speedup, 1.0, confirmed=bool(doubter)))
    return bests


def beside_shared(
    bests: Sequence[SocBest], chosen: dict[str, int], comparisons: Sequence[Comparison]
) -> tuple[SocBest, ...]:
    """The shared choice is open to each SoC too, so none's own best is worse."""
    joined = []
    for best in bests:
        own = [each for each in comparisons if each.workload.soc == best.soc]
        weights, now = [each.workload.weight for each in own], [each.current_us for each in own]
        after = [each.chosen_us for each in own]
        shared = score(baseline(weights, now, now, 0), after).speedup if own else 1.0
        if shared > best.speedup or best.values == chosen:
            best = replace(best, values=chosen, speedup=shared, confirmed=True)
        joined.append(replace(best, shared_speedup=shared))
    return tuple(joined)


def _modelled(
    run: Prepared, doubter: Doubter, candidate: Candidate, workloads: Sequence[int]
) -> list[float]:
    times = []
    for index in workloads:
        if (work := doubter.work(Planned(candidate, None), index)) is None:
            break
        model = run.models[run.space.workloads[index].soc]
        times.append(time_us(work, model.chip, model.terms))
    return times
