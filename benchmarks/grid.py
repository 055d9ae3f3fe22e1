"""A whole grid on the model, beside 100 of its trials in Ray Tune. One Ray serves both."""

import math
import shutil
import tempfile
import time
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from statistics import median

from optuna.samplers import TPESampler

import tuner
from benchmarks.ray_tune import trials_a_second
from benchmarks.simulation import print_table
from tuner.backends.model import ModelBackend
from tuner.backends.protocol import Options
from tuner.pool.pool import Pool
from tuner.records import Candidate
from tuner.run.clock import Clock
from tuner.run.prepare import prepare
from tuner.run.tune import tune_space
from tuner.score import baseline, score
from tuner.session.settings import Settings
from tuner.space.load import load_space

_OP = Path(__file__).parents[1] / "ops" / "apply_ftrl"
_CANDIDATES, _SIZES, _TRIALS, _ROUNDS = 8192, 24, 100, 3
_DTYPES = ("float32", "float16", "bfloat16")
_SMALLEST, _LARGEST = 16, 2**27  # elements


def write_space(name: str, candidates: int, sizes: int) -> Path:
    """Every candidate is valid and safe. More of them widen the range of the first constant."""
    lengths = (_SMALLEST * (_LARGEST / _SMALLEST) ** (n / (sizes - 1)) for n in range(sizes))
    rows = [f'{{ shape = [{round(n)}], dtype = "{d}" }}' for n in lengths for d in _DTYPES]
    file = Path(f"{name}.toml")
    file.write_text(f"""op = "{_OP.name}"
soc = "ascend910b4"
workloads = [{", ".join(rows)}]
[constants]
MIN_ELEM_PER_CORE = {{ low = 64, high = {64 * candidates // (32 * 4)}, step = 64 }}
TILE_ELEM_NUM_TARGET = {{ low = 64, high = 2048, step = 64 }}
UB_FP32_SLOTS = {{ low = 21, high = 24 }}
""")
    return file


def copy_op() -> None:
    """With the upstream values, which lie on the grid, whatever the checkout is tuned to."""
    tiling = Path(shutil.copytree(_OP, _OP.name)) / "tiling.py"
    upstream = {"MIN_ELEM_PER_CORE": 512, "TILE_ELEM_NUM_TARGET": 2048, "UB_FP32_SLOTS": 24}
    tuner.set_constants(tiling, upstream)


def ours(pool: Pool, file: Path, trials: int, seed: int) -> float:
    """Seconds from reading the space to the last file of the run."""
    settings, start = Settings(trials=trials, seed=seed), time.perf_counter()
    run = prepare(file, settings, pool)
    verdict = tune_space(run, settings, pool, Clock(math.inf), lambda *_: None)
    seconds = time.perf_counter() - start
    assert verdict.trials == trials and not verdict.failures
    shutil.rmtree(verdict.run)
    return seconds


def modelled(model: ModelBackend, candidate: Candidate) -> list[float]:
    variant, workloads = model.space.variant(candidate), model.space.workloads
    tilings = [variant.tile(each.fields, each.platform) for each in workloads]
    assert not any(map(variant.unsafe, tilings))
    return [model.time_of(variant, *pair) for pair in zip(tilings, workloads, strict=True)]


def ray_tune(file: Path, seed: int, optuna: bool) -> float:
    """Seconds for its trials, at their pace from the end of the first to the end of the last."""
    space = load_space(file)
    model = ModelBackend(space, Options())
    current = modelled(model, space.current)
    base = baseline([1] * len(current), current, current, space.max_slowdown)

    def speedup(values: Mapping[str, int]) -> float:
        return score(base, modelled(model, tuple(values[key] for key in space.keys))).speedup

    ranges = {each.key: list(each.values) for each in space.constants}
    sampler = TPESampler(seed=seed) if optuna else None
    return _TRIALS / trials_a_second(speedup, ranges, _TRIALS, seed, sampler)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Pool() as pool:
        copy_op()
        grid = write_space("grid", _CANDIDATES, _SIZES)
        wide = write_space("wide", 10 * _CANDIDATES, _SIZES)
        long = write_space("long", _CANDIDATES, 10 * _SIZES)
        ours(pool, grid, 8, 0)  # it starts Ray and the workers
        rounds = [
            (
                ours(pool, grid, _CANDIDATES, seed),
                ray_tune(grid, seed, optuna=True),
                ray_tune(grid, seed, optuna=False),
                ours(pool, wide, 10 * _CANDIDATES, seed),
                ours(pool, long, _CANDIDATES, seed),
            )
            for seed in range(_ROUNDS)
        ]
    workloads = _SIZES * len(_DTYPES)
    subjects = [
        ("`tuner`", _CANDIDATES, workloads),
        ("Ray Tune with Optuna", _TRIALS, workloads),
        ("Ray Tune with its own random search", _TRIALS, workloads),
        ("`tuner`", 10 * _CANDIDATES, workloads),
        ("`tuner`", _CANDIDATES, 10 * workloads),
    ]
    rows = []
    for n, (who, trials, count) in enumerate(subjects):
        seconds = median(each[n] for each in rounds)
        ratio = median(each[n] / each[0] for each in rounds)
        rows.append([who, f"{trials:,}", f"{count:,}", f"{seconds:.2f}", f"{ratio:.2f}"])
    print_table(["search", "trials", "workloads", "seconds", "over the first row"], rows)


if __name__ == "__main__":
    main()
