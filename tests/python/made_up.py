"""A small space, and a function with made-up times whose best is BLOCK = 64, MODE = "fast"."""

import math
import random

import tuner

BEST = {"BLOCK": 64, "MODE": "fast"}


def space(**keys):
    constants = {
        "BLOCK": {"values": [8, 16, 32, 64, 128], "current": 16},
        "MODE": {"values": ["safe", "fast"], "current": "safe"},
    }
    return {"constants": constants, "workloads": [{"n": 10}, {"n": 500}]} | keys


def true_time(values, workload):
    slowdown = 0.2 * abs(math.log2(values["BLOCK"]) - 6) + 0.3 * (values["MODE"] == "safe")
    return workload["n"] * (1 + slowdown)


def noisy(calls=None):
    rng = random.Random(0)

    def measure(values, workload):
        if calls is not None:
            calls.append(values)
        return true_time(values, workload) * rng.gauss(1, 0.005)

    return measure


def tune(given=None, measure=None, **options):
    [verdict] = tuner.tune(given or space(), measure=measure or noisy(), **options)
    return verdict
