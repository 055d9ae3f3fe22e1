"""The JSON of Google Benchmark, hyperfine and pytest-benchmark, made up and from the tools."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.backends.command.project import needs, settled, space, timings, write
from tests.backends.command.results.printed import read, times
from tuner.backends.protocol import BuildRequest

GOOGLE = {"output": "google-benchmark"}
HYPERFINE = "hyperfine --runs 3 --export-json /dev/stdout"
CASES = r"""#include <benchmark/benchmark.h>
#include <cmath>
#include <cstdio>
void fixed(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(state.range(0) * 1e-3);
  std::puts("{\"chatter\": [");
  state.SetComplexityN(state.range(0));
  state.SetBytesProcessed(state.iterations() * 8);
  state.counters["size"] = state.range(0);
  state.counters["unused"] = NAN;
}
void broken(benchmark::State& state) { state.SkipWithError("no such unit"); }
BENCHMARK(fixed)->Arg(2)->Arg(4)->UseManualTime()->Unit(benchmark::kMillisecond)->Complexity();
BENCHMARK(broken);
BENCHMARK_MAIN();
"""
TESTS = """import time, pytest
@pytest.mark.parametrize("ms", [1, 20])
def test_sleep(benchmark, ms):
    benchmark.extra_info["size"] = ms
    benchmark.pedantic(time.sleep, [ms / 1000], rounds=3)
def test_skipped(benchmark):
    pytest.skip()
def test_wrong(benchmark):
    assert benchmark.pedantic(int)
"""


def google(*entries):
    return json.dumps({"context": {}, "benchmarks": entries}, indent=1)


def run(name, time, **more):
    return {"name": name, "run_name": name, "real_time": time, "time_unit": "us", **more}


def aggregate(name, kind, time):
    more = {"name": f"{name}_{kind}", "run_type": "aggregate", "aggregate_name": kind}
    return run(name, time) | more


def test_repetitions_are_samples_and_a_median_stands_in_only_where_they_are_hidden():
    printed = google(
        run("b", 1, time_unit="s"),
        run("a", 500, time_unit="ns"),
        run("b", 3, time_unit="ms"),
        *(aggregate(name, "mean", 9) for name in "bc"),
        *(aggregate(name, "median", 7) for name in "bc"),
    )
    timings = read(f"loading {{\n{printed}\ndone", ["a", "b", "c"], **GOOGLE)
    assert times(timings) == [(0.5,), (1e6, 3000), (7,)]


def test_cases_with_one_name_stay_apart_in_the_order_of_their_source():
    printed = google(run("a", 5, family_index=1), run("a", 2, family_index=0))
    assert times(read(printed, ["a #1", "a #2"], **GOOGLE)) == [(2,), (5,)]
    assert "could be any of its cases 'a #1', 'a #2'" in read(printed, ["a"], **GOOGLE).cause


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        (google(run("BM_b/8", 0, skipped=True, skip_message="why")), "b/8: it was skipped: why"),
        (google(run("BM_b/8", 1), run("BM_b/8", 0, error_occurred=True)), "BM_b/8: it failed"),
        (google(run("BM_b/80", 1)), "no case 'BM_b/8'; the nearest: 'BM_b/80'"),
        (google(aggregate("BM_b/8", "mean", 1)), "no case 'BM_b/8'"),
        (google(run("BM_b/8", float("inf"))), "BM_b/8: inf is not a positive, finite time"),
        (google(run("BM_b/8", 1, size=77)).replace("77", "-nan"), "size=nan is not a finite"),
        (google(run("BM_b/8", "soon")), "as google-benchmark writes it: real_time: should be"),
        (google(run("BM_b/8", 1), run("BM_b/8", 1))[:-30], "its JSON breaks off"),
    ],
    ids=lambda text: text[-20:],
)
def test_one_bad_case_fails_the_whole_run(printed, cause):
    failure = read(google(run("a", 1)) + printed, ["a", "BM_b/8"], ["size"], **GOOGLE)
    assert cause in failure.cause


@pytest.mark.parametrize(
    ("output", "flag"),
    [
        ("google-benchmark", "--benchmark_format=json"),
        ("hyperfine", "--export-json /dev/stdout"),
        ("pytest-benchmark", "--benchmark-json=/dev/stdout"),
    ],
)
def test_a_table_in_place_of_json_names_the_flag(output, flag):
    assert f"`run` needs {flag}" in read("a  12 ns  12 ns\n", ["a"], output=output).cause


def test_tests_of_one_name_go_by_their_files():
    tests = [
        {"name": name, "fullname": f"{file}::{name}", "stats": {"median": time}}
        for file, name, time in [("a.py", "t", 1), ("b.py", "t", 2), ("b.py", "u", 3)]
    ]
    printed, names = json.dumps({"benchmarks": tests}), ["b.py::t", "a.py::t", "b.py::u"]
    assert times(read(printed, names, output="pytest-benchmark")) == [(2e6,), (1e6,), (3e6,)]
    failure = read(printed, ["u", "b.py::u"], output="pytest-benchmark")
    assert "are both its case 'u'" in failure.cause


def outcomes(file):
    """The cases of one run, and the outcome of another."""
    with settled(file) as backend:
        build = backend.build(request := BuildRequest((1,)))
        return backend.cases(build, request, "0"), backend.measure(build, request, 0, "0")


def listing(*names, metrics=()):
    tables = {name: {"better": "lower"} for name in metrics}
    return {"workloads": [{"name": name} for name in names], "metrics": tables}


@pytest.mark.slow
@needs("g++")
@pytest.mark.skipif(
    not Path("/usr/include/benchmark/benchmark.h").exists(),
    reason="Google Benchmark is not installed",
)
def test_google_benchmark():
    names = ["fixed/2/manual_time", "fixed/4/manual_time"]
    flags = "format=json min_time=0.01 repetitions=3 enable_random_interleaving=true"
    file = space(
        top=listing(*names, metrics=["size", "bytes_per_second"]),
        build="g++ cases.cpp -lbenchmark -lpthread -o cases",
        run=f"./cases {flags}".replace(" ", " --benchmark_"),
        **GOOGLE,
    )
    write({"cases.cpp": CASES})
    cases, timing = outcomes(file)
    assert cases == {**dict.fromkeys(names), "broken": "it failed: no such unit"}
    assert timing.samples_us == pytest.approx([2000] * 3)
    assert timing.others[1].metrics == pytest.approx({"size": 4, "bytes_per_second": 2000})


@needs("hyperfine")
def test_hyperfine():
    commands = '-N -L s 0.02 "sleep {s}" "true $PWD" -i false'
    file = space(
        top=listing("sleep 0.02", "true $PWD"), run=f"{HYPERFINE} {commands}", output="hyperfine"
    )
    [timing] = timings(file, BuildRequest((1,)))
    assert [len(each.samples_us) for each in (timing, timing.others[1])] == [3, 3]
    assert min(timing.samples_us) >= 20_000

    file = space(top=listing("false"), run=f"{HYPERFINE} -N -i false", output="hyperfine")
    assert str(outcomes(file)[1]) == "crash: false: exit status 1"


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("pytest_benchmark"), reason="pytest-benchmark is not installed")
def test_pytest_benchmark(monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # it would time nothing
    run = '"$TUNER_PYTHON" -m pytest -p no:hypothesispytest --benchmark-json=/dev/stdout || :'
    top = listing("test_sleep[20]", "test_it.py::test_sleep[1]", metrics=["size"])
    file = space(top=top, run=run, output="pytest-benchmark")
    write({"test_it.py": TESTS})
    cases, timing = outcomes(file)
    assert [*cases] == ["test_sleep[1]", "test_sleep[20]", "test_wrong"]
    assert len(timing.samples_us) == 3 and min(timing.samples_us) >= 20_000
    assert (timing.metrics, timing.others[1].metrics) == ({"size": 20}, {"size": 1})
    failure = read(timing.output, ["test_wrong"], output="pytest-benchmark")
    assert failure.cause == "test_wrong: its test failed"
