"""Check a space's plans under several patches, each of which was confirmed without the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tuner.backends.model import model_key, modelled_states, models_of
from tuner.errors import InputError
from tuner.plan.planner import Planner, Tiling, Values
from tuner.records import Failure, Site, Workload
from tuner.score import baseline, meets_min_gain, score
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.values import Value

Moved = Sequence[tuple[Site, Value]]


@dataclass(frozen=True)
class Check:
    file: Path  # of the space
    socs: Sequence[str]
    own: Moved
    others: Moved  # what the other patches write, the new one's included
    changed: Mapping[Path, bytes]  # the files under all the patches, the tests' too
    must_gain: bool  # whether its own patch has to pay on top of the others
    results: Path

    def __call__(self) -> str | None:
        """Why they do not hold together."""
        space = load_space(self.file, self.socs)
        assert space.op is not None
        op = space.op.with_timeout(space.workloads)
        own, others = _in(op, self.own), _in(op, self.others)
        if all(own.get(site) == value for site, value in others.items()):
            return None
        asked: list[Values] = [{}, own, others, {**others, **own}]
        jobs = [(values, space.workloads) for values in asked]
        alone, both = op.tiling_batch(jobs[1::2], work=False, safety=True)
        for workload, before, after in zip(space.workloads, alone, both, strict=True):
            if (cause := _fault(after)) and not _fault(before):
                return f"on {workload.label}, {cause}"
        return self._slower(space, op.tiling_batch(jobs, True, True)) or self._broken(op)

    def _slower(self, space: Space, rows: Sequence[Sequence[Tiling | Failure]]) -> str | None:
        timed = _modelled(space, rows, self.results)
        for workload, (current, alone, _, both) in timed:
            # Where the model thinks ill of a measured choice, only what the others add counts.
            if both > max(current * (1 + space.max_slowdown), alone) * (1 + 1e-9):
                return f"{workload.label} takes {both / current - 1:.1%} more time (modelled)"
        searched = [(w.weight, times[2], times[3]) for w, times in timed if not w.holdout]
        if self.must_gain and searched:
            weights, without, together = zip(*searched, strict=True)
            speedup = score(baseline(weights, without, without, 0), together).speedup
            if not meets_min_gain(speedup, space.min_gain):
                return f"its speedup is only {speedup:.3f}x (modelled)"
        return None

    def _broken(self, op: Planner) -> str | None:
        for tests in op.tiling_tests(()):
            passed = {case.name for case in tests.run({}).cases if not case.failures}
            for case in tests.run(self.changed).cases:
                if case.name in passed and case.failures:
                    first = case.failures[0]
                    return f"the test {case.name} fails at {first.file}:{first.line}"
        return None


def _in(op: Planner, moved: Moved) -> Values:
    return {own: value for site, value in moved if (own := op.own(site))}


def _fault(tiling: Tiling | Failure) -> str | None:
    if isinstance(tiling, Failure):
        return f"there is no plan: {tiling.cause}"
    return tiling.unsafe and f"the plan is unsafe: {tiling.unsafe}"


def _modelled(
    space: Space, rows: Sequence[Sequence[Tiling | Failure]], results: Path
) -> list[tuple[Workload, list[float]]]:
    """The workloads that have a modelled time in every row, with those times."""
    try:
        models = models_of(space, results, modelled_states(space))
    except InputError:
        return []
    timed = []
    for workload, *tilings in zip(space.workloads, *rows, strict=True):
        works = [tiling.work for tiling in tilings if isinstance(tiling, Tiling) and tiling.work]
        if len(works) == len(rows):
            model = models[model_key(models, workload)]
            timed.append((workload, [model.time_us(work) for work in works]))
    return timed
