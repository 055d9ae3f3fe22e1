import gzip
import json
from pathlib import Path
from statistics import mean, median

import pytest

from tests.support import shared
from tuner import InputError
from tuner.backends.replay.formats import read_recording
from tuner.records import Failure

pytestmark = pytest.mark.usefixtures("folder")


def read(content):
    text = content if isinstance(content, str) else json.dumps(content)
    Path("table").write_bytes(gzip.compress(text.encode()))
    return read_recording(Path("table"))


def outcomes(content):
    return [o.kind if isinstance(o, Failure) else o for o in read(content).outcomes]


def cache(*entries):
    numbered = {str(n): {"x": n, "mode": "fast"} | each for n, each in enumerate(entries)}
    return {"tune_params_keys": ["x", "mode"], "tune_params": {"x": [0]}, "cache": numbered}


def t4(*results, **metadata):
    usual = {"configuration": {"x": 1}, "times": {}, "invalidity": "correct", "correctness": 1}
    return {"metadata": metadata, "results": [usual | each for each in results]}


def timed(value, unit):
    return {"measurements": [{"name": "time", "value": value, "unit": unit}]}


@pytest.mark.parametrize("name", ["kernel_tuner_cache.json", "t4_results.json"])
def test_the_published_files_give_the_right_answers(name):
    recording = read_recording(shared(f"replay/formats/{name}"))
    keys = (tuple(map(int, key)) for key in zip(*recording.table.columns[:4], strict=True))
    rows = dict(zip(keys, recording.outcomes, strict=True))
    assert {key: row.kind for key, row in rows.items() if isinstance(row, Failure)} == {
        **dict.fromkeys([(48, 8, 3, 4), (48, 8, 4, 4), (80, 4, 4, 4)], "crash"),
        (80, 8, 3, 4): "build",
    }
    good = sorted((k for k in rows if isinstance(rows[k], tuple)), key=lambda k: mean(rows[k]))
    assert [len(rows[key]) for key in good] == [32] * 43
    assert (good[0], good[1], good[-1]) == ((16, 4, 2, 4), (48, 4, 2, 4), (16, 8, 4, 4))
    assert mean(rows[good[0]]) == pytest.approx(863.8079967349768)
    assert median(rows[good[0]]) == pytest.approx(860.1599931716919)


def test_csv_samples():
    assert outcomes("x,time_ms\n1,2\n2,\n3,0\n4,inf") == [(2000,), "crash", "bad_time", "bad_time"]
    assert outcomes("x,us_0,us_1\n1,2,3\n2,,4\n3,5,NA\n4") == [(2, 3), (4,), (5,), "crash"]


def test_cache_entries():
    assert outcomes(
        cache(
            {"time": 2, "times": [1, 3]},
            {"time": 2.5},
            {"time": "InvalidConfig"},
            {"__error__": "CompilationFailedConfig"},
            {"time": 1e20, "__error__": "RuntimeFailedConfig"},
        )
    ) == [(1000, 3000), (2500,), "build", "crash"]


def test_a_cache_cut_anywhere_keeps_its_whole_entries():
    text = json.dumps(cache({"time": 1}, {"time": 2, "times": [2.25], "more": {"a": 1}}))
    for end in range(text.index('"time": 1}') + 10, len(text)):
        whole = [(1000,), (2250,)] if end >= len(text) - 2 else [(1000,)]
        assert outcomes(text[:end]) == whole
    assert outcomes(text[:-2] + ",\n") == [(1000,), (2250,)]
    assert "cut short" in read(text[:-2]).warnings[0]


def test_t4_results():
    failed = ({"invalidity": each} for each in ["compile", "runtime", "timeout", "correctness"])
    assert outcomes(
        t4(
            {"times": {"runtimes": [1, 2]}},
            timed(3, ""),
            timed(4000, "ns"),
            {"invalidity": "constraints"},
            timed(1, "") | {"correctness": 0},
            *failed,
            timeunit="seconds",
        )
    ) == [(1e6, 2e6), (3e6,), (4,), "wrong", "build", "crash", "timeout", "wrong"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,time_us,time_ms\n1,2,3", "several kinds of sample column"),
        (t4(timed(1, "")), r"results\[#1\]: its times have no unit"),
        (t4(timed(1, "cycles")), "unknown unit of time 'cycles'"),
        (t4({"times": {"runtimes": ["x"]}}), r"results\[#1\].times.runtimes\[#1\]: should be"),
        (t4(), "it holds no measurement"),
        (json.dumps(t4(timed(1, "s")))[:-2], "not valid JSON"),
        (cache({"time": "slow"}), r"cache\['0'\]: time: should be a number"),
        (json.dumps(cache())[:-2], "it holds no measurement"),
        (json.dumps(cache({"time": 1}, {"time": 2})).replace(": 1}", ": }"), "not valid JSON"),
        ([{"x": 1}], "neither Kernel Tuner's `cache` nor T4's `results`"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_its_place(content, message):
    with pytest.raises(InputError, match=f"^table.*{message}"):
        read(content)
