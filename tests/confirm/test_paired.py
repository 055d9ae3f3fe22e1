"""Whole runs on noisy times."""

import json
import math
import random
import time
from pathlib import Path

import pytest

import tuner
from tests.backends.scripted import ScriptedBackend
from tests.support import (
    cli,
    json_lines,
    replace_text,
    replay_space,
    samples_of,
    shared,
    table_space,
    trials_of,
    tune,
)
from tuner.backends.registry import BACKENDS
from tuner.records import Failure, Timing

pytestmark = pytest.mark.usefixtures("table")


def confirmed(verdict):
    return [each for each in samples_of(verdict) if each["stage"] == "confirmation"]


def scripted(monkeypatch, measure):
    """`measure` takes the true time and the samples so far."""
    taken = []

    class Noisy(ScriptedBackend):
        exact = False

        def measure(self, build, order, workload, device):
            outcome = measure(
                self.space.workloads[workload].fields["costs"][build[0]["CHOICE"]], taken
            )
            taken.append(outcome)
            return outcome if isinstance(outcome, Failure | Timing) else Timing((outcome,))

    monkeypatch.setitem(BACKENDS, "scripted", Noisy)


def test_a_gain_is_confirmed_in_pairs_reported_with_intervals_and_applied():
    file = replay_space([[10, 500], [10, 500], [8, 450], [11, 400]], noise=0.02, samples=80)
    answer = json.loads(cli("tune", file, "--apply", "--json").stdout)
    assert (answer["verdict"], answer["evidence"]) == ("improved", "replayed")
    assert Path("x.py").read_text() == "X = 2\n"
    low, high = answer["interval"]
    assert 1.01 <= low < (0.8 * 0.9) ** -0.5 < high and low < answer["speedup"] < high
    for each, speedup in zip(answer["workloads"], (1.25, 1 / 0.9), strict=True):
        assert each["interval"][0] < speedup < each["interval"][1] and each["pairs"] >= 6

    lines = json_lines(Path(answer["run"], "samples.jsonl").read_text())
    search, rest = lines[: answer["measurements"]], lines[answer["measurements"] :]
    assert len(rest) == answer["confirmation_measurements"]
    paired = rest[: 2 * sum(each["pairs"] for each in answer["workloads"])]
    pairs = list(zip(paired[::2], paired[1::2], strict=True))
    assert all(first["workload"] == second["workload"] for first, second in pairs)
    assert {(a["candidate"]["X"], b["candidate"]["X"]) for a, b in pairs} == {(0, 2), (2, 0)}
    assert not {s["samples_us"][0] for s in search} & {s["samples_us"][0] for s in rest}


def test_a_finalist_that_slows_a_held_out_workload_gives_way_to_the_next():
    times = [[100, 100], [50, 130], [80, 100]]
    verdict = tune(replay_space(times, noise=0.01, samples=80, held_out=[1]))
    assert (verdict.best, verdict.chosen) == ({"X": 1}, {"X": 2})
    assert "breaks the guard on n=1" in verdict.finalists[0].reason


def test_when_the_best_crowd_at_the_guards_edge_a_safer_one_is_confirmed():
    times = [[100, 100], *([50 + x, 102.9] for x in range(4)), [70, 99]]
    files = (replay_space(times, noise=0.01, samples=400, seed=seed) for seed in range(4))
    verdicts = [tune(file, pairs=60) for file in files]
    assert sum(each.chosen == {"X": 5} != each.best for each in verdicts) >= 3


def test_a_workload_that_keeps_its_plan_runs_once_and_has_a_ratio_of_exactly_one(monkeypatch):
    rng = random.Random(0)
    scripted(monkeypatch, lambda cost, _: cost * rng.uniform(0.99, 1.01))
    table_space([100, 50], [70, 70])
    verdict = tune(backend="scripted")
    assert verdict.verdict == "improved"
    assert [s["candidate"] for s in confirmed(verdict) if s["workload"] == 1] == [{"CHOICE": 1}]
    assert (verdict.comparisons[1].ratio, verdict.comparisons[1].interval) == (1, (1, 1))
    assert not list(Path("builds").iterdir())


def test_too_few_samples_are_inconclusive_and_say_what_would_settle_it():
    file = replay_space([[100, 100], [80, 100]], noise=0.1, samples=14)
    out = cli("tune", file, "--apply").stdout
    assert "x: inconclusive" in out and "the table has no more samples" in out
    assert "unconfirmed" in out and "n=1" in out and "more measurements" in out
    assert Path("x.py").read_text() == "X = 0\n" and not Path("results/x/accepted.json").exists()


def test_more_pairs_settle_what_few_cannot():
    file = replay_space([[100, 100], [70, 100]], noise=0.04, samples=400)
    [finalist] = tune(file, pairs=12).finalists
    assert (finalist.outcome, finalist.unsettled) == ("unsettled", ("n=1",))
    assert tune(file, pairs=300).verdict == "improved"


def test_no_bound_is_narrower_than_a_tick():
    times = [[10.6], [10.4]]  # they read 11 and 10
    verdict = tune(replay_space(times, noise=1e-4, samples=60, digits=0))
    assert verdict.verdict == "inconclusive" and "tick of 1 us" in verdict.reason
    assert tune(replay_space(times, noise=1e-3, samples=60, digits=2)).verdict == "improved"


@pytest.mark.parametrize("seed", range(3))
def test_neither_drift_nor_going_second_makes_a_gain(monkeypatch, seed):
    def measure(cost, taken):
        return cost * (0.95 if len(taken) % 2 else 1) * math.exp(-len(taken) / 500)

    scripted(monkeypatch, measure)
    table_space([100] * 4, [50] * 4, top="memo = false")
    verdict = tune(backend="scripted", seed=seed)
    assert verdict.finalists and verdict.chosen == verdict.current


@pytest.mark.parametrize("fault", [Failure("crash", "late"), Timing((1,), "other")])
def test_a_finalist_that_fails_in_one_pair_never_wins(monkeypatch, fault):
    scripted(
        monkeypatch, lambda cost, taken: fault if (cost, taken.count(50)) == (50, 6) else cost
    )
    table_space([100, 50])
    verdict = tune(backend="scripted")
    assert verdict.verdict == "kept" and "failed when it was measured again" in verdict.reason


def test_the_run_stops_if_the_current_constants_fail_late(monkeypatch):
    monkeypatch.setattr("tuner.measure.runner.sleep", lambda _: None)
    crash = Failure("crash", "late")
    scripted(
        monkeypatch, lambda cost, taken: crash if (cost, taken.count(100)) == (100, 8) else cost
    )
    table_space([100, 50])
    with pytest.raises(tuner.TunerError, match="the current constants fail: crash"):
        tune(backend="scripted")


@pytest.mark.parametrize(("seconds", "word"), [(200, "improved"), (20, "inconclusive")])
def test_time_bounds_the_search_and_confirmation(monkeypatch, seconds, word):
    clock, rng = [0.0], random.Random(0)

    def measure(cost, _):
        clock[0] += 1
        return cost * rng.uniform(0.99, 1.01)

    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr("tuner.api.monotonic", lambda: clock[0])
    scripted(monkeypatch, measure)
    table_space([1000, *range(500, 900)], [1000, *range(500, 900)])
    verdict = tune(backend="scripted", time=seconds)
    assert verdict.verdict == word and seconds / 3 < clock[0] <= seconds


def test_losses_cannot_add_up_over_nights():
    times = [[100, 100], [80, 102], [60, 104.5]]
    file = replay_space(times, noise=0.002, samples=80)
    assert tune(file, apply=True).chosen == {"X": 1}
    assert tune(file).chosen == {"X": 1}
    replace_text(file, "{ n = 1, holdout = false }", "{ n = 1, holdout = true }")
    assert "before the first tuning" in tune(file).reason


@pytest.mark.parametrize("samples", [1, 60])
def test_first_values_that_fail_on_one_workload_still_limit_the_others(samples):
    times = [[100, 100, 100], [80, 102, 100], [60, 104.5, 100]]
    file = replay_space(times, noise=0.001, samples=samples, held_out=[1])
    replace_text(file, "high = 2", "high = 1")
    assert tune(file, apply=True).chosen == {"X": 1}
    replace_text(file, "high = 1", "high = 2")
    rows = Path("times.csv").read_text().splitlines()
    Path("times.csv").write_text("\n".join(row for row in rows if not row.startswith("0,0,")))
    assert tune(file).verdict == "kept"


@pytest.mark.parametrize("samples", [1, 40])
def test_a_finalist_that_fails_where_it_keeps_its_plan_never_wins(samples):
    table_space([100, 50], [70, 70])
    times = {'0,"100,50"': "100", '1,"100,50"': "50", '0,"70,70"': "70", '1,"70,70"': ""}
    header = ["CHOICE", "costs", *(f"us_{n}" for n in range(samples))]
    rows = [header, *([key, *[time] * samples] for key, time in times.items())]
    Path("t.csv").write_text("\n".join(map(",".join, rows)))
    verdict = tune(replay="t.csv")
    assert verdict.verdict == "kept" and "crash: costs=70,70" in verdict.reason


def test_an_absurd_time_is_a_failure():
    verdict = tune(replay_space([[100], [1e-200], [1e307]], digits=400))
    assert [row["status"] for row in trials_of(verdict)] == ["ok", "failed", "failed"]


def test_a_stored_verdict_is_refused_once_its_bound_is_below_the_limit():
    file = replay_space([[100], [90]], noise=0.05, samples=200)
    verdict = tune(file)
    between = (verdict.interval[0] + verdict.speedup) / 2 - 1
    replace_text(file, "[constants", f"verdict.min_gain = {between}\n[constants")
    with pytest.raises(tuner.InputError, match="too strict"):
        tuner.apply(run=verdict.run)


def test_recorded_noise_among_equal_shards_changes_nothing():
    table = shared("replay/embedding_shard_cpu.csv")
    sizes = [(total, width) for total in (64, 1024, 16384, 262144) for width in (16, 128)]
    rows = (f"{{ total = {t}, per_unit_size = 1, row_floats = {w} }}" for t, w in sizes)
    Path("s.toml").write_text(
        f"workloads = [{', '.join(rows)}]\n"
        "constants.kMaxOverShardingFactor = { values = [4, 6, 8], current = 4 }"
    )
    verdicts = [tune("s.toml", replay=table, seed=seed) for seed in range(4)]
    assert all(each.chosen == each.current for each in verdicts)
    assert any(each.best != each.current for each in verdicts)
