"""The peer that `grid` and `throughput` are timed beside. It joins the Ray that a `Pool` began."""

import io
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from optuna.samplers import BaseSampler


def trials_a_second(
    score: Callable[[Mapping[str, int]], float],
    ranges: Mapping[str, Sequence[int]],
    trials: int,
    seed: int,
    sampler: BaseSampler | None,
) -> float:
    """From the end of the first trial to the end of the last. It maximises `score`.

    A `range` counts in ones, and a list is a set of choices. With no Optuna sampler, it takes
    Ray Tune's own random search.
    """
    # Ray stays on loopback only if the pool imports it first.
    from ray import tune
    from ray.tune.search import BasicVariantGenerator
    from ray.tune.search.optuna import OptunaSearch

    def trial(values: Mapping[str, int]) -> dict[str, float]:
        return {"score": score(values), "end": time.time()}

    space = {
        key: tune.randint(each.start, each.stop) if isinstance(each, range) else tune.choice(each)
        for key, each in ranges.items()
    }
    search: Any = (
        OptunaSearch(sampler=sampler) if sampler else BasicVariantGenerator(random_state=seed)
    )
    config = tune.TuneConfig("max", "score", search, num_samples=trials, reuse_actors=True)
    files = tune.RunConfig(storage_path=str(Path("ray").resolve()), verbose=0)
    with redirect_stdout(io.StringIO()):
        job = tune.Tuner(trial, param_space=space, tune_config=config, run_config=files)
        results: Any = job.fit()
    ends = results.get_dataframe()["end"]
    assert len(ends) == trials and not results.errors
    return float((trials - 1) / (ends.max() - ends.min()))
