"""`pattern` reads any program's output."""

from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.backends.command.project import needs, space, timings, tuned
from tests.backends.command.results.printed import read, times
from tuner.backends.protocol import BuildRequest

RATE = r"(?P<rate>[\d.,]+) MB/s"


@pytest.mark.parametrize(
    ("group", "text", "time", "tick"),
    [
        ("time_ns", "1,234,500", 1234.5, 0.001),
        ("time_us", "1 234.50", 1234.5, 0.01),
        ("time_ms", "12", 12_000, 1000),
        ("time_s", "1.5e-3", 1500, 100),
        ("rate", "20", 50_000, 2500),
        ("rate", "1'000.0", 1000, 0.1),
    ],
)
def test_a_time_has_its_unit_and_the_worth_of_its_last_digit(group, text, time, tick):
    [timing] = read(f"took {text}!\n", pattern=f"took (?P<{group}>.*)!")
    assert (timing.samples_us, timing.tick_us) == ((time,), tick)


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ("1,5 MB/s", "rate=1,5 is not a positive number"),
        ("0,125 MB/s", "rate=0,125 is not a positive number"),
        ("0.0 MB/s", "its rate is 0"),
        ("9 GB/s", "`pattern` finds no time"),
    ],
)
def test_a_number_is_never_guessed(printed, cause):
    assert cause in read(printed, pattern=RATE).cause


@pytest.mark.parametrize(
    ("pattern", "printed", "part"),
    [
        (r"(?P<time_us>[\d.]+) us", "1,200.0 us", "200.0 of the number 1,200.0"),
        (r"(?P<time_us>[\d.]+) us", "1.2e+06 us", "06 of the number 1.2e+06"),
        (r"(?P<time_us>\d+) us", "in 12.5 us", "5 of the number 12.5"),
        (r"took.*(?P<time_us>\d+) us", "took 950 us", "0 of the number 950"),
        (r"took (?P<time_us>[\d.]+)", "took 1.2e+06", "1.2 of the number 1.2e+06"),
        (r"took (?P<time_us>\d+)", "took 1,200", "1 of the number 1,200"),
        (r"(?P<time_us>\d+) us", "took -5 us", "5 of the number -5"),
    ],
)
def test_a_part_of_a_number_is_no_time(pattern, printed, part):
    assert part in read(printed, pattern=pattern).cause


@pytest.mark.parametrize(
    ("pattern", "printed"),
    [
        (r"^\d+,(?P<time_us>\d+),", "64,200,300"),
        (r"took (?P<time_us>\d+)", "took 200.7."),
        (r"run-(?P<time_us>\d+)", "1 run-200 300"),
        (r"(?P<time_us> +\d+) us", "64   200 us"),
    ],
)
def test_a_neighbouring_number_is_no_part_of_a_time(pattern, printed):
    assert times(read(printed, pattern=pattern)) == [(200,)]


def test_alternatives_match_on_lines_of_their_own_and_on_either_stream():
    printed = "== a\r\n\x1b[1m2\x1b[0m ms\n3 us\nsum 0f\n== b\n4 ms\nsum 1e\n== c\n0 ms\n"
    pattern = (
        r"== (?P<workload>.+)$|(?P<time_ms>\d) ms|(?P<time_us>\d) us|sum (?P<check>\w+)"
        r"|peak (?P<peak>\S+)"
    )
    b, a = read(printed, ["b", "a"], ["peak"], stderr="peak 1,024\n", pattern=pattern)
    assert (a.samples_us, a.check, a.metrics) == ((2000, 3), "0f", {"peak": 1024})
    assert (b.samples_us, b.check, b.metrics) == ((4000,), "1e", {"peak": 1024})
    assert (
        "before any workload's name"
        in read(f"1 ms\n{printed}", ["a"], ["peak"], pattern=pattern).cause
    )


def test_a_line_that_a_group_reads_is_not_read_again():
    pattern = r"size=(?P<size>\d+) (?P<time_us>\d+)"
    [timing] = read("size=5 80\n", metrics=["size"], pattern=pattern)
    assert timing.metrics == {"size": 5}


def test_progress_is_covered_by_the_result():
    assert times(read("1000 MB/s\r  20 MB/s\r50 MB/s\r\n", pattern=RATE)) == [(20_000,)]
    spinning = "\r |-f: 10 MB/s\r /-f: 20 MB/s\r 1#\n\r |-f: 50 MB/s\r 2#\n"
    named = rf"(?P<workload>\d)#f: {RATE}"
    assert times(read(spinning, ["1", "2"], pattern=named)) == [(50_000,), (20_000,)]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(500, 3000), st.integers(0, 499))
def test_thousands_of_rounds_become_a_few_samples_that_keep_a_slow_one(count, slow):
    rounds = [10 + 10 * count * (n == slow) for n in range(count)]
    [samples] = times(read("".join(f"{n} us\n" for n in rounds), pattern=r"(?P<time_us>\d+) us"))
    assert len(samples) == 32 and fmean(samples) == pytest.approx(fmean(rounds), rel=0.04)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ({"pattern": "(?P<rate>"}, "command.pattern: it is no regular expression: missing )"),
        ({"pattern": "(?<rate>.)"}, "a named group is (?P<name>...)"),
        ({"pattern": "(?P<time>.)"}, "it needs a group named one of time_ns"),
        ({"pattern": "(?P<rate>.)(?P<time_s>.)"}, "it has both time_s and rate"),
        ({"pattern": "(?P<rate>.)(?P<chek>.)"}, "unknown group 'chek'; did you mean 'check'?"),
        ({"pattern": "(?P<rate>.)(?P<size>.)"}, "a metric needs [metrics.size]"),
        ({"pattern": RATE, "output": "hyperfine"}, "either `output` or `pattern`"),
    ],
)
def test_a_bad_pattern_is_refused_before_any_build(command, cause):
    space(**command)
    assert cause in tuned(status=2).error


def test_the_higher_rate_wins_and_the_verdict_says_what_its_times_are():
    space(run="echo $(cat built)00.0 MB/s >&2", pattern=RATE)
    verdict = tuned()
    assert (verdict.chosen, verdict.speedup) == ({"TILE": 2}, pytest.approx(2))
    assert "each time shown is 1 / rate seconds" in verdict.warnings[0]


def test_a_step_in_a_rates_last_digit_is_no_gain():
    space(run="echo 1$(cat built) MB/s", pattern=RATE)
    assert tuned().verdict != "improved"


@needs("lz4")
def test_lz4s_own_benchmark_gives_a_rate_and_a_ratio_for_each_level():
    pattern = rf"(?P<workload>\d+)#.*\((?P<ratio>[\d.]+) *\), *{RATE}"
    top = {"workloads": [{"name": 1}, {"name": 3}], "metrics": {"ratio": {"better": "higher"}}}
    file = space(top=top, run="lz4 -b1 -e3 -i0 text", pattern=pattern)
    Path("tree/text").write_text("".join(f"{n * n} " for n in range(20_000)))
    [first] = timings(file, BuildRequest((1,)))
    assert len(first.samples_us) == 1
    assert 1 < first.metrics["ratio"] < first.others[1].metrics["ratio"]
