"""A run's own times beside the cost model's."""

from collections import defaultdict
from pathlib import Path
from statistics import median

from tuner.backends.model import model_key
from tuner.cost.accuracy import Predicted, accuracy_of
from tuner.cost.terms import family_of
from tuner.cost.timed import Timed
from tuner.errors import OutOfTime
from tuner.measure.problem import Problem
from tuner.records import Candidate, Work
from tuner.score import baseline, score
from tuner.store.samples import samples_so_far
from tuner.timings.calibrating.planned import usable_lines
from tuner.verdict import Verdict
from tuner.verdict.model import ModelError, ModelledTimes


def timings_of(problem: Problem, run: Path) -> list[Predicted]:
    """One for each work that the run timed on a workload, with its time on the run's model."""
    space, lines = problem.space, samples_so_far(run, len(problem.space.workloads))
    samples: dict[Candidate, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for line in usable_lines(space, lines).values():
        samples[space.candidate(line.candidate)][line.workload].append(median(line.samples_us))

    pooled: dict[tuple[int, Work], list[float]] = defaultdict(list)
    for candidate, own in samples.items():
        for index, work in zip(own, problem.plans.works(candidate, [*own]), strict=True):
            if work:
                pooled[index, work] += own[index]
    timings = []
    for (index, work), times in pooled.items():
        workload = space.workloads[index]
        model = problem.models[model_key(problem.models, workload)]
        timed = Timed(
            work=work,
            chip=model.chip,
            time_us=median(times),
            soc=workload.soc,
            family=family_of(workload.platform),
            project=space.name,
            operator=workload.other_op or "",
            kernel=None,
            binary=None,
            size=workload.label,
        )
        if modelled_us := model.time_us(work):
            timings.append(Predicted(timed, modelled_us))
    return timings


def model_error(problem: Problem, verdict: Verdict) -> ModelError | None:
    """Of the calibration that the run began with. None if there is nothing to compare it with."""
    if verdict.evidence == "modelled" or not problem.models:
        return None
    try:
        timings, workloads = timings_of(problem, verdict.run), _modelled(problem, verdict)
    except OutOfTime:  # the verdict stands without it
        return None
    if not timings:
        return None
    [errors] = accuracy_of(timings).errors.values()
    speedup = None
    searched = [
        (c.workload.weight, times.current_us, times.chosen_us)
        for c in verdict.comparisons
        if not c.workload.holdout and (times := workloads.get(c.workload.label))
    ]
    if verdict.verdict == "improved" and len(searched) == len(problem.searched_workloads):
        weights, before, after = zip(*searched, strict=True)
        speedup = score(baseline(weights, before, before, 0), after).speedup
    return ModelError(
        timings=errors.timings,
        median=errors.median,
        p90=errors.p90,
        worst=errors.worst,
        calibrations=tuple(dict.fromkeys(model.provenance for model in problem.models.values())),
        modelled_speedup=speedup,
        modelled_us=workloads,
    )


def _modelled(problem: Problem, verdict: Verdict) -> dict[str, ModelledTimes]:
    space, found = problem.space, {}
    sides = map(space.candidate, (verdict.current, verdict.chosen))
    works = (problem.plans.works(side, problem.all_workloads) for side in sides)
    for workload, *both in zip(space.workloads, *works, strict=True):
        model = problem.models[model_key(problem.models, workload)]
        if all(times := [model.time_us(work) if work else 0 for work in both]):
            found[workload.label] = ModelledTimes(*times)
    return found
