"""A metric is guarded in one direction, on each workload, in the search and in confirmation."""

import random
from pathlib import Path

import pytest

import tuner
from benchmarks.guards import Case, simulate
from tests.backends.command.project import command_line, samples, tuned
from tests.confirm.made_up import made_up
from tests.support import lay_out_upstream, replace_text, trials_of
from tuner.records import Metric

pytestmark = pytest.mark.usefixtures("folder")

SIZE = {"size": {"better": "lower", "max_loss": 0.02}}


def printing(time, size):
    return f'show({time}); printf "size=%.6f\\n", {size}'


def tune(**settings):
    return tuner.tune("tile.toml", workers=0, **settings)[0]


@pytest.mark.parametrize(
    ("better", "size", "verdict"),
    [
        ("lower", 900, "improved"),
        ("lower", 1020, "improved"),
        ("lower", 1021, "kept"),
        ("higher", 1190, "improved"),
        ("higher", 980, "improved"),
        ("higher", 979, "kept"),
    ],
)
def test_a_faster_candidate_wins_unless_a_metric_loses_too_much(better, size, verdict):
    limit = {"size": {"better": better, "max_loss": 0.02}}
    made_up(printing("A ? 92 : 100", f"A && n ? {size} : 1000"), workloads=2, metrics=limit)
    found = tune()
    assert found.verdict == verdict
    changes = [(c.metrics["size"].before, c.metrics["size"].after) for c in found.comparisons]
    assert changes == [(1000, 1000), (1000, size if verdict == "improved" else 1000)]
    assert verdict == "improved" or "size may not be over 2%" in found.reason


@pytest.mark.parametrize("workloads", [1, 3])
def test_the_search_finds_the_fastest_inside_the_guard(workloads):
    program = printing("1000 / (A + 10)", "1000 + 1.5 * A")
    made_up(program, a=range(64), workloads=workloads, metrics=SIZE)
    found = tune(trials=24)
    assert found.chosen["A"] == 13
    beyond = {trial["status"] for trial in trials_of(found) if int(trial["A"]) > 13}
    assert beyond == {"outside_guard"}


def test_a_held_out_workload_has_its_metric_guarded():
    made_up(printing("A ? 50 : 100", "A && n ? 1190 : 1000"), metrics=SIZE)
    replace_text("tile.toml", "n = 0\n", "n = 0\n\n[[workloads]]\nn = 1\nholdout = true\n")
    assert (found := tune()).verdict == "kept"
    assert "breaks the guard on n=1 (size from 1000 to 1190)" in found.reason


def test_a_workload_that_keeps_its_plan_has_its_metric_guarded():
    program = printing("A && !n ? 50 : 100", "A && n ? 1190 : 1000")
    made_up(f'{program}; print "plan=" (n ? 0 : A)', metrics=SIZE)
    replace_text("tile.toml", "n = 0\n", "n = 0\n\n[[workloads]]\nn = 1\nholdout = true\n")
    assert "breaks the guard on n=1" in tune().reason


def test_losses_do_not_add_up_over_runs():
    made_up(printing("100 / (A + 1)", "1000 + 15 * A"), metrics=SIZE)
    assert tune(apply=True).chosen["A"] == 1
    replace_text("tile.toml", "values = [0, 1]", "values = [0, 1, 2]")
    assert tune().verdict == "kept"


def test_a_constant_that_only_holds_a_metric_is_not_put_back():
    made_up(printing("A ? 50 : 100", "A && !B ? 1500 : 1000"), b=(0, 1), metrics=SIZE)
    found = tune()
    assert (found.chosen, found.put_back, found.warnings) == ({"A": 1, "B": 1}, {}, ())


def test_a_run_that_leaves_a_metric_out_fails():
    made_up('show(A ? 50 : 100); if (!A) print "size=5"', metrics=SIZE)
    [failure] = tuned().failures
    assert "does not report size" in failure["cause"]


def test_a_metric_that_nothing_reports_is_refused():
    made_up("show(100)", metrics=SIZE)
    done = command_line("tune", "tile.toml", "--workers", 0, status=2)
    assert "tile.toml: metrics.size: the command back end reports no size" in done.stderr


def test_a_resumed_run_has_its_metrics():
    made_up(printing("A ? 50 : 100", "A ? 900 : 1000"), metrics=SIZE)
    first = tuned()
    Path(first.run, "verdict.json").unlink()
    again = tuned("--resume")
    assert again.reused == len(samples(first, "search") + samples(first, "confirmation"))
    assert again.metrics == first.metrics and again.metrics[0]["after"] == 900


@pytest.mark.parametrize(
    ("limit", "verdict"), [(0.05, "improved"), (0, "inconclusive")], ids=["room", "no room"]
)
def test_a_noisy_metric_around_zero_loss_needs_room(limit, verdict):
    program = printing("A ? 50 : 100", "-1000 * exp(0.005 * normal())")
    made_up(program, metrics={"size": {"better": "higher", "max_loss": limit}})
    found = tune(pairs=30)
    assert found.verdict == verdict
    assert limit or "size varies from run to run" in found.reason


def test_a_noisy_loss_just_past_the_limit_does_not_pass():
    case = Case("", 1.3, loss=0.03, metric_noise=0.02)
    assert not any(simulate(case, seed).winner for seed in range(6))
    assert all(simulate(case._replace(loss=-0.05), seed).winner for seed in range(3))


@pytest.mark.parametrize("name", ["workspace", "workspace_bytes"])
def test_an_ops_workspace_is_a_metric(name):
    lay_out_upstream()
    free = tuner.tune("sdot", workers=0)[0]
    key = next(key for key in free.chosen if free.chosen[key] != free.current[key])
    grows = f"_WORKSPACE_BYTES * (2 if {key} == {free.chosen[key]} else 1)"
    replace_text("ops/sdot/tiling.py", "=_WORKSPACE_BYTES,", f"={grows},")
    with Path("search_spaces/sdot.toml").open("a") as space:
        space.write(f'\n[metrics.{name}]\nbetter = "lower"\n')
    guarded = tuner.tune("sdot", workers=0)[0]
    assert free.verdict == "improved" and guarded.chosen != free.chosen
    assert {c.metrics[name].after for c in guarded.comparisons} == {1024}


def test_what_is_no_worse_is_inside_the_guard_and_what_is_far_worse_is_not():
    rng = random.Random(0)
    for _ in range(500):
        metric = Metric("m", rng.choice(["lower", "higher"]), rng.choice([0, 0.02, 0.5]))
        current, original = (rng.choice([0, rng.uniform(-9, 9)]) for _ in range(2))
        worse = 1 if metric.better == "lower" else -1
        assert metric.excess(current - worse * rng.choice([0, 1]), current, original) <= 0
        assert metric.excess(current + worse * (0.1 + abs(current)), current, current) > 0
