"""A run's own lines give its metrics, beside any tool's output too."""

import json

import pytest

from tests.backends.command.project import space, tuned
from tests.backends.command.results.printed import read


def test_a_metric_is_the_mean_of_its_lines_and_absent_without_one():
    printed = "\ufeffsize=4\r\ntime_us=1\nsize=2\nsize=3e0\nother=4\n"
    [timing] = read(printed, metrics=["size", "ratio"])
    assert timing.metrics == {"size": 3} and "unlike figures for size" in timing.warning
    assert read("time_us=1\nsize=10\nsize=11\n", metrics=["size"])[0].warning is None


@pytest.mark.parametrize("text", ["nan", "-inf", "", "3 MB"])
def test_a_metric_that_is_no_finite_number_fails_the_run(text):
    failure = read(f"time_us=1\nsize={text}\n", metrics=["size"])
    assert failure.cause == f"size={text} is not a finite number"


def test_lines_speak_for_every_case_unless_it_has_its_own():
    cases = [{"name": "a", "real_time": 1, "size": 3}, {"name": "b", "real_time": 2}]
    printed = f"size=7\ncheck=ok\ncheck=ok\ntime_us=no\n{json.dumps(cases)}"
    timings = read(printed, ["a", "b"], ["size"], output="google-benchmark")
    assert [(each.check, each.metrics["size"]) for each in timings] == [("ok", 3), ("ok", 7)]


@pytest.mark.parametrize("name", ["time_us", "rate", "check", "plan", "workload"])
def test_a_metric_cannot_take_a_name_that_means_something_else(name):
    space(top={"metrics": {name: {"better": "lower"}}})
    assert f"metrics: '{name}' has its own meaning" in tuned(status=2).error
