"""The cost model orders the first candidates of a race, and only that."""

import re
from itertools import product
from pathlib import Path

import pytest

from tests.support import trials_of, tune

SIZES, CORES = (100, 5000, 40_000), range(2, 41, 2)


@pytest.fixture
def modelled(workspace):
    """Write a space of Sdot. Returns its counts of cores, the best on the model first."""
    Path("dot.toml").write_text(
        'op = "ops/sdot"\nsoc = "ascend910b4"\n'
        'constraints = ["DEFAULT_VECTOR_NUM == 2 * DEFAULT_CUBE_NUM"]\n'
        f"workloads = [{', '.join(f'{{ n = {n} }}' for n in SIZES)}]\n"
        "constants.DEFAULT_VECTOR_NUM = { low = 2, high = 40, step = 2 }\n"
        "constants.DEFAULT_CUBE_NUM = { low = 1, high = 20 }\n"
    )
    best = tune(Path("dot.toml"), backend="model", trials=20, sampler="grid")
    scores = {int(row["DEFAULT_VECTOR_NUM"]): float(row["speedup"]) for row in trials_of(best)}
    return sorted(scores, key=scores.get, reverse=True)


def replayed(time_us, **settings):
    rows = (f"{c},{c // 2},{n},{time_us(c)}" for c, n in product(CORES, SIZES))
    header = "DEFAULT_VECTOR_NUM,DEFAULT_CUBE_NUM,n,time_us"
    Path("times.csv").write_text("\n".join([header, *rows]))
    verdict = tune(Path("dot.toml"), replay="times.csv", **settings)
    return verdict, [int(row["DEFAULT_VECTOR_NUM"]) for row in trials_of(verdict)]


def test_the_models_best_come_first_and_a_wrong_model_makes_no_gain(modelled):
    verdict, order = replayed(lambda cores: 100 - cores)
    assert order[:5] == [40, *modelled[:4]] and sorted(order) == [*CORES]
    assert verdict.verdict == "kept" and verdict.model_error.median > 0.5
    assert replayed(lambda cores: 100 - cores, trials=3)[1][1] == modelled[0]
    assert replayed(lambda cores: 100 - cores, trials=3, sampler="grid")[1] == [40, 2, 4]


def test_a_rule_starts_from_the_pieces_of_the_models_rule(modelled):
    with Path("dot.toml").open("a") as space:
        space.write('memo = false\nrule = { by = "n" }\n')
    rule = tune(Path("dot.toml"), backend="model").chosen["DEFAULT_VECTOR_NUM"]
    pieces = {int(cores) for cores in re.findall(r"(\d+)(?: up to|$)", rule)}
    verdict, order = replayed(lambda cores: 100 - cores, trials=4)
    assert len(pieces) > 1 and pieces <= {*order} and verdict.verdict == "kept"

    tune(Path("dot.toml"), backend="model", apply=True)
    assert (
        tune(Path("dot.toml"), replay="times.csv", trials=4).current["DEFAULT_VECTOR_NUM"] == rule
    )


def test_a_large_space_is_climbed_to_the_models_best(modelled, monkeypatch):
    monkeypatch.setattr("tuner.search.prior._CELLS_AT_ONCE", 1)
    monkeypatch.setattr("tuner.search.prior._MIN_AT_ONCE", 12)
    assert replayed(lambda cores: 100 - cores, trials=2)[1][1] in modelled[:2]
