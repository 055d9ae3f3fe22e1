"""The measurements that a search takes to come within 1% of the best score, with the cost model
and without it, on simulated devices that differ from the model."""

import argparse
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import numpy as np
import tomlkit

import tuner
from benchmarks.rules import SIZES
from benchmarks.simulation import Simulation, print_table
from tuner.cost.model import stacked, times_us
from tuner.cost.terms import Terms
from tuner.measure.problem import Problem
from tuner.records import Candidate, Planned, Timing, Work
from tuner.score import Floats
from tuner.search.rules.segmentation import FORBIDDEN, best_segmentations
from tuner.session.settings import Settings
from tuner.space.plans import PlanCache

OPS = ["apply_ftrl", "bincount", "lerp_clamp", "mul_add", "sdot"]
ERROR, NOISE, NEAR = 0.25, 0.01, math.log(1.01)
_MIN_GAIN = 0.03  # with less to find, the current constants would nearly do
_MAX_DRAWS = 200
_WAVES = 8
# By whether one run times all workloads: the budget, and for how long a good pick has to last.
_BUDGET, _HELD = {False: 150, True: 30}, {False: 15, True: 3}
_RULE_BUDGET = 600


class Table(NamedTuple):
    """A space's safe candidates. A cell is one plan of one workload."""

    file: Path
    problem: Problem
    candidates: dict[Candidate, int]
    cells: np.typing.NDArray[np.intp]  # a row for each candidate, and a column a workload
    work: Work  # with an array over the cells for each count

    def modelled(self, factors: Floats | float = 1) -> Floats:
        """Each cell's log time, with the terms scaled."""
        [model] = self.problem.models.values()
        return np.log(times_us(self.work, model.chip, Terms(*np.multiply(model.terms, factors))))


class NoWork(PlanCache):
    """The plans alone, as for an operator whose kernel cannot be counted."""

    def __init__(self, plans: PlanCache) -> None:
        vars(self).update(vars(plans))

    def works(self, candidate: Candidate, workloads: Sequence[int]) -> list[Work | None]:
        return [None] * len(workloads)


def _terms(table: Table, rng: np.random.Generator) -> Floats:
    return table.modelled(np.exp(rng.normal(0, ERROR, len(Terms._fields))))


def _smooth(table: Table, rng: np.random.Generator) -> Floats:
    """Waves over the logs of the counts, with a standard deviation of `ERROR`."""
    logs = np.log1p(np.array(table.work)).T
    varying = logs[:, logs.std(axis=0) > 0]
    points = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    directions = rng.normal(0, points.shape[1] ** -0.5, (points.shape[1], _WAVES))
    waves = np.cos(points @ directions + rng.uniform(0, 2 * np.pi, _WAVES)).sum(axis=1)
    return np.asarray(ERROR * (waves - waves.mean()) / waves.std())


def _each_plan(table: Table, rng: np.random.Generator) -> Floats:
    return np.log1p(rng.uniform(-ERROR, ERROR, len(table.modelled())))


def _against_model(table: Table, weight: float) -> Floats:
    """The model's differences between a workload's plans, times `weight`."""
    logs = table.modelled()
    middles = np.empty_like(logs)
    middles[table.cells] = np.median(logs[table.cells], axis=0)
    return np.asarray(middles + weight * (logs - middles))


KINDS: dict[str, Callable[[Table, np.random.Generator], Floats]] = {
    "terms": _terms,
    "smooth": lambda table, rng: table.modelled() + _smooth(table, rng),
    "each-plan": lambda table, rng: table.modelled() + _each_plan(table, rng),
    "useless": lambda table, rng: _against_model(table, 0) + _smooth(table, rng),
    "misleading": lambda table, rng: _against_model(table, -1) + _smooth(table, rng),
}


@cache
def _table(folder: Path, op: str, has_rule: bool) -> Table:
    file = folder / "search_spaces" / f"{op}.toml"
    space, (by, expression) = tomlkit.parse(file.read_text()), SIZES[op]
    space.pop("rule", None)
    space.update({"rule": {"by": by, "expression": expression}} if has_rule else {})
    file.write_text(tomlkit.dumps(space))
    soc = Simulation(file, Settings()).problem.space.workloads[0].soc
    problem = Simulation(file, Settings(socs=(str(soc),)), lambda *_: 1).problem
    every, searched = problem.candidates.listed or [], problem.searched_workloads
    problem.plans.prefetch(every)
    works, numbers, rows = list[Work](), dict[object, int](), dict[Candidate, list[int]]()
    for planned in map(problem.plans.get, every):
        if isinstance(planned, Planned) and planned.plans:
            keys = [(index, planned.plans[index]) for index in searched]
            counted = problem.plans.works(planned.candidate, searched)
            for key, work in zip(keys, counted, strict=True):
                if key not in numbers and work:
                    numbers[key] = len(works)
                    works.append(work)
            rows[planned.candidate] = [numbers[key] for key in keys]
    candidates = {candidate: row for row, candidate in enumerate(rows)}
    return Table(file, problem, candidates, np.array([*rows.values()]), stacked(works))


class Device(NamedTuple):
    """True log times, the constants to start from, and each candidate's true gain over those."""

    logs: Floats
    current: Candidate
    gains: Floats


def _device(table: Table, kind: str, seed: int) -> Device | None:
    rng = np.random.default_rng([seed, len(table.candidates)])
    logs = KINDS[kind](table, rng)[table.cells]
    guard = math.log1p(table.problem.space.max_slowdown)
    for row in rng.permutation(len(logs))[:_MAX_DRAWS]:
        ratios = logs - logs[row]
        gains = np.where(ratios.max(axis=1) <= guard, -ratios.mean(axis=1), 0)
        if gains.max() >= _MIN_GAIN:
            return Device(logs, [*table.candidates][row], gains)
    return None


def _run(
    table: Table, device: Device, settings: Settings, times_all: bool, model: bool
) -> Simulation:
    rng, loaded = np.random.default_rng(settings.seed), table.problem
    columns = {index: column for column, index in enumerate(loaded.searched_workloads)}

    def times(candidate: Candidate, workload: int) -> Timing:
        us = np.exp(device.logs[table.candidates[candidate]] + rng.normal(0, NOISE, len(columns)))
        others = {n: Timing((us[c],)) for n, c in columns.items() if times_all and n != workload}
        return Timing((us[columns[workload]],), others=others)

    values = zip(loaded.space.constants, device.current, strict=True)
    space = replace(loaded.space, constants=tuple(replace(c, current=v) for c, v in values))
    problem = replace(loaded.on(space), original=device.current)
    problem = problem if model else replace(problem, models={})
    vars(problem)["plans"] = loaded.plans if model else NoWork(loaded.plans)
    settings = replace(settings, results=table.file.parent)
    return Simulation(problem, settings, times, times_all=times_all)


def _needed(table: Table, device: Device, seed: int, model: bool, times_all: bool) -> int:
    """The measurements after which the pick is good and stays so. At most the budget."""
    settings = Settings(seed=seed, measurements=_BUDGET[times_all])
    run = _run(table, device, settings, times_all, model)

    def since() -> int | None:
        """A step's incumbent was picked before that step's measurement."""
        good = None
        for (taken, _), (_, pick) in reversed([*pairwise(run.incumbents)]):
            if device.gains[table.candidates[pick]] < device.gains.max() - NEAR:
                break
            good = taken
        return good

    def has_lasted(_: int) -> bool:
        return run.incumbents[-1][0] >= (since() or math.inf) + _HELD[times_all]

    run.options = replace(run.options, search=replace(run.options.search, is_spent=has_lasted))
    run.search()
    return since() or _BUDGET[times_all]


def _needed_for_rule(table: Table, device: Device, seed: int, model: bool) -> int:
    """The measurements after which the trials hold the pieces of a truly good rule."""
    space = table.problem.space
    assert space.rule is not None
    sizes = [space.rule.size_of(space.workloads[n]) for n in table.problem.searched_workloads]
    at_size = np.array(sizes)[:, None] == np.unique(sizes)
    ratios = device.logs - device.logs[table.candidates[device.current]]
    is_unsafe = (ratios > math.log1p(space.max_slowdown)) @ at_size
    gains, pieces = (
        np.where(is_unsafe, FORBIDDEN, -ratios @ at_size / len(sizes)),
        space.rule.pieces,
    )

    def best(own: Floats) -> float:
        found = best_segmentations(own, np.zeros(len(own)), np.zeros(len(own), int), pieces)[-1]
        return found.gain if found else 0

    run = _run(table, device, Settings(seed=seed, measurements=_RULE_BUDGET), False, model)
    rows, enough = list[int](), best(gains) - NEAR
    for trial, (taken, _) in zip(run.search().trials, run.incumbents, strict=True):
        rows += [table.candidates[trial.candidate]] if trial.candidate in table.candidates else []
        if best(gains[rows]) >= enough:
            return taken
    return _RULE_BUDGET


Needed = Callable[[Table, Device, int, bool], int]
# By title: whether its spaces have a rule, its count, and its budget.
PARTS: dict[str, tuple[bool, Needed, int]] = {
    "One workload in a run": (False, partial(_needed, times_all=False), _BUDGET[False]),
    "All workloads in a run": (False, partial(_needed, times_all=True), _BUDGET[True]),
    "A rule, with one workload in a run": (True, _needed_for_rule, _RULE_BUDGET),
}


def _row(
    tables: Sequence[Table], kind: str, seeds: range, needed: Needed, budget: int
) -> list[str]:
    runs = [
        [needed(table, device, seed, model) for model in (True, False)]
        for table in tables
        for seed in seeds
        if (device := _device(table, kind, seed))
    ]
    ours, without = zip(*runs, strict=True)
    return [
        kind,
        str(len(runs)),
        *(f"{median(side):g}" for side in (ours, without)),
        f"{sum(ours) / sum(without):.2f}",
        f"{geometric_mean(a / b for a, b in runs):.2f}",
        *(str(side.count(budget)) for side in (ours, without)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, action="append", help="default: all")
    parser.add_argument("--op", choices=OPS, action="append", help="default: all")
    parser.add_argument("--seeds", type=int, default=4, help="for each operator")
    parser.add_argument("--first-seed", type=int, default=100)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    header = "device|runs|median with|without|ratio of totals|mean ratio|missed with|without"
    with tempfile.TemporaryDirectory() as folder:
        tuner.init(folder)
        for title, (has_rule, needed, budget) in PARTS.items():
            tables = [_table(Path(folder), op, has_rule) for op in options.op or OPS]
            print(f"{title}\n")
            rows = (_row(tables, kind, seeds, needed, budget) for kind in options.kind or KINDS)
            print_table(header.split("|"), rows)


if __name__ == "__main__":
    main()
