"""The measurements that it takes to come within 0.5% of the best score, on ApplyFtrl.

The times are from formulas of another form than the cost model's, with random terms, and 1% noise.
"""

import math
import random
import tempfile
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import optuna
from matplotlib.axes import Axes
from numpy.typing import NDArray

import tuner
from benchmarks.simulation import Simulation, on_all_cores, print_table
from tuner.records import Candidate
from tuner.session.settings import Settings
from tuner.space.load import load_space

SIZES = [int(size) // 16 * 16 for size in np.geomspace(2**9, 2**24, 16)]
RANGES = {
    "MIN_ELEM_PER_CORE": range(256, 6401, 256),
    "TILE_ELEM_NUM_TARGET": range(128, 2049, 128),
}
CURRENT = (512, 2048)
NOISE, GUARD, NEAR = 0.01, math.log(1.03), math.log(1.005)
OUR_BUDGET, TPE_BUDGET = 200, 2000
_MIN_GAIN = 0.015  # with less to find, the current constants would nearly do

Truth = dict[Candidate, NDArray[np.float64]]
Picks = Sequence[tuple[int, Candidate]]  # after so many measurements


class Race(NamedTuple):
    ours: NDArray[np.float64]  # the pick's loss after each measurement
    tpe: NDArray[np.float64]


def _lay_out(folder: Path) -> Path:
    tuner.init(folder)
    tuner.set_constants(
        folder / "ops/apply_ftrl/tiling.py",
        dict(zip(RANGES, CURRENT, strict=True), UB_FP32_SLOTS=24),
    )
    workloads = ", ".join(f'{{ shape = [{size}], dtype = "float32" }}' for size in SIZES)
    lines = ['op = "ops/apply_ftrl"', 'soc = "ascend910b4"', f"workloads = [{workloads}]"]
    for key, each in RANGES.items():
        lines.append(
            f"constants.{key} = {{ low = {each[0]}, high = {each[-1]}, step = {each.step} }}"
        )
    (folder / "space.toml").write_text("\n".join(lines))
    return folder / "space.toml"


@cache
def _plans(file: Path) -> dict[Candidate, list[tuple[int, ...]]]:
    space = load_space(file)
    every = {each: space.plan_fields(each) for each in product(*RANGES.values())}
    return {c: [tuple(p.values())[:4] for p in plans if p] for c, plans in every.items()}


def _truth(file: Path, seed: int) -> Truth:
    rng = random.Random(seed)

    def term(low: float, high: float, present: float = 1) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high))) * (rng.random() < present)

    launch, core, power, tile = term(1.5, 5), term(0.02, 0.3), term(0.7, 1.2), term(0.02, 0.6)
    element, chip, fill = term(2e-4, 2e-3), term(1e-5, 3e-5), term(1e-4, 2e-3, present=0.5)
    ragged, rugged = term(0.05, 0.5, present=0.5), term(0.002, 0.01, present=0.5)

    @cache
    def time(total: int, block: int, ub: int, cores: int) -> float:
        share = min(total, block)
        busy = max(tile * math.ceil(share / ub) + element * share, chip * total)
        rest = launch + core * cores**power + fill * min(ub, share) + ragged * (share % ub > 0)
        return float((busy + rest) * math.exp(rng.gauss(0, rugged)))

    return {c: np.array([time(*plan) for plan in plans]) for c, plans in _plans(file).items()}


def _gains(truth: Truth) -> dict[Candidate, float]:
    """A candidate outside the guard cannot be used, so it gains nothing."""
    ratios = {candidate: np.log(times / truth[CURRENT]) for candidate, times in truth.items()}
    return {c: -each.mean() if each.max() <= GUARD else 0 for c, each in ratios.items()}


def _ours(file: Path, truth: Truth, seed: int) -> Picks:
    rng, settings = random.Random(seed), Settings(seed=seed, measurements=OUR_BUDGET, pairs=12)
    run = Simulation(file, settings, lambda c, n: truth[c][n] * math.exp(rng.gauss(0, NOISE)))
    run.search()
    return run.incumbents


def _tpe(truth: Truth, seed: int) -> Picks:
    """It is given the current constants first, and the guard as a penalty."""
    rng, picks, best = np.random.default_rng(seed), [], 0.0
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed)
    )
    study.enqueue_trial(dict(zip(RANGES, CURRENT, strict=True)))
    base = None
    for taken in range(len(SIZES), TPE_BUDGET + 1, len(SIZES)):
        trial = study.ask()
        candidate = tuple(
            trial.suggest_int(k, r[0], r[-1], step=r.step) for k, r in RANGES.items()
        )
        logs = np.log(truth[candidate]) + rng.normal(0, NOISE, len(SIZES))
        ratios = logs - (base := logs if base is None else base)
        excess = ratios.max() - GUARD
        value = -ratios.mean() if excess <= 0 else min(-ratios.mean(), 0) - excess
        study.tell(trial, value)
        if value > best:
            best = value
            picks.append((taken, candidate))
    return picks


def _losses(truth: Truth, picks: Picks, budget: int) -> NDArray[np.float64]:
    gains = _gains(truth)
    losses = np.full(budget + 1, best := max(gains.values()))
    for taken, candidate in picks:
        losses[taken:] = best - gains[candidate]
    return losses


def _race(file: Path, seed: int) -> Race:
    truth = _truth(file, seed)
    ours, tpe = _ours(file, truth, seed), _tpe(truth, seed)
    return Race(_losses(truth, ours, OUR_BUDGET), _losses(truth, tpe, TPE_BUDGET))


def _needed(losses: NDArray[np.float64]) -> float:
    return float(np.argmax(losses <= NEAR)) if (losses <= NEAR).any() else math.inf


def report(runs: int, axes: Axes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file, seeds, seed = _lay_out(Path(folder)), list[int](), 1000
        while len(seeds) < runs:
            seed += 1
            seeds += [seed] * bool(max(_gains(_truth(file, seed)).values()) >= _MIN_GAIN)
        ours, tpe = map(
            np.array, zip(*on_all_cores(_race, [(file, s) for s in seeds]), strict=True)
        )

    rows, floor = [], median(map(_needed, tpe))
    for name, losses in (("tuner", ours), ("Optuna TPE", tpe)):
        needed, budget = [*map(_needed, losses)], losses.shape[1] - 1
        near = [
            f"{(losses[:, n] <= NEAR).mean():.0%}" if n <= budget else "" for n in (50, 200, 2000)
        ]
        reached = f"{sum(each < math.inf for each in needed)} of {runs} by {budget:,}"
        rows.append(
            [name, f"{median(needed):.0f}", f"{median(needed) / floor:.2f}", reached, *near]
        )
        axes.plot(range(16, budget + 1), 100 * losses.mean(axis=0)[16:], label=name)
    header = "method|median needed|ratio|got there|is there at 50|at 200|at 2,000"
    print_table(header.split("|"), rows)
    axes.axhline(100 * NEAR, color="grey", linewidth=0.8)
    axes.set(xscale="log", xlabel="measurements", ylabel="mean loss against the best score (%)")
    axes.set_title("ApplyFtrl, simulated times")
