import math
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
import pytest
from optuna.trial import TrialState

import tuner
from tests.support import TABLE_TILING, shared, table_space, tune
from tuner.records import Failure, Score, Trial
from tuner.search.guided import GuidedSampler
from tuner.search.ranks import RankGuide
from tuner.search.sampler import ValidSampler, ValidTpeSampler
from tuner.search.study import Search
from tuner.space.candidates import Candidates
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("table")
SAMPLERS = {
    "gp": lambda s, valid, seed: GuidedSampler(s, valid, seed, [], RankGuide(s.constants)),
    "tpe": lambda s, valid, seed: ValidTpeSampler(s, valid, seed, []),
    "random": lambda s, valid, seed: ValidSampler(s, valid, valid.in_random_order(seed), []),
    "grid": lambda s, valid, seed: ValidSampler(s, valid, valid.in_grid_order(), []),
}
ODD = 'constraints = ["(CHOICE + SPARE) % 2 == 1"]'
VALID = {(c, s) for c in range(20) for s in (1, 2, 4, 5, 64) if (c + s) % 2}


def outcome(candidate):
    if candidate[0] == 3:
        return Failure("unsafe", "")
    return Score(2 - abs(candidate[0] - 17) / 100 - abs(candidate[1] - 4) / 100, 1, 1)


def search_of(space, sampler, seed=0):
    return Search(SAMPLERS[sampler](space, Candidates(space), seed))


def searched(space, sampler, seed=0, trials=200, at_once=4, outcome=outcome):
    search, asked = search_of(space, sampler, seed), []
    while batch := search.ask(min(at_once, trials - len(asked))):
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
    assert states == {TrialState.COMPLETE, TrialState.PRUNED}


@pytest.mark.parametrize("starts", [[], [(7, 2), (0, 2), (0, 1), (7, 2)]])
def test_without_suggested_values_a_fixed_order_is_the_same(starts):
    space = space_of("values = [1, 2, 4, 5, 64]", ODD)
    valid = Candidates(space)
    asked, taken = (ValidSampler(space, valid, valid.in_random_order(4), starts) for _ in "ab")
    search = Search(taken)
    order = [*search.ask_in_order(2), *search.ask_in_order(200)]
    assert order == Search(asked).ask(200)
    assert (search.ask_in_order(1), len(search.study.trials)) == ([], len(order))


def test_optunas_own_loop_with_many_threads_gets_each_candidate_once_and_stops():
    search, asked = search_of(space_of("values = [1, 2, 4, 5, 64]", ODD), "gp"), []

    def objective(trial):
        ranges = search.sampler.distributions.items()
        asked.append(tuple(trial.suggest_int(k, d.low, d.high, log=d.log) for k, d in ranges))
        return -abs(asked[-1][0] - 17)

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
