import json
import math
import os
import threading
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import tuner
from tests.backends.command.project import command_line
from tests.python.made_up import BEST, noisy, space, true_time, tune
from tests.support import trials_of
from tuner.backends.function.identity import identified
from tuner.report.fields import verdict_json

pytestmark = pytest.mark.usefixtures("folder")


def test_a_function_gets_a_confirmed_verdict_that_is_stored_like_any_other():
    verdict = tune()
    assert (verdict.verdict, verdict.evidence, verdict.chosen) == ("improved", "measured", BEST)
    assert verdict.whole_space and verdict.interval[0] > 1.6
    assert [(w.workload, w.pairs > 0) for w in verdict.workloads] == [
        ("n=10", True),
        ("n=500", True),
    ]
    printed = verdict_json(verdict)["workloads"]
    assert all(
        p.items() <= asdict(w).items() for p, w in zip(printed, verdict.workloads, strict=True)
    )
    assert len(tuner.load_runs(verdict.space)) == verdict.trials == 10
    assert tuner.load_study(verdict.run).best_params == BEST
    assert json.loads(command_line("export", verdict.run).stdout)["results"]
    assert [path.name for path in Path().iterdir()] == ["results"]


def test_pythons_and_numpys_own_types_arrive_as_plain_values():
    constants = {
        "A": {"values": range(0, 10**12, 4), "current": np.int64(4)},
        "B": {"values": np.array([0.1, 0.2], np.float32), "current": np.float32(0.1)},
        "C": {"values": {np.True_, np.False_}, "current": False},
    }
    calls = []

    def measure(values, workload):
        calls.append(json.dumps([values, workload]))
        workload["shape"].clear()
        return np.array([5.0, 5.1], np.float32)

    workloads = ({"shape": (2, np.int32(3)), "data": Path("a/b")},)
    tune({"constants": constants, "workloads": workloads}, measure, trials=np.int64(1))
    assert {*calls} == {'[{"A": 4, "B": 0.1, "C": false}, {"shape": [2, 3], "data": "a/b"}]'}


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (space(constrains=[]), {}, "<dict>: unknown key 'constrains'"),
        (space(workloads=[{"n": 1}, {"n": print}]), {}, "<dict>: workloads[#2].n: a space holds"),
        ({"constants": {"X": {"values": [1]}}}, {}, "<dict>: constants.X: it needs a `file` or"),
        ({}, {}, "<dict>: constants: missing"),
        ([space()], {}, "a space must be a dictionary"),
        (space(), {"measure": None}, "<dict>: nothing gives its times"),
        (space(), {"measure": 3}, "measure must be a function"),
        (space(), {"backend": "cpu"}, "measure gives the times"),
        (space(), {"apply": True}, "<dict>: nothing can be written back"),
        (space(), {"sampler": dict}, "sampler must be a name or an Optuna sampler"),
        (space(), {"callbacks": print}, "callbacks must be a list"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(given, options, message):
    with pytest.raises(tuner.InputError) as raised:
        tuner.tune(given, **{"measure": true_time} | options)
    assert str(raised.value).startswith(message)
    assert not [*Path().iterdir()]


def test_a_failure_or_a_wrong_result_or_a_worse_metric_costs_that_candidate():
    returned = {
        0: {"time_us": 100, "check": 1, "memory": 10},
        1: {"time_us": [80, 80.1], "check": 1, "memory": 9},
        2: {"time_us": 10, "check": 2, "memory": 10},
        3: {"time_us": 10, "check": 1, "memory": 20},
        4: None,
        5: math.nan,
        6: 0,
        7: True,
    }
    given = {
        "constants": {"X": {"low": 0, "high": 8, "current": 0}},
        "metrics": {"memory": {"better": "lower"}},
    }
    verdict = tune(given, lambda values, _: returned[values["X"]])
    assert verdict.chosen == {"X": 1}
    assert [(m.name, m.before, m.after) for m in verdict.metrics] == [("memory", 10, 9)]
    kinds = {int(row["X"]): row["cause"].partition(":")[0] for row in trials_of(verdict)}
    assert [kinds[x] for x in (2, 4, 5, 6, 7, 8)] == ["wrong", *["bad_time"] * 4, "crash"]
    log = min(verdict.run.glob("logs/*crash.log"))
    assert 'returned[values["X"]]' in log.read_text() and "KeyError: 8" in log.read_text()


def test_a_function_that_fails_on_the_current_values_is_one_error():
    with pytest.raises(tuner.TunerError, match=r"current constants fail.*ZeroDivisionError"):
        tune(measure=lambda values, workload: 1 / 0)


def test_an_interrupted_run_is_resumed_by_its_own_function_alone(caplog):
    calls = []
    timed = noisy(calls)

    def measure(values, workload):
        time = timed(values, workload)
        if len(calls) == 12:
            raise KeyboardInterrupt
        return time

    with pytest.raises(KeyboardInterrupt):
        tune(measure=measure)
    resumed = tune(measure=measure, resume=True)
    assert resumed.reused and resumed.chosen == BEST
    other = tune(measure=lambda values, workload: 7, resume=True, trials=2)
    assert (other.reused, other.verdict) == (0, "kept")
    assert "the measure function changed" in caplog.text


def test_a_resumed_run_confirms_afresh_what_its_digest_cannot_see(monkeypatch):
    def measure(values, workload):
        return 100 + 50 * (values["X"] != int(os.environ["BEST"]))

    given = {"constants": {"X": {"values": [1, 8], "current": 1}}}
    monkeypatch.setenv("BEST", "8")
    assert tune(given, measure).verdict == "improved"
    monkeypatch.setenv("BEST", "1")
    assert (again := tune(given, measure, resume=True)).verdict == "kept" and again.reused


def test_a_mixed_list_arrives_as_it_was_given_and_is_written_so():
    Path("k.py").write_text("A = 64\nB = 'auto'\n")
    constants = {"A": [64, "auto"], "B": ["auto", None, 4]}
    given = {"constants": {k: {"file": "k.py", "values": v} for k, v in constants.items()}}
    times = {"auto": 20, 64: 50, None: 40, 4: 10}
    tune(given, lambda values, _: times[values["A"]] + times[values["B"]], apply=True)
    assert Path("k.py").read_text() == (written := 'A = "auto"\nB = 4\n')
    Path("k.py").write_text("A = 64\nB = None\n")
    tuner.apply(given)
    assert Path("k.py").read_text() == written


def test_a_check_is_compared_whole(caplog):
    def measure(values, workload):
        frame = pd.DataFrame({"a": [values["X"] * (row == 50) for row in range(100)]})
        return {"time_us": 100 / values["X"], "check": frame if values["X"] < 4 else object()}

    verdict = tune({"constants": {"X": {"values": [1, 2, 4], "current": 1}}}, measure)
    assert verdict.verdict == "kept" and "trials failed, such as X=" in caplog.text
    assert {group.kind for group in verdict.failures} == {"wrong", "bad_time"}


def test_functions_differ_by_their_code_and_by_what_they_read():
    def digest(data, source="lambda: helper()"):
        names = {"data": data}
        exec(f"def helper(): return data, helper\nfunction = {source}", names)
        with identified(names["function"]) as measure:
            return measure.digest

    def kinds():
        return (
            1,
            2,
            {"a": [1]},
            {"a": [2]},
            np.ones(3),
            np.zeros(3),
            threading.Lock(),
            noisy(),
            cache(abs),
            cache(len),
        )

    digests = [*map(digest, kinds())]
    assert digests == [*map(digest, kinds())]
    assert len({*digests, digest(1, "lambda: helper() * 2")}) == len(digests) + 1


def test_the_function_keeps_its_threads_during_the_search():
    threads = set()

    def measure(values, workload):
        threads.update(pool["num_threads"] for pool in threadpool_info())
        return true_time(values, workload)

    with threadpool_limits(2):
        tune(measure=measure, trials=2)
    assert threads == {2}


@pytest.mark.parametrize("at_once", [True, False])
def test_a_dictionarys_verdict_is_written_to_its_files(at_once):
    Path("kernel.py").write_text("BLOCK = 16\n")
    given = space()
    given["constants"]["BLOCK"] = {"values": [16, 64], "file": Path("kernel.py")}
    verdict = tune(given, apply=at_once)
    if not at_once:
        with pytest.raises(tuner.InputError, match="cannot be timed again"):
            tuner.apply(run=verdict.run)
        tuner.apply(run=verdict.run, allow_untimed=True)
    assert Path("kernel.py").read_text() == "BLOCK = 64\n"


def test_a_dictionary_may_have_commands_and_a_file_a_function():
    Path("x.h").write_text("#define X 1\n")
    run = "echo time_us=$((600 / $(cut -d' ' -f3 x.h)))"
    given = {"constants": {"X": {"values": [1, 2], "file": "x.h"}}, "command": {"run": run}}
    [verdict] = tuner.tune(given, workers=0, storage="sqlite:///in-the-tree.db")
    assert tuner.tune(given, workers=0, storage="sqlite:///in-the-tree.db", resume=True)[0].reused
    assert [change.new for change in tuner.apply(run=verdict.run)] == [2]
    Path("x.toml").write_text('constants.X = { values = [1, 2], file = "x.h" }')
    assert tune("x.toml", lambda values, _: values["X"] * 10.01).chosen == {"X": 1}
