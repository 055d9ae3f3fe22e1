"""Searches that measure one workload at a time."""

import math
import random
from collections import Counter
from pathlib import Path

import pytest

from tests.backends.scripted import ScriptedBackend
from tests.support import cli, replay_space, samples_of, table_space, trials_of, tune
from tuner.backends.registry import BACKENDS
from tuner.search.trial_table import TrialTable

pytestmark = pytest.mark.usefixtures("table")


def bowl(candidates=150, workloads=8, best=100):
    """The workloads agree roughly on where the best is."""
    return [
        [100 * (n + 1) * (1 + ((x - best - n) / 150) ** 2) for n in range(workloads)]
        for x in range(candidates)
    ]


def loss(times, x):
    scores = [math.prod(row) ** (1 / len(row)) for row in times]
    return scores[x] / min(scores) - 1


@pytest.mark.parametrize("settings", [{}, {"measurements": 999}, {"sampler": "tpe"}])
@pytest.mark.parametrize("seed", range(2))
def test_a_whole_search_finds_what_brute_force_finds_with_fewer_measurements(settings, seed):
    rng = random.Random(seed)
    times = [[1000] * 5] + [[rng.randint(800, 1100) for _ in range(5)] for _ in range(24)]
    best = min((x for x in range(25) if max(times[x]) <= 1030), key=lambda x: math.prod(times[x]))
    verdict = tune(replay_space(times), seed=seed, **settings)
    assert (verdict.chosen, verdict.trials, verdict.whole_space) == ({"X": best}, 25, True)
    assert verdict.measurements < 25 * 5 * 0.85


def test_a_forecast_never_rules_a_candidate_out_of_a_whole_search():
    times = [[100] * 10] + [[97] * 10] * 6 + [[102] * 9 + [10]]
    assert tune(replay_space(times), measurements=999).chosen == {"X": 7}


def test_a_candidate_is_dropped_at_its_first_time_outside_the_guard_and_has_no_score():
    # Under a budget, nothing more is timed to show the headroom.
    verdict = tune(replay_space([[100] * 6] + [[200] * 6] * 9), measurements=999)
    assert (verdict.verdict, verdict.measurements) == ("kept", 6 + 9)
    row = trials_of(verdict)[1]
    assert (row["status"], row["speedup"], row["worst_ratio"]) == ("outside_guard", "", "2.0")


def test_the_search_learns_which_workload_rules_candidates_out():
    times = [[100] * 10] + [[90 - x / 10] * 9 + [150] for x in range(20)]
    assert tune(replay_space(times)).measurements < 10 + 20 * 3


@pytest.mark.parametrize(("noise", "samples"), [(0, 1), (0.01, 40)])
def test_a_twentieth_of_the_measurements_comes_near_the_best(noise, samples):
    verdict = tune(replay_space(bowl(), noise, samples), measurements=60)
    assert (verdict.measurements, verdict.whole_space) == (60, False)
    assert verdict.verdict == "improved" and loss(bowl(), verdict.chosen["X"]) < 0.01
    assert sum(each["stage"] == "search" for each in samples_of(verdict)) == 60


def test_trials_are_distinct_candidates_and_most_cost_few_measurements():
    verdict = tune(replay_space(bowl()), trials=40)
    assert verdict.trials == len({row["X"] for row in trials_of(verdict)}) == 40
    assert verdict.measurements < 40 * 8 / 2 and loss(bowl(), verdict.chosen["X"]) < 0.002


def test_with_one_noisy_workload_the_leaders_are_measured_again():
    verdict = tune(replay_space([[100]] * 7 + [[85]], noise=0.08, samples=200))
    counts = Counter(s["candidate"]["X"] for s in samples_of(verdict) if s["stage"] == "search")
    assert verdict.chosen == {"X": 7} and counts[7] > 1


@pytest.mark.parametrize("who", [0, 1], ids=["current is lucky", "the winner has a hiccup"])
def test_one_wild_time_does_not_lose_the_winner(monkeypatch, who):
    rng, seen = random.Random(0), Counter()

    class Hiccups(ScriptedBackend):
        exact = False

        def measure(self, build, order, workload, device):
            timing, key = (
                super().measure(build, order, workload, device),
                (build[0]["CHOICE"], self.space.workloads[workload].label),
            )
            seen[key] += 1
            wild = (0.7, 3)[who] if (key[0], seen[key]) == (who, 1) and "200" in key[1] else 1
            return type(timing)((timing.samples_us[0] * wild * rng.uniform(0.99, 1.01),))

    monkeypatch.setitem(BACKENDS, "scripted", Hiccups)
    table_space([100, 90], [200, 180], [300, 270], [400, 360], [500, 450])
    assert tune(backend="scripted").chosen == {"CHOICE": 1}


@pytest.mark.parametrize("backwards", [False, True])
def test_the_model_orders_the_search_and_a_wrong_one_only_costs_measurements(backwards):
    costs = [[1000 + scale * ((37 * (x + 3)) % 60 - 51) for x in range(60)] for scale in (9, 8, 7)]
    table_space(*costs)
    rows = [
        f'{x},"{",".join(map(str, row))}",{2000 - cost if backwards else cost}'
        for row in costs
        for x, cost in enumerate(row)
    ]
    Path("t.csv").write_text("\n".join(["CHOICE,costs,time_us", *rows]))
    best = (max if backwards else min)(range(60), key=costs[0].__getitem__)
    verdict = tune(replay="t.csv", measurements=30 if backwards else 9)
    assert (verdict.chosen, verdict.evidence) == ({"CHOICE": best}, "replayed")


def test_earlier_runs_suggest_where_to_start_but_their_times_are_not_used():
    file = replay_space(bowl())
    cold = tune(file, trials=2).best
    found = tune(file, trials=30).chosen
    assert f"0 -> {found['X']}" in cli("tune", file, "--trials=2", "--warm-start").stdout
    assert tune(file, trials=2).best == cold != found  # in replay, only if asked
    replay_space(bowl(best=0))
    assert tune(file, trials=2, warm_start=True).verdict == "kept"


def test_measured_times_start_warm_unasked(monkeypatch):
    monkeypatch.setitem(BACKENDS, "scripted", ScriptedBackend)
    table_space([*range(200, 100, -1)], top="memo = false")
    settings = {"backend": "scripted", "sampler": "grid"}
    assert tune(**settings).chosen == tune(**settings, trials=2).chosen == {"CHOICE": 99}
    assert tune(**settings, trials=2, warm_start=False).best == {"CHOICE": 1}


def test_a_constant_that_does_nothing_seldom_rides_along_with_one_that_gains():
    def chosen(seed):
        rng = random.Random(seed)
        rows = [
            ",".join(map(str, [x, idle, n, *(time * rng.gauss(1, 0.03) for _ in range(40))]))
            for x, time in enumerate([100, 80, 50, 70])
            for idle in range(6)
            for n in range(2)
        ]
        header = ",".join(["X", "IDLE", "n", *(f"us_{k}" for k in range(40))])
        Path("times.csv").write_text("\n".join([header, *rows]))
        return tune("x.toml", seed=seed).chosen

    Path("x.toml").write_text(
        'replay = "times.csv"\nworkloads = [{ n = 0 }, { n = 1 }]\n[constants]\n'
        "X = { low = 0, high = 3, current = 0 }\nIDLE = { low = 0, high = 5, current = 3 }\n"
    )
    assert [*map(chosen, range(6))].count({"X": 2, "IDLE": 3}) >= 5


def test_among_very_many_workloads_one_choice_serves_several_measurements(monkeypatch):
    reviews, review = [], TrialTable.review
    monkeypatch.setattr(TrialTable, "review", lambda *both: reviews.append(review(*both)))
    verdict = tune(replay_space([[100] * 300, [200] * 300, [90] * 300]), measurements=999)
    assert (verdict.chosen, verdict.measurements) == ({"X": 2}, 300 + 1 + 300)
    assert len(reviews) < 40
