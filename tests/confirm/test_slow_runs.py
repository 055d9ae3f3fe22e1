"""Candidates that are faster on the median of a run, and slower in some other way."""

import pytest

from tests.backends.command.project import tuned
from tests.confirm.made_up import made_up
from tuner.confirm.slow_runs import SlowRuns

pytestmark = pytest.mark.usefixtures("folder")

TIME = "t = (A ? 95 : 100) * exp(0.003 * normal()); "


def verdicts(program, seeds, **options):
    for seed in seeds:
        made_up(TIME + program, seed=seed, **options)
        yield tuned("--seed", seed, "--results", f"results{seed}")


@pytest.mark.parametrize("first", [5, 28])
def test_one_slow_run_in_ten_breaks_the_guard(first):
    count = 'getline k < (f = file ".count"); close(f); print (k += A) > f; '
    [verdict] = verdicts(
        count + f"show(A && k >= {first} && k % 10 == {first % 10} ? 3 * t : t)", [0]
    )
    assert verdict.verdict == "kept" and "3 times as long" in verdict.reason


def test_one_slow_sample_in_ten_breaks_the_guard():
    for count in (5, 10, 40):
        program = f"for (k = 0; k < {count}; k++) show(A && uniform() < 0.1 ? 11 * t : t)"
        [verdict] = verdicts(program, [count])
        assert verdict.verdict == "kept" and "breaks the guard" in verdict.reason


@pytest.mark.parametrize(("count", "factor"), [(1, 3), (10, 11)])
def test_hiccups_on_both_sides_cost_no_gain(count, factor):
    program = f"for (k = 0; k < {count}; k++) show(uniform() < 0.1 ? {factor} * t : t)"
    assert [verdict.verdict for verdict in verdicts(program, range(3))] == ["improved"] * 3


@pytest.mark.parametrize(
    ("first", "last", "named"), [(3, 2, "sample 1"), (3, 0.9, "sample 1"), (1, 2, "sample 3")]
)
def test_a_slower_line_among_different_cases_breaks_the_guard(first, last, named):
    program = f"show(A ? 10 * {first} : 10); show(t); show(A ? 5000 * {last} : 5000)"
    [verdict] = verdicts(program, [0])
    assert verdict.verdict == "kept" and named in verdict.reason


def test_a_line_is_guarded_though_runs_print_different_numbers_of_them():
    [verdict] = verdicts("show(A ? 30 : 10); do show(t); while (++k < 6 + 4 * uniform())", [0])
    assert verdict.verdict == "kept" and "sample 1" in verdict.reason


def test_different_cases_that_all_gain_pass_with_advice():
    [verdict] = verdicts("show(t / 10); show(t); show(50 * t)", [0])
    assert verdict.verdict == "improved" and "make each case a workload" in verdict.stderr


def test_a_slower_warm_up_counts_only_in_the_mean():
    [verdict] = verdicts("show(A ? 230 : 200); for (k = 0; k < 20; k++) show(t)", [0])
    assert verdict.verdict == "improved" and not verdict.stderr


@pytest.mark.parametrize(("own", "more"), [(96, 22), (90, 8), (60, 8), (50, 0)])
def test_more_runs_are_wanted_the_sooner_a_rare_slow_one_would_undo_the_gain(own, more):
    runs = SlowRuns([0], 0.03)
    for _ in range(8):
        runs.add_pair(0, [100], [own])
    assert runs.lacking() == [0] * more


def test_one_hiccup_is_a_suspect_until_it_has_stayed_alone_for_long():
    runs, open_after = SlowRuns([0], 0.03), []
    for count in range(1, 101):
        runs.add_pair(0, [100], [9500 if count == 5 else 95])
        open_after += [count] * len(runs.suspects([0]))
    assert open_after == [*range(5, 64)]
