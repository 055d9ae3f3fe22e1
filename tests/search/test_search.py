import pytest
from optuna.trial import TrialState

import tuner
from tests.support import TABLE_TILING, table_space
from tuner.records import Failure, Score, Trial
from tuner.search.study import Search
from tuner.space.candidates import Candidates
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("table")


def outcome(candidate):
    if candidate[0] == 3:
        return Failure("unsafe", "")
    return Score(2 - abs(candidate[0] - 17) / 100 - abs(candidate[1] - 4) / 100, 1, 1)


def searched(space, sampler, seed=0, trials=10**6):
    search, asked = Search(space, Candidates(space), sampler, seed), []
    while batch := search.ask(min(search.batch_size, trials - len(asked))):
        asked += batch
        for candidate in batch:
            search.tell(Trial(candidate, outcome(candidate)))
    return search, asked


def space_of(spare, top=""):
    return load_space(table_space([1] * 20, top=top, tables=f"[constants.SPARE]\n{spare}"))


@pytest.mark.parametrize("sampler", ["tpe", "random", "grid"])
@pytest.mark.parametrize("spare", [5, 4, -70], ids=["valid", "invalid", "out of range"])
def test_current_comes_first_and_then_every_valid_candidate_once(sampler, spare):
    tuner.set_constants(TABLE_TILING, {"SPARE": spare})
    space = space_of("values = [1, 2, 4, 5, 64]", 'constraints = ["(CHOICE + SPARE) % 2 == 1"]')
    search, asked = searched(space, sampler)
    valid = {(c, s) for c in range(20) for s in (1, 2, 4, 5, 64) if (c + s) % 2}
    assert asked[0] == (0, spare)
    assert sorted(asked) == sorted(valid | {(0, spare)})
    assert search.exhausted
    assert [tuple(trial.params.values()) for trial in search.study.trials] == asked
    assert {trial.state for trial in search.study.trials} == {
        TrialState.COMPLETE,
        TrialState.PRUNED,
    }


def test_a_space_that_holds_only_current_is_one_trial():
    space = load_space(table_space([1], tables="[constants.SPARE]\nvalues = [5]"))
    assert searched(space, "tpe")[1] == [(0, 5)]


@pytest.mark.parametrize("sampler", ["tpe", "random"])
def test_the_seed_decides_the_order(sampler):
    space = space_of("low = 0\nhigh = 99")
    first, again, other = (searched(space, sampler, seed, trials=30)[1] for seed in (1, 1, 2))
    assert first == again != other


def test_tpe_learns_from_what_it_is_told():
    space = space_of("low = 0\nhigh = 99")
    tpe, blind = (
        sum(spare for _, spare in searched(space, sampler, trials=60)[1][30:])
        for sampler in ("tpe", "random")
    )
    assert tpe < blind / 2  # the optimum is at 4
