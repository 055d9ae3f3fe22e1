import pytest

from tests.support import replace_text, replay_space, samples_of, table_space, tune
from tuner.store.runs import RunFolder


def surveyed(*arguments, **settings):
    verdict = tune(*arguments, **settings)
    return verdict, RunFolder(verdict.run).summary()


def test_headroom_is_each_workloads_own_best_even_outside_the_guard(folder):
    _, survey = surveyed(replay_space([[10, 10, 10], [5, 20, 10], [9, 8, 10]], held_out=[2]))
    rows = [(h.workload, h.values["X"], h.current_us, h.best_us) for h in survey.headroom]
    assert rows == [(0, 1, 10, 5), (1, 2, 10, 8)]


def test_progress_counts_the_measurements_that_each_record_took(folder):
    times = [[10], [8], [9], [4], [5]]
    verdict, survey = surveyed(replay_space(times), sampler="grid")
    order = [each["candidate"]["X"] for each in samples_of(verdict) if each["stage"] == "search"]
    assert order == [0, 1, 2, 3, 4]
    assert survey.progress == ((1, 1), (2, 1.25), (4, 2.5))


def test_invalid_values_come_in_spans(folder):
    space = replay_space([[10]] * 8, text='constraints = ["X < 2 or X == 4"]')
    axis = surveyed(space)[1].axes["X"]
    assert (axis.low, axis.high, axis.count, axis.invalid) == (0, 7, 8, ((2, 3), (5, 7)))


def test_a_value_that_the_op_refuses_is_invalid_though_no_trial_had_it(table):
    table_space([10, 9, 8])
    replace_text("search_spaces/table.toml", "high = 2", "high = 5")
    assert surveyed(trials=1)[1].axes["CHOICE"].invalid == ((3, 5),)


def test_a_constant_that_no_plan_reads_makes_no_difference(table):
    table_space([10, 9, 8], tables="[constants.SPARE]\nlow = 1\nhigh = 50")
    axes = surveyed(trials=3)[1].axes
    assert (axes["CHOICE"].no_difference, axes["SPARE"].no_difference) == (None, "plan")


@pytest.mark.parametrize(("slope", "same"), [(0, "time"), (3, None)])
def test_noise_alone_is_no_difference(folder, slope, same):
    space = replay_space([[100 + slope * x] * 2 for x in range(12)], noise=0.004, samples=60)
    assert surveyed(space)[1].axes["X"].no_difference == same


def test_an_untried_constant_is_not_said_to_make_no_difference(folder):
    assert surveyed(replay_space([[10]] * 4), trials=1)[1].axes["X"].no_difference is None
