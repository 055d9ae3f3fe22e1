"""Tables of every format with floats, bools, choices and metrics."""

import json
from pathlib import Path

import pytest

from tests.backends.test_replay import measured, prepared, write
from tests.support import trials_of, tune
from tuner import InputError

pytestmark = pytest.mark.usefixtures("folder")

METRIC = 'metrics.gflops = { better = "higher" }\n'
KINDS = """
constants.FILL = { values = [0.3, 1.125], current = 1.125 }
constants.FETCH = { values = [false, true], current = false }
constants.MODE = { values = ["NA", "true", "-O2"], current = "NA" }
"""
ONE = "constants.X = { values = [1, 2], current = 1 }\n"
NAMES = "FILL", "FETCH", "MODE"
ROWS = [((1.125, 0, "NA"), 8, 2.5), ((0.1 + 0.2, True, True), 4, 3), ((0.3, 1, "-O2"), 2, 1)]


def cache():
    entries = (dict(zip(NAMES, c, strict=True), time=t, **{"GFLOP/s": m}) for c, t, m in ROWS)
    return json.dumps({"tune_params_keys": NAMES, "cache": dict(enumerate(entries))})


def t4():
    results = [
        {
            "configuration": dict(zip(NAMES, candidate, strict=True)),
            "invalidity": "correct",
            "measurements": [{"name": "time", "value": time}, {"name": "gflops", "value": metric}],
        }
        for candidate, time, metric in ROWS
    ]
    return json.dumps({"metadata": {"timeunit": "us"}, "results": results})


TABLES = {
    "cache": cache(),
    "t4": t4(),
    "commas": "FILL,FETCH,MODE,time_us,GFLOP/s\n"
    "1.125,False,NA,8,2.5\n0.30000001192,True,True,4,3\n0.3,1,-O2,2,1",
    "decimal commas": "FILL;FETCH;MODE;time_us;gflops\n"
    "1,125;FALSE;NA;8;2,5\n0,3;TRUE;TRUE;4;3\n0,3;TRUE;-O2;2;1",
    "whole times": "FILL;FETCH;MODE;time_us;gflops\n1.125;no;NA;8;2.5\n.3;yes;true;4;3",
}


@pytest.mark.parametrize("form", TABLES)
def test_every_format_gives_the_same_verdict(form):
    verdict = tune(write(TABLES[form], KINDS + METRIC))
    assert repr(dict(verdict.chosen)) == repr({"FILL": 0.3, "FETCH": True, "MODE": "true"})
    assert [(verdict.speedup, m.before, m.after) for m in verdict.metrics] == [(2, 2.5, 3)]


def test_choices_that_differ_only_in_case_stay_apart():
    text = 'constants.X = { values = ["a", "b"], current = "a" }'
    run = prepared(write("X,time_us\na,1\nA,2\nB,3", text))
    assert [measured(run, (choice,)).samples_us for choice in "ab"] == [(1,), (3,)]


def test_rows_that_share_a_key_give_their_median_and_a_row_without_a_figure_fails(caplog):
    verdict = tune(write("X,time_us,gflops\n1,8,1\n1,8,2\n1,8,9\n2,4,", ONE + METRIC))
    assert (verdict.verdict, verdict.metrics[0].before) == ("kept", 2)
    assert "t.csv:5: it has no gflops" in trials_of(verdict)[1]["cause"]
    assert "pool their samples" in caplog.text and "does not name" not in caplog.text


@pytest.mark.parametrize(
    ("rows", "text", "message"),
    [
        ("X,time_us\n1,2", ONE + METRIC, "t.csv: no column names the metric gflops; its columns"),
        ("X,time_us,gflops\n1,2,a", ONE + METRIC, "t.csv:2: gflops: 'a' is not a number"),
        ("X,time_us,gflops\n1,2,3", f"{ONE}{METRIC}workloads = [{{ gflops = 3 }}]", "and a key"),
        ("FILL,time_us\nhalf,2", KINDS, "t.csv:2: FILL: 'half' is not a number"),
        ("FETCH,time_us\n2,2", KINDS, "t.csv:2: FETCH: '2' is neither true nor false"),
    ],
    ids=range(5),
)
def test_a_bad_column_is_refused_with_its_cause(rows, text, message):
    with pytest.raises(InputError, match=message):
        tune(write(rows, text))
    assert not [*Path().glob("results/*/*/verdict.json")]
