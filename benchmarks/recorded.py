"""Best time over the optimum after 100 trials, on recorded spaces, beside other tuners."""

import importlib.util
import json
import math
import random
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cache, partial
from io import StringIO
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
import optuna
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.stats import sem
from threadpoolctl import threadpool_limits

from benchmarks import generated
from benchmarks.simulation import Simulation, on_all_cores, print_table, shared
from tuner.records import Candidate, Failure, Score, Trial
from tuner.search.ranks import RankSurrogate
from tuner.search.samplers import ValidTpeSampler
from tuner.search.study import SearchStudy
from tuner.search.surrogate import SurrogateSampler
from tuner.session.settings import Settings

TRIALS = 100
_MAX_ASKS = 1000  # plain TPE repeats itself, and proposes invalid candidates


class Recorded:
    def __init__(self, file: Path) -> None:
        table = pd.read_csv(file)
        self.file, constants = file, table.drop(columns="time_ms")
        self.values = {name: sorted(set(constants[name].tolist())) for name in constants.columns}
        candidates = map(tuple, constants.to_numpy().tolist())
        self.times = dict(zip(candidates, table["time_ms"].fillna(math.inf), strict=True))

    def space(self, folder: Path, seed: int) -> Path:
        """Its current candidate is any that works."""
        current = random.Random(seed).choice([c for c, t in self.times.items() if t < math.inf])
        lines = [
            f"constants.{name} = {{ values = {values}, current = {now} }}"
            for (name, values), now in zip(self.values.items(), current, strict=True)
        ]
        (folder / "space.toml").write_text("\n".join(lines))
        return folder / "space.toml"


Method = Callable[[Recorded, int, Path], Iterable[Candidate]]
_recorded = cache(Recorded)


def _ours(recorded: Recorded, seed: int, folder: Path) -> list[Candidate]:
    settings = Settings(replay=recorded.file, trials=TRIALS, seed=seed)
    search = Simulation(recorded.space(folder, seed), settings).search()
    return [trial.candidate for trial in search.trials]


def _random(recorded: Recorded, seed: int, folder: Path) -> list[Candidate]:
    return random.Random(seed).sample(list(recorded.times), TRIALS)


def _optuna(recorded: Recorded, seed: int, folder: Path) -> Iterable[Candidate]:
    """An invalid or repeated proposal costs it no trial."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    tried: dict[Candidate, None] = {}
    for _ in range(_MAX_ASKS):
        trial, lists = study.ask(), recorded.values.items()
        candidate = tuple(each[trial.suggest_int(name, 0, len(each) - 1)] for name, each in lists)
        study.tell(trial, recorded.times.get(candidate, math.inf))
        if candidate in recorded.times:
            tried[candidate] = None
        if len(tried) == TRIALS:
            break
    return tried


def _kernel_tuner(strategy: str, recorded: Recorded, seed: int, folder: Path) -> list[Candidate]:
    import kernel_tuner

    names, cache_file = list(recorded.values), folder / "cache.json"
    entries = {
        ",".join(map(str, candidate)): dict(zip(names, candidate, strict=True))
        | {"time": ms if ms < math.inf else "RuntimeFailedConfig"}
        | dict.fromkeys(["compile_time", "verification_time", "benchmark_time"], 0)
        for candidate, ms in recorded.times.items()
    }
    header = {
        "device_name": "recorded",
        "kernel_name": "k",
        "problem_size": 1,
        "objective": "time",
    }
    params = {"tune_params_keys": names, "tune_params": recorded.values}
    cache_file.write_text(json.dumps(header | params | {"cache": entries}, indent=0))

    def is_recorded(values: dict[str, int]) -> bool:
        return tuple(values[name] for name in names) in recorded.times

    random.seed(seed)
    np.random.seed(seed)
    with redirect_stdout(StringIO()), warnings.catch_warnings(action="ignore"):
        results, _ = kernel_tuner.tune_kernel(
            "k",
            "__global__ void k() {}",
            1,
            [],
            recorded.values,
            restrictions=is_recorded,
            cache=str(cache_file),
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": TRIALS},
            quiet=True,
        )
    return [tuple(result[name] for name in names) for result in results]


def _curve(method: Method, recorded: Recorded, seed: int) -> NDArray[np.float64]:
    """The log of the best time over the optimum, after each distinct candidate."""
    with tempfile.TemporaryDirectory() as folder:
        tried = [*dict.fromkeys(method(recorded, seed, Path(folder)))][:TRIALS]
    best = np.minimum.accumulate([recorded.times[candidate] for candidate in tried])
    return np.asarray(
        np.log(np.pad(best, (0, TRIALS - len(best)), "edge") / min(recorded.times.values()))
    )


def _recorded_curve(method: Method, file: Path, seed: int) -> NDArray[np.float64]:
    return _curve(method, _recorded(file), seed)


def _generated_curve(family: str, seed: int) -> NDArray[np.float64]:
    """Each seed has a space of its own."""
    files = sorted(shared("replay/spaces").glob("*.csv"))
    rng = np.random.default_rng([seed, *family.encode()])
    if family in generated.COPIES:
        table = generated.COPIES[family](rng, pd.read_csv(files[seed % len(files)]))
    else:
        convolutions = [pd.read_csv(file) for file in files if "convolution" in file.name]
        table = generated.with_needles(rng, convolutions, generated.CAUSES[family])
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "times.csv"), index=False)
        return _curve(_ours, Recorded(file), seed)


def report(runs: int, axes: Axes, peers: bool = True) -> None:
    methods: dict[str, Method] = {"tuner": _ours}
    if peers:
        methods |= {"random": _random, "Optuna TPE": _optuna}
    if peers and importlib.util.find_spec("kernel_tuner"):
        methods["Kernel Tuner, genetic"] = partial(_kernel_tuner, "genetic_algorithm")
        methods["Kernel Tuner, particle swarm"] = partial(_kernel_tuner, "pso")
    files, rows = sorted(shared("replay/spaces").glob("*.csv")), []
    for name, method in methods.items():
        curves = np.array(on_all_cores(_recorded_curve, product([method], files, range(runs))))
        ends = curves[:, -1].reshape(len(files), runs).mean(axis=1)
        rows.append([name, *(f"{math.exp(each):.3f}" for each in (*ends, ends.mean()))])
        axes.plot(range(10, TRIALS + 1), np.exp(curves.mean(axis=0))[9:], label=name)
    print_table(["method", *(file.stem for file in files), "all"], rows)
    axes.set(xlabel="measurements", ylabel="best time / optimum, geometric mean")
    axes.set_title(f"{len(files)} recorded GPU spaces, replayed")


def report_generated(seeds: int) -> None:
    rows = []
    for family in (*generated.COPIES, *generated.CAUSES):
        runs = seeds * (8 if family in generated.COPIES else 2)
        curves = np.array(on_all_cores(_generated_curve, product([family], range(runs))))
        means = (f"{math.exp(curves[:, trials - 1].mean()):.3f}" for trials in (25, 50, TRIALS))
        rows.append([family, str(runs), *means, f"{sem(curves[:, -1]):.3f}"])
    print_table(["spaces", "runs", "25 trials", "50", "100", "its standard error"], rows)


def report_choice() -> None:
    """The time to choose a candidate, on the largest space, side by side with TPE."""
    files = shared("replay/spaces").glob("*.csv")
    recorded = _recorded(max(files, key=lambda file: file.stat().st_size))
    with tempfile.TemporaryDirectory() as folder:
        run = Simulation(recorded.space(Path(folder), 0), Settings(replay=recorded.file)).problem
    surrogate, valid = RankSurrogate(run.space.constants), run.candidates
    searches = [
        SearchStudy(SurrogateSampler(run.space, valid, 0, surrogate)),
        SearchStudy(ValidTpeSampler(run.space, valid, 0)),
    ]
    rows, done = [], 0
    with threadpool_limits(1):
        for trials, timed in ((100, 20), (2000, 200)):
            for search in searches:
                _step(search, recorded, trials - timed - done)
            steps = [[_step(search, recorded, 1) for search in searches] for _ in range(timed)]
            ours, tpe = zip(*steps, strict=True)
            times = (f"{1000 * each:.0f} ms" for each in (fmean(ours), max(ours), fmean(tpe)))
            rows.append([f"{trials:,}", *times, f"{fmean(ours) / fmean(tpe):.2f}"])
            done = trials
    print_table(["trials", "choosing, mean", "longest", "TPE, mean", "ratio"], rows)


def _step(search: SearchStudy, recorded: Recorded, count: int) -> float:
    """The seconds that the last ask took."""
    while count:
        start = time.perf_counter()
        batch = [search.ask() for _ in range(min(count, 10))]
        seconds, count = time.perf_counter() - start, count - len(batch)
        for candidate in batch:
            ms = recorded.times[candidate]
            outcome = Score(1 / ms, 1, 1) if ms < math.inf else Failure("crash", "")
            search.tell(Trial(candidate, outcome))
    return seconds
