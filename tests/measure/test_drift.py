"""A device whose speed changes in the middle of the search."""

import math
import random
from pathlib import Path

import pytest

from tests.support import replay_space, samples_of, tune
from tuner.backends.protocol import Backend, Capabilities
from tuner.backends.registry import BACKENDS
from tuner.records import Device, Timing

pytestmark = pytest.mark.usefixtures("folder")

SPEEDS = {  # the factor on every time, by the number of runs so far
    "slower after four runs": lambda n: 1.3 if n >= 4 else 1,
    "slower in the baseline": lambda n: 1.3 if n >= 1 else 1,
    "slower later": lambda n: 1.3 if n >= 12 else 1,
    "faster": lambda n: 0.7 if n >= 18 else 1,
    "drift": lambda n: 1 + min(n, 60) / 60,
    "a spell": lambda n: 1.3 if 8 <= n < 40 else 1,
}


class Stopped(Exception):
    pass


@pytest.fixture
def device(monkeypatch):
    """Lay out a space of 16 candidates, where one gains 15%. Gives the list of runs."""

    def lay_out(speed, workloads=1, best=9, seed=0, evidence="measured", stop=None):
        rng, runs = random.Random(seed), []
        true = [1, *(rng.uniform(1, 1.2) for _ in range(15))]
        true[best] = 0.85

        class Changing(Backend):
            name, capabilities, exact = "changing", Capabilities(offline=True), False

            def __init__(self, space, options):
                self.space, self.evidence = space, evidence

            def devices(self):
                return (Device("0"),)

            def build(self, request):
                return None

            def measure(self, build, request, workload, device):
                runs.append(request.candidate)
                if len(runs) == stop:
                    raise Stopped
                time = 100 * (workload + 1) * true[request.candidate[0]] * speed(len(runs) - 1)
                return Timing((time * math.exp(rng.gauss(0, 0.005)),))

        monkeypatch.setitem(BACKENDS, "changing", Changing)
        rows = ", ".join(f"{{ n = {n} }}" for n in range(workloads))
        Path("x.toml").write_text(
            f"workloads = [{rows}]\n[constants]\nX = {{ low = 0, high = 15, current = 0 }}\n"
        )
        return runs

    return lay_out


def search(**settings):
    return tune("x.toml", backend="changing", warm_start=False, **{"sampler": "grid"} | settings)


@pytest.mark.parametrize("workloads", [1, 3])
@pytest.mark.parametrize("speed", SPEEDS)
def test_the_gain_is_found_whatever_the_speed_does(device, speed, workloads):
    device(SPEEDS[speed], workloads)
    assert search().chosen == {"X": 9}


@pytest.mark.parametrize("sampler", ["gp", "tpe", "random"])
def test_every_sampler_finds_it(device, sampler):
    device(SPEEDS["slower after four runs"])
    assert search(sampler=sampler).chosen == {"X": 9}


def test_a_step_just_before_the_last_candidate_is_seen(device):
    device(lambda n: 1, best=15)
    last = [line["candidate"] for line in samples_of(search())].index({"X": 15})
    device(lambda n: 1.3 if n >= last else 1, best=15)
    assert search().chosen == {"X": 15}


def test_candidates_that_a_faster_device_flatters_do_not_crowd_out_the_gain(device):
    device(lambda n: 0.6 if n >= 12 else 1, best=2)
    assert search(measurements=19).chosen == {"X": 2}


@pytest.mark.parametrize("budget", [5, 6, 7, 13, 22])
def test_the_budget_holds(device, budget):
    runs = device(SPEEDS["slower after four runs"], workloads=2)
    verdict = search(measurements=budget)
    assert verdict.measurements == len(runs) - verdict.confirmation_measurements == budget


def test_a_steady_device_costs_about_a_tenth_more(device):
    def spent(evidence):
        total = 0
        for seed in range(3):
            device(lambda n: 1, workloads=3, seed=seed, evidence=evidence)
            total += search().measurements
        return total

    assert 1 < spent("measured") / spent("replayed") < 1.12


def test_a_table_gets_no_control():
    verdict = tune(replay_space([[100]] + [[120]] * 30, noise=0.001, samples=40))
    assert verdict.measurements == 4 + 30


@pytest.mark.parametrize("stop", [7, 9, 19, 22])
def test_a_resumed_run_knows_the_speed_and_what_was_stale(device, stop):
    device(SPEEDS["slower later"], best=8, stop=stop)
    with pytest.raises(Exception, match="Stopped"):
        search()
    device(lambda n: SPEEDS["slower later"](n + stop), best=8)
    verdict = search(resume=True)
    assert verdict.chosen == {"X": 8} and verdict.reused >= stop - 3
