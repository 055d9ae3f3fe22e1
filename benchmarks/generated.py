"""Spaces that the search was not made for: altered copies of recorded ones, and made-up ones.

In a space with needles, at most ten candidates stand 15 to 20% clear of a broad plateau. Each
cause of needles is drawn again and again with random terms, until it gives such a space.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator

from tuner.score import Floats
from tuner.search.gaussian_process import Indices

Cause = Callable[[Generator, pd.DataFrame, Floats], Floats]
"""From the constants and the log times of a plateau, the log times with needles. NaN fails."""

_TIME = "time_ms"


def thinned(rng: Generator, table: pd.DataFrame) -> pd.DataFrame:
    """Without a third of its candidates, so that neighbourhoods have holes."""
    return table.sample(frac=2 / 3, random_state=rng)


def reordered(rng: Generator, table: pd.DataFrame) -> pd.DataFrame:
    """With the values of two constants shuffled, so that their order and alignment mislead."""
    many = [name for name in table.columns.drop(_TIME) if table[name].nunique() > 2]
    table = table.copy()
    for name in map(str, rng.choice(many, 2, replace=False)):
        values = table[name].unique()
        table[name] = table[name].map(dict(zip(values, rng.permutation(values), strict=True)))
    return table


def perturbed(rng: Generator, table: pd.DataFrame) -> pd.DataFrame:
    """As on another device: flatter, and with new effects of one to five constants."""
    constants, logs = table.drop(columns=_TIME), np.log(table[_TIME].to_numpy())
    luck = sum(_luck(rng, constants, size, rng.uniform(0.02, 0.08)) for size in range(1, 6))
    return constants.assign(**{_TIME: np.exp(logs * rng.uniform(0.4, 0.8) + luck)})


COPIES = {"thinned": thinned, "reordered": reordered, "perturbed": perturbed}


def _kernel(rng: Generator) -> pd.DataFrame:
    """A made-up kernel, which is bound by memory or else by how well it fills the device."""
    step, tiles = rng.choice([16, 32]), range(1, rng.choice([4, 5, 6]) + 1)
    lists = {
        "block_x": range(step, step * rng.choice([8, 12, 16]) + 1, step),
        "block_y": [1, 2, 4, 8, 16],
        "tile_x": tiles,
        "tile_y": tiles,
    } | {f"switch_{n}": [0, 1] for n in range(2 if len(tiles) > 4 else 3)}
    table = pd.DataFrame(product(*lists.values()), columns=list(lists))
    table = table[table.block_x * table.block_y <= 1024].reset_index(drop=True)
    threads, work = table.block_x * table.block_y, table.tile_x * table.tile_y
    slow = (
        rng.uniform(0.02, 0.15) * np.log2(threads / 2 ** rng.uniform(6, 9)) ** 2
        + rng.uniform(0.05, 0.25) * np.log2(work / 2 ** rng.uniform(1, 3.5)) ** 2
        + rng.uniform(0, 0.3) * (table.block_x % rng.choice([32, 64]) > 0)
        + sum(_luck(rng, table, size, rng.uniform(0.03, 0.2)) for size in (1, 1, 1, 1, 2, 2, 3))
    )
    demand = threads * work
    fails = demand > demand.quantile(rng.uniform(0.85, 1))
    return table.assign(**{_TIME: np.exp(slow).mask(fails)})


def with_needles(rng: Generator, tables: Sequence[pd.DataFrame], cause: Cause) -> pd.DataFrame:
    """Level one of `tables`, or a made-up kernel, into a noisy plateau with needles."""
    while True:
        table = tables[int(rng.integers(len(tables)))] if rng.random() < 0.5 else _kernel(rng)
        constants, logs = table.drop(columns=_TIME), np.log(table[_TIME].to_numpy())
        above = logs - np.nanquantile(logs, rng.uniform(0.03, 0.2))
        plateau = np.maximum(above, above * rng.uniform(0.02, 0.3))
        noise = rng.normal(0, rng.uniform(0.002, 0.015), len(logs))
        times = np.exp(cause(rng, constants, plateau) + noise)
        best, eleventh, hundredth = np.sort(times)[[0, 10, 99]]
        if 1.15 < eleventh / best < 1.2 and hundredth / eleventh < 1.12:
            return constants.assign(**{_TIME: times})


def _interaction(rng: Generator, constants: pd.DataFrame, logs: Floats) -> Floats:
    """Three to five constants gain together. With one of them off, it is a little worse."""
    same = _same(constants, _any_of_best(rng, logs, 0.3))[:, _some(rng, constants, 3, 5)]
    off = (~same).sum(axis=1)
    gain, loss = rng.uniform(0.1, 0.5), rng.uniform(0, 0.1)
    return np.asarray(logs - gain * (off == 0) + loss * (off == 1))


def _products(rng: Generator, constants: pd.DataFrame, logs: Floats) -> Floats:
    """Each of two products of constants has a sweet spot, and both together gain most."""
    at, hits = _any_of_best(rng, logs, 0.3), []
    for _ in range(2):
        sizes = constants.clip(lower=0.5).to_numpy()[:, _some(rng, constants, 2, 3)].prod(axis=1)
        hits.append(sizes == sizes[at])
    both, either = rng.uniform(0.1, 0.4), rng.uniform(0, 0.03)
    return np.asarray(logs - both * (hits[0] & hits[1]) - either * (hits[0] | hits[1]))


def _basin(rng: Generator, constants: pd.DataFrame, logs: Floats) -> Floats:
    """A narrow second basin lies anywhere, even among poor candidates."""
    places = constants.rank(method="dense").to_numpy() / constants.nunique().to_numpy()
    gaps = np.abs(places - places[_any_of_best(rng, logs, 0.8)])
    funnel = gaps @ rng.uniform(0.2, 1.5, len(gaps.T)) - rng.uniform(0.15, 0.25)
    return np.asarray(np.minimum(logs, funnel))


def _cliff(rng: Generator, constants: pd.DataFrame, logs: Floats) -> Floats:
    """Under one or two settings, using more of a resource pays, until the candidate fails."""
    at = _any_of_best(rng, logs, 0.3)
    use = constants.clip(lower=0.5).to_numpy()[:, _some(rng, constants, 2, 4)].prod(axis=1)
    share = use / use[at]
    applies = _same(constants, at)[:, _some(rng, constants, 1, 2)].all(axis=1)
    gain = rng.uniform(0.15, 0.5) * np.minimum(share, 1) ** rng.uniform(2, 8)
    return np.where(applies & (share > 1), np.nan, logs - gain * applies)


def _compiler(rng: Generator, constants: pd.DataFrame, logs: Floats) -> Floats:
    """A few variants of the code are compiled better, and then vary widely with the rest."""
    variants = _luck(rng, constants, int(rng.integers(3, 6)), 1)
    lucky = variants > np.quantile(variants, rng.uniform(0.9, 0.99))
    spread = rng.uniform(0.03, 0.15)
    return logs - lucky * rng.normal(rng.uniform(0, 0.2), spread, len(logs))


def _tails(rng: Generator, constants: pd.DataFrame, logs: Floats) -> Floats:
    """Each combination of three to five values gains a little, and a rare one gains much."""
    sizes, scale = rng.integers(3, 6, 3), rng.uniform(0.003, 0.02)
    return logs - scale * sum(np.exp(_luck(rng, constants, size, 1.2)) for size in sizes)


def _waves(rng: Generator, constants: pd.DataFrame, logs: Floats) -> Floats:
    """Under one setting, it pays to divide some odd amount of work with little left over."""
    sizes = constants.clip(lower=1).to_numpy()[:, _some(rng, constants, 3, 5)].prod(axis=1)
    full = rng.integers(1000, 100_000) / sizes % 1
    applies = _same(constants, _any_of_best(rng, logs, 0.1))[:, _some(rng, constants, 1, 2)]
    gain = rng.uniform(0.15, 0.4) * full ** rng.uniform(3, 30)
    return np.asarray(logs - gain * applies.all(axis=1))


CAUSES: dict[str, Cause] = {
    "interaction": _interaction,
    "products": _products,
    "second basin": _basin,
    "cliff": _cliff,
    "compiler": _compiler,
    "tails": _tails,
    "waves": _waves,
}


def _luck(rng: Generator, constants: pd.DataFrame, size: int, deviation: float) -> Floats:
    """A normal effect for each combination of the values of some `size` constants."""
    names = list(constants.columns[_some(rng, constants, size, size)])
    groups = constants.groupby(names).ngroup().to_numpy()
    return np.asarray(rng.normal(0, deviation, groups.max() + 1)[groups])


def _some(rng: Generator, constants: pd.DataFrame, fewest: int, most: int) -> Indices:
    return rng.permutation(constants.shape[1])[: rng.integers(fewest, most + 1)]


def _any_of_best(rng: Generator, logs: Floats, share: float) -> int:
    return int(rng.choice(np.flatnonzero(logs <= np.nanquantile(logs, share))))


def _same(constants: pd.DataFrame, row: int) -> np.ndarray:
    return np.asarray(constants.to_numpy() == constants.to_numpy()[row])
