import math
from pathlib import Path
from statistics import geometric_mean

import optuna
import pandas as pd
import pytest
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import TrialState

import tuner
from tests.backends.scripted import ScriptedBackend
from tests.support import TABLE_TILING, shared, table_space, trials_of, tune
from tuner.backends.registry import BACKENDS
from tuner.records import Failure, Score, Trial
from tuner.search.ranks import RankSurrogate
from tuner.search.samplers import OrderedSampler, ValidTpeSampler
from tuner.search.study import SearchStudy
from tuner.search.surrogate import SurrogateSampler
from tuner.space.candidates import Candidates
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("table")
SAMPLERS = {
    "gp": lambda s, valid, seed: SurrogateSampler(s, valid, seed, RankSurrogate(s.constants)),
    "tpe": lambda s, valid, seed: ValidTpeSampler(s, valid, seed),
    "random": lambda s, valid, seed: OrderedSampler(s, valid, valid.in_random_order(seed)),
    "grid": lambda s, valid, seed: OrderedSampler(s, valid, valid.in_grid_order()),
}
ODD = 'constraints = ["(CHOICE + SPARE) % 2 == 1"]'
VALID = {(c, s) for c in range(20) for s in (1, 2, 4, 5, 64) if (c + s) % 2}


def outcome(candidate):
    if candidate[0] == 3:
        return Failure("unsafe", "")
    return Score(2 - abs(candidate[0] - 17) / 100 - abs(candidate[1] - 4) / 100, 1, 1)


def search_of(space, sampler, seed=0):
    return SearchStudy(SAMPLERS[sampler](space, Candidates(space), seed))


def ask(search, count):
    return [search.ask() for _ in range(count) if not search.exhausted]


def searched(space, sampler, seed=0, trials=200, at_once=4, outcome=outcome):
    search, asked = search_of(space, sampler, seed), []
    while batch := ask(search, min(at_once, trials - len(asked))):
        asked += batch
        for candidate in batch:
            search.tell(Trial(candidate, outcome(candidate)))
    return search, asked


def space_of(spare, top=""):
    return load_space(table_space([1] * 20, top=top, tables=f"[constants.SPARE]\n{spare}"))


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("spare", [5, 4, -70], ids=["valid", "invalid", "out of range"])
def test_current_comes_first_and_then_every_valid_candidate_once(sampler, spare):
    tuner.set_constants(TABLE_TILING, {"SPARE": spare})
    search, asked = searched(space_of("values = [1, 2, 4, 5, 64]", ODD), sampler, at_once=7)
    assert asked[0] == (0, spare)
    assert sorted(asked) == sorted(VALID | {(0, spare)})
    assert [tuple(trial.params.values()) for trial in search.study.trials] == asked
    states = {trial.state for trial in search.study.trials}
    assert states == {TrialState.COMPLETE, TrialState.FAIL}


def test_warm_starts_are_enqueued_once_each_if_they_are_valid():
    space = space_of("values = [1, 2, 4, 5, 64]", ODD)
    sampler = SAMPLERS["grid"](space, Candidates(space), 0)
    search = SearchStudy(sampler, [(7, 2), (0, 2), (0, 1), (7, 2)])
    assert ask(search, 4) == [(0, 5), (7, 2), (0, 1), (1, 2)]
    enqueued = [trial.system_attrs.get("fixed_params") for trial in search.study.trials]
    assert enqueued == [*map(space.named, [(0, 5), (7, 2), (0, 1)]), None]


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("backend", ["model", "scripted"])
def test_optuna_holds_each_trial_of_a_run_with_its_score_and_guard(monkeypatch, backend, sampler):
    studies, create = [], optuna.create_study
    monkeypatch.setattr(
        optuna, "create_study", lambda **o: studies.append(create(**o)) or studies[-1]
    )
    monkeypatch.setitem(BACKENDS, "scripted", ScriptedBackend)
    spare = "[constants.SPARE]\nvalues = [5, 8, 64]"
    table_space([100, 50, 0, 40, 90], [100, 100, 100, 200, 90], tables=spare)
    verdict = tune(backend=backend, sampler=sampler)
    [study] = studies
    assert study.best_params["CHOICE"] == verdict.chosen["CHOICE"] == 1
    for trial, row in zip(study.trials, trials_of(verdict), strict=True):
        assert trial.params == {key: int(row[key]) for key in verdict.current}
        assert trial.distributions == {
            "CHOICE": IntDistribution(0, 4),
            "SPARE": CategoricalDistribution([5, 8, 64]),
        }
        if row["speedup"] and trial.state == TrialState.COMPLETE:
            assert trial.value == float(row["speedup"])
            assert (trial.constraints["guard"] > 0) == (row["status"] == "outside_guard")
        else:
            assert row["status"] != "ok"
            assert trial.state == (
                TrialState.FAIL if row["status"] == "failed" else TrialState.PRUNED
            )


@pytest.mark.parametrize("sampler", ["gp", "tpe", "random"])
@pytest.mark.parametrize("spare", ["low = 1\nhigh = 9007199254740992\nstep = 7", "values = [9]"])
@pytest.mark.parametrize("current", [9, 2**64 - 1])
def test_a_huge_range_or_a_single_value_is_searched(sampler, spare, current):
    tuner.set_constants(TABLE_TILING, {"SPARE": current})
    space = space_of(spare)
    asked = searched(space, sampler, trials=20, outcome=lambda _: Score(1, 1, 1))[1]
    assert len(set(asked)) == 20 and all(c in Candidates(space) for c in asked[1:])


def test_optunas_own_loop_with_many_threads_gets_each_candidate_once_and_stops():
    search, asked = search_of(space_of("values = [1, 2, 4, 5, 64]", ODD), "gp"), []

    def objective(trial):
        choice = trial.suggest_int("CHOICE", 0, 19)
        asked.append((choice, trial.suggest_categorical("SPARE", [1, 2, 4, 5, 64])))
        return 100 - abs(choice - 17)

    search.study.optimize(objective, n_trials=1000, n_jobs=8)
    assert sorted(asked) == sorted(VALID) and len(search.study.trials) < 100


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_space_that_holds_only_current_is_one_trial(sampler):
    space = load_space(table_space([1], tables="[constants.SPARE]\nvalues = [5]"))
    assert searched(space, sampler)[1] == [(0, 5)]


@pytest.mark.parametrize("sampler", ["gp", "tpe", "random"])
def test_the_seed_decides_the_order(sampler):
    space = space_of("low = 0\nhigh = 99")
    first, again, other = (searched(space, sampler, seed, trials=30)[1] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("sampler", ["gp", "tpe"])
def test_it_learns_from_what_it_is_told(sampler):
    space = space_of("low = 0\nhigh = 99")
    taught, blind = (
        sum(spare for _, spare in searched(space, each, trials=60)[1][30:])
        for each in (sampler, "random")
    )
    assert taught < blind / 2  # the optimum is at 4


def test_a_search_in_which_everything_fails_goes_on():
    space = space_of("low = 0\nhigh = 99")
    assert len(set(searched(space, "gp", 0, 30, outcome=lambda _: Failure("crash", ""))[1])) == 30


@pytest.mark.slow
def test_a_space_of_a_trillion_candidates_is_sampled_and_searched_well():
    lines = [f"constants.{key} = {{ low = 1, high = 1000, current = 999 }}" for key in "ABCD"]
    Path("s.toml").write_text("\n".join(['constraints = ["A <= B"]', *lines]))

    def bowl(candidate):
        return Score(1 / (1 + math.dist(candidate, (100, 300, 40, 700))), 1, 1)

    _, asked = searched(load_space(Path("s.toml")), "gp", trials=100, at_once=1, outcome=bowl)
    assert len(set(asked)) == 100 and all(a <= b for a, b, _, _ in asked)
    assert min(math.dist(each, (100, 300, 40, 700)) for each in asked) < 40  # random gives 200


def test_a_constant_without_effect_stays_in_a_search_of_part_of_a_space():
    table_space([100, 50], tables="[constants.SPARE]\nlow = 1\nhigh = 1_000_000_000_000")
    verdict = tune()
    assert (verdict.trials, verdict.chosen) == (100, {"CHOICE": 1, "SPARE": 5})


@pytest.mark.slow
def test_recorded_spaces_are_searched_better_than_any_peer_does():
    ratios = []
    for file in sorted(shared("replay/spaces").glob("*.csv")):
        table = pd.read_csv(file)
        times = table.pop("time_ms")
        Path("s.toml").write_text(
            "\n".join(
                f"constants.{key}.values = {sorted(set(table[key].tolist()))}" for key in table
            )
        )
        verdict = tune("s.toml", replay=file)
        assert verdict.trials == verdict.measurements == 100
        [time] = times[(table == pd.Series(verdict.best)).all(axis=1)]
        ratios.append(time / times.min())
    assert geometric_mean(ratios) < 1.08  # one seed; the best peer has 1.108 over ten
