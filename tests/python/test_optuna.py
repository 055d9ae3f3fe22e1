import time
from pathlib import Path

import optuna
import pytest
from optuna import samplers
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

import tuner
from tests.backends.command.project import command_line
from tests.python.made_up import BEST, noisy, space, true_time, tune
from tests.support import replay_space, table_space, trials_of
from tuner.search.distributions import axis_of

pytestmark = [
    pytest.mark.usefixtures("folder"),
    pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning"),
]
URL = "sqlite:///runs.db"


def tried(verdict):
    return [(int(row["BLOCK"]), row["MODE"]) for row in trials_of(verdict)]


def studies(storage=URL):
    names = optuna.get_all_study_names(storage)
    return [optuna.load_study(study_name=name, storage=storage) for name in names]


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (lambda: samplers.RandomSampler(0), 8),
        (lambda: samplers.BruteForceSampler(0), 8),
        (lambda: samplers.GridSampler({"BLOCK": [8, 64], "MODE": ["fast"]}), 2),
        (lambda: samplers.PartialFixedSampler({"MODE": "fast"}, samplers.RandomSampler(0)), 5),
        pytest.param(lambda: samplers.TPESampler(seed=0), 8, marks=pytest.mark.slow),
        pytest.param(lambda: samplers.QMCSampler(seed=0), 8, marks=pytest.mark.slow),
        pytest.param(lambda: samplers.NSGAIISampler(seed=0), 8, marks=pytest.mark.slow),
    ],
)
def test_of_a_samplers_proposals_the_valid_ones_are_measured_once(make, count):
    verdict = tune(space(constraints=["BLOCK > 8"]), sampler=make())
    assert len({*tried(verdict)}) == verdict.trials == count
    assert min(tried(verdict))[0] > 8
    assert (verdict.chosen, verdict.whole_space) == (BEST, count == 8)


def test_a_users_sampler_sees_each_result_before_it_is_asked_again():
    class Doubling(samplers.BaseSampler):
        def infer_relative_search_space(self, study, trial):
            return {}

        def sample_relative(self, study, trial, search_space):
            return {}

        def sample_independent(self, study, trial, name, distribution):
            best = study.best_params
            return best[name] * 2 if name == "BLOCK" else best[name]

    verdict = tune(sampler=Doubling())
    assert [block for block, _ in tried(verdict)] == [16, 32, 64, 128]
    assert "nothing valid and new" in " ".join(verdict.warnings)


@pytest.mark.parametrize("sampler", ["gp", "random"])
def test_a_callback_stops_the_search_and_confirmation_follows(sampler):
    seen = []

    def callback(study, trial):
        assert study.trials[trial.number].state == trial.state != TrialState.RUNNING
        seen.append(trial)
        if (trial.value or 0) > 1.1:
            study.stop()

    verdict = tune(sampler=sampler, callbacks=[callback])
    assert len(seen) == verdict.trials < 10 and not verdict.whole_space
    assert verdict.verdict == "improved" and verdict.confirmation_measurements


def test_offline_spaces_stay_with_the_callers_objects(table):
    table_space([100, 90, 80, 70, 60])
    stop = optuna.study.MaxTrialsCallback(3)
    [verdict] = tuner.tune("table", workers=2, sampler=samplers.RandomSampler(0), callbacks=[stop])
    assert verdict.trials == 3


def test_a_storage_shows_the_run_as_it_goes_and_changes_no_trial():
    storage, timed, states = optuna.storages.InMemoryStorage(), noisy(), set()

    def measure(values, workload):
        [study] = studies(storage)
        states.add((*(trial.state.name for trial in study.trials), "verdict" in study.user_attrs))
        time.sleep(0.002)
        return timed(values, workload)

    verdict = tune(measure=measure, storage=storage, trials=7)
    assert {("RUNNING", False), ("COMPLETE", "RUNNING", False)} < states
    assert tried(verdict) == tried(tune(trials=7, results="other"))
    [study] = studies(storage)
    assert (study.user_attrs["chosen"], study.user_attrs["evidence"]) == (
        verdict.chosen,
        "measured",
    )
    for each in (study, tuner.load_study(verdict.run)):
        assert each.best_trial.distributions["BLOCK"] == IntDistribution(8, 128, log=True)
        assert [(*trial.params.values(),) for trial in each.trials] == tried(verdict)
        assert min(trial.duration.total_seconds() for trial in each.trials) >= 0.002


@pytest.mark.parametrize(
    ("values", "axis"),
    [
        (range(0, 9, 2), IntDistribution(0, 8, step=2)),
        ((10, 20, 40, 50, 80), IntDistribution(10, 80, step=10)),
        ((0.5, 0.75), FloatDistribution(0.5, 0.75)),
        ((0.001, 0.01, 0.1), FloatDistribution(0.001, 0.1, log=True)),
        ((False, True), CategoricalDistribution([False, True])),
        (("b", "a"), CategoricalDistribution(["b", "a"])),
    ],
)
def test_ordered_values_have_a_numeric_axis(values, axis):
    assert axis_of(values, [values[0]]) == axis


@pytest.mark.slow
def test_each_run_has_one_study_even_if_it_is_resumed():
    calls = []

    def interrupt(study, trial):
        if trial.number == 3:
            raise KeyboardInterrupt

    measure = noisy(calls)
    with pytest.raises(KeyboardInterrupt):
        tune(measure=measure, storage=URL, callbacks=[interrupt])
    verdict = tune(measure=measure, storage=URL, resume=True)
    replayed = replay_space([[100], [50], [70]])
    command_line("tune", replayed, "--storage", URL)
    command_line("nightly", replayed, "--storage", URL)
    resumed, *others = studies()
    assert [(*trial.params.values(),) for trial in resumed.trials] == tried(verdict)
    assert [(len(s.trials), s.user_attrs["chosen"]) for s in others] == [(3, {"X": 1})] * 2


def test_a_storage_that_fails_does_not_lose_the_run():
    class Failing(optuna.storages.InMemoryStorage):
        def set_trial_state_values(self, trial_id, state, values=None):
            if trial_id > 1:
                raise OSError("the disk is full")
            return super().set_trial_state_values(trial_id, state, values)

    counts = []
    verdict = tune(
        storage=Failing(), callbacks=[lambda study, _: counts.append(len(study.trials))]
    )
    assert verdict.chosen == BEST and counts == [*range(1, 11)]
    assert sum("without its storage Failing: the disk is full" in w for w in verdict.warnings) == 1


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("runs.db", "it is no URL"),
        ("sqlite:///no/such/folder.db", "unable to open database file"),
        ("sqlite:///x.toml", "file is not a database"),
        ("nosuch://me:s3cr%40t@db/runs?password=s3cr", "nosuch://me:***@db/runs?password=***: "),
        ("nosuch://me:s3cret/runs", "nosuch://me:***/runs: "),
        ("nosuch:/me:s3cret@db", "it is no URL"),
    ],
)
def test_a_bad_storage_is_one_message_without_the_password(url, cause):
    done = command_line("tune", replay_space([[100], [50]]), "--storage", url, status=2)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and "s3cr" not in done.stderr
    assert not Path("results").exists()


@pytest.mark.slow
def test_a_database_that_is_read_only_is_refused_before_any_measurement():
    optuna.storages.RDBStorage(URL)
    with pytest.raises(tuner.InputError, match="readonly database"):
        tune(measure=true_time, storage="sqlite:///file:runs.db?mode=ro&uri=true")
    assert not Path("results").exists()
