import logging
import random
from math import prod

import pytest

import tuner
from tests.support import TABLE_TILING, replace_text, samples_of, table_space, trials_of, tune

pytestmark = pytest.mark.usefixtures("table")

SPARE = "[constants.SPARE]\nlow = 0\nhigh = 9"


def test_the_best_inside_the_guard_wins_over_a_faster_one_outside_it():
    table_space([1000, 100, 800, 900], [1000, 1031, 1029, 1000])
    verdict = tune()
    assert (verdict.verdict, verdict.evidence, verdict.chosen) == (
        "improved",
        "modelled",
        {"CHOICE": 2},
    )
    assert verdict.speedup == pytest.approx((0.8 * 1.029) ** -0.5)
    assert verdict.worst_ratio == pytest.approx(1.029)
    assert verdict.worst_workload == "costs=1000,1031,1029,1000"
    assert TABLE_TILING.read_text().count("CHOICE = 0") == 1


@pytest.mark.parametrize(
    ("workloads", "held_out", "best", "reason"),
    [
        ([[1000, 1000, 1200]], [], 0, "no candidate tried scores better"),
        ([[1000, 991]], [], 1, "gains 0.91%, and min_gain is 1%"),
        ([[100000, 99010]], [], 1, "gains just under 1.00%, and min_gain is 1%"),
        ([[1000, 500], [1000, 1100]], [], 0, "no candidate tried scores better inside the guard"),
        ([[1000, 500]], [[1000, 1040]], 1, "breaks the guard on costs=1000,1040 (+4.0% time)"),
    ],
)
def test_kept_says_what_stood_in_the_way(workloads, held_out, best, reason):
    table_space(*workloads, held_out=held_out)
    verdict = tune()
    assert (verdict.verdict, verdict.chosen, verdict.best) == (
        "kept",
        {"CHOICE": 0},
        {"CHOICE": best},
    )
    assert (verdict.speedup, verdict.worst_ratio) == (1, 1)
    assert reason in verdict.reason


def test_the_space_sets_the_limits():
    table_space([1000, 800], [1000, 1100], tables="[verdict]\nmax_slowdown = 0.2")
    assert tune().verdict == "improved"
    table_space([1000, 800], tables="[verdict]\nmin_gain = 0.3")
    assert tune().verdict == "kept"


def test_weights_decide_between_workloads():
    file = table_space([100, 50, 100], [100, 100, 60])
    assert tune().chosen == {"CHOICE": 1}
    replace_text(file, "60]", "60], weight = 2")
    assert tune().chosen == {"CHOICE": 2}


@pytest.mark.parametrize(("cost", "cause"), [(-1, "unsafe"), (0, "refused")])
def test_a_candidate_that_is_unsafe_or_refused_even_when_held_out_never_wins(cost, cause):
    table_space([100, 10, 90], held_out=[[100, cost, 100]])
    verdict = tune(sampler="grid")
    assert verdict.best == verdict.chosen == {"CHOICE": 2}
    assert trials_of(verdict)[1]["cause"].startswith(f"{cause}: costs=100,{cost},100: ")


def test_unsafe_current_constants_stop_the_run():
    table_space([-1, 10])
    with pytest.raises(tuner.TunerError, match="the current constants fail: unsafe") as error:
        tune()
    assert error.value.exit_status == 1


def test_the_search_never_measures_a_held_out_workload():
    table_space([100, 90, 80], held_out=[[100, 10, 100]])
    verdict = tune()
    assert verdict.chosen == {"CHOICE": 2}
    assert {s["workload"] for s in samples_of(verdict) if s["stage"] == "search"} == {0}


def test_three_finalists_are_tried_and_no_more():
    table_space([100, 50, 60, 70], held_out=[[100, 200, 300, 100]])
    assert tune().chosen == {"CHOICE": 3}
    table_space([100, 50, 60, 70, 80], held_out=[[100, 200, 300, 400, 100]])
    assert tune().verdict == "kept"


def test_a_plan_known_to_break_the_guard_takes_no_finalists_place():
    table_space([100, 50, 60, 70, 80], held_out=[[100, 200, 200, 200, 100]], tables=SPARE)
    assert tune().chosen == {"CHOICE": 4, "SPARE": 5}


def test_equal_plans_share_a_measurement_and_a_constant_without_effect_stays():
    table_space([100, 50, 50], [70, 70, 70], tables=SPARE)
    verdict = tune()
    assert (verdict.trials, verdict.measurements, verdict.whole_space) == (30, 3, True)
    assert verdict.chosen == {"CHOICE": 1, "SPARE": 5}
    assert verdict.worst_ratio == 1


def test_without_the_memo_a_constant_may_reach_the_kernel_directly():
    replace_text(
        "ops/table/kernel.py", "plan.cost)", "plan.cost + SPARE)\nfrom .tiling import SPARE"
    )
    table_space([100], top="memo = false", tables=SPARE)
    verdict = tune()
    assert (verdict.chosen["SPARE"], verdict.measurements) == (0, 10)


def test_a_gain_that_raises_the_total_time_is_flagged(caplog):
    table_space([10, 5], [10000, 10200])
    with caplog.at_level(logging.WARNING):
        assert tune().verdict == "improved"
    assert "the weighted total time rises by 1.95%" in caplog.text


@pytest.mark.parametrize("seed", range(5))
def test_a_whole_search_finds_what_brute_force_finds(seed):
    rng = random.Random(seed)
    workloads = [[1000] + [rng.randint(800, 1100) for _ in range(40)] for _ in range(4)]
    table_space(*workloads)
    allowed = [c for c in range(41) if all(costs[c] < 1030 for costs in workloads)]
    best = min(allowed, key=lambda choice: prod(costs[choice] for costs in workloads))
    assert tune(seed=seed).chosen == {"CHOICE": best}


def test_trials_bound_the_search_and_current_is_the_first():
    table_space(list(range(200, 100, -1)))
    verdict = tune(trials=17)
    choices = [row["CHOICE"] for row in trials_of(verdict)]
    assert (verdict.trials, len(set(choices)), choices[0], verdict.whole_space) == (
        17,
        17,
        "0",
        False,
    )


def test_measurements_bound_the_search():
    table_space(*[list(range(200, 100, -1))] * 3)
    verdict = tune(measurements=31)
    assert (verdict.trials, verdict.measurements, verdict.whole_space) == (10, 30, False)
    assert sum(each["stage"] == "search" for each in samples_of(verdict)) == 30
    assert tune(measurements=3).verdict == "inconclusive"
    with pytest.raises(tuner.InputError, match="allow 3 or more"):
        tune(measurements=2)


def test_with_no_time_to_search_the_verdict_is_not_kept():
    table_space([100, 50])
    verdict = tune(time=1e-6)
    assert (verdict.verdict, verdict.trials) == ("inconclusive", 1)


@pytest.mark.parametrize(
    "settings",
    [
        {"trials": 0},
        {"time": float("nan")},
        {"seed": -1},
        {"sampler": "gq"},
        {"pairs": 2},
        {"backend": "x"},
    ],
)
def test_bad_settings_are_refused(settings):
    table_space([100, 50])
    with pytest.raises(tuner.InputError):
        tune(**settings)
