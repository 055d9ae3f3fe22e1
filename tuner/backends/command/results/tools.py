"""Read the JSON of Google Benchmark, hyperfine and pytest-benchmark."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from tuner.backends.command.results.rows import Row, Unusable
from tuner.errors import explain
from tuner.records import Failure

Entry = dict[str, Any]

_MICROSECONDS = {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}
_OBJECT = re.compile(r'\{\s*"')
_AS_IN_C = re.compile(r'": -?(nan|inf)(?=\s*[,}])')  # as older releases spell them
_FAILED_TEST = re.compile(r"^(?:FAILED|ERROR) (.+?)(?: - .*)?$", re.MULTILINE)
_TOO_SHORT = "it is too short to time, once hyperfine takes off the shell's start; give it -N"


class _Repetition(BaseModel):
    name: str
    run_name: str | None = None
    family_index: int = 0
    per_family_instance_index: int = 0
    run_type: str = "iteration"
    aggregate_name: str | None = None
    real_time: float | None = None
    time_unit: Literal["ns", "us", "ms", "s"] = "ns"
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    skip_message: str = ""


def _google_benchmark(entries: Sequence[Entry], _: str) -> Iterator[Row]:
    cases = defaultdict[tuple[int, int, str], list[tuple[_Repetition, Entry]]](list)
    for entry in entries:
        run = _Repetition.model_validate(entry)
        if run.run_type != "aggregate" or run.aggregate_name == "median":
            name = run.run_name or run.name
            cases[run.family_index, run.per_family_instance_index, name].append((run, entry))
    in_order = sorted(cases)  # interleaved repetitions end in any order
    for key, name in zip(in_order, _numbered([name for *_, name in in_order]), strict=True):
        repeats = [(run, entry) for run, entry in cases[key] if run.run_type != "aggregate"]
        for run, entry in repeats or cases[key]:
            row = Row(name, values=_listed(entry), alias=key[2])
            if run.skipped:
                failure = Failure("bad_time", f"it was skipped: {run.skip_message:.200}")
                yield row._replace(failure=failure, skipped=True)
            elif run.error_occurred:  # before 1.8, that was the only way to skip
                failure = Failure("crash", f"it failed: {run.error_message:.200}")
                yield row._replace(failure=failure, skipped=True)
            elif run.real_time is not None:
                yield row._replace(times_us=[run.real_time * _MICROSECONDS[run.time_unit]])


class _Command(BaseModel):
    command: str
    median: float | None = None
    times: list[float] = []
    exit_codes: list[int | None] = []


def _hyperfine(entries: Sequence[Entry], _: str) -> Iterator[Row]:
    # After each command, it writes all results so far.
    entries = [*{json.dumps(entry): entry for entry in entries}.values()]
    commands = [*map(_Command.model_validate, entries)]
    names = _numbered([each.command for each in commands])
    for name, each, entry in zip(names, commands, entries, strict=True):
        times, failure = _in_microseconds(each.times, each.median), None
        if codes := [code for code in each.exit_codes if code != 0]:
            ended = "killed by a signal" if codes[0] is None else f"exit status {codes[0]}"
            failure = Failure("crash", ended)
        elif 0 in times:
            failure = Failure("bad_time", _TOO_SHORT)
        values = _listed(entry | {"memory": entry.get("memory_usage_byte", [])})
        yield Row(name, times, values, failure=failure, alias=each.command)


class _Rounds(BaseModel):
    median: float | None = None
    data: list[float] = []


class _Test(BaseModel):
    name: str
    fullname: str | None = None
    stats: _Rounds
    extra_info: Entry = {}


def _pytest_benchmark(entries: Sequence[Entry], stdout: str) -> Iterator[Row]:
    tests = [*map(_Test.model_validate, entries)]
    homes = defaultdict[str, set[str | None]](set)
    for test in tests:
        homes[test.name].add(test.fullname)
    # A test that fails after its rounds is in the JSON like any other.
    failed = set(_FAILED_TEST.findall(stdout))
    for test in tests:
        names = test.name, test.fullname or test.name
        name, alias = names[::-1] if len(homes[test.name]) > 1 else names
        failure = Failure("crash", "its test failed") if test.fullname in failed else None
        times = _in_microseconds(test.stats.data, test.stats.median)
        yield Row(name, times, _listed(test.extra_info), failure=failure, alias=alias)


class _Tool(NamedTuple):
    flag: str  # that makes it print JSON
    listing: str  # the key of its list of entries
    marks: set[str]  # an entry has two of these keys
    rows: Callable[[Sequence[Entry], str], Iterator[Row]]

    def is_entry(self, found: object) -> bool:
        return isinstance(found, dict) and len(self.marks & found.keys()) > 1


_TOOLS = {
    "google-benchmark": _Tool(
        "--benchmark_format=json",
        "benchmarks",
        {"name", "real_time", "error_occurred", "skipped"},
        _google_benchmark,
    ),
    "hyperfine": _Tool(
        "--export-json /dev/stdout", "results", {"command", "times", "median"}, _hyperfine
    ),
    "pytest-benchmark": _Tool(
        "--benchmark-json=/dev/stdout", "benchmarks", {"name", "stats"}, _pytest_benchmark
    ),
}


def read_json(name: str, stdout: str) -> list[Row]:
    tool = _TOOLS[name]
    try:
        rows = [*tool.rows([*_entries(stdout, tool)], stdout)]
    except ValidationError as error:
        raise Unusable(f"its JSON is not as {name} writes it: {explain(error)}") from None
    if not rows:
        raise Unusable(
            f"it printed no case in {name}'s JSON on standard output: `run` needs {tool.flag}, "
            "and a case that is neither filtered out nor skipped"
        )
    return rows


def _entries(stdout: str, tool: _Tool) -> Iterator[Entry]:
    """What a benchmark prints may land between two entries, so each is read on its own too."""
    text, decoder = _AS_IN_C.sub('": NaN', stdout), json.JSONDecoder(strict=False)
    end = 0
    while start := _OBJECT.search(text, end):
        try:
            found, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            end = start.end()
            continue
        if isinstance(listed := found.get(tool.listing), list):
            yield from filter(tool.is_entry, listed)
        elif tool.is_entry(found):
            if text.find("]", end) < 0:
                raise Unusable("its JSON breaks off")
            yield found


def _numbered(names: Sequence[str]) -> list[str]:
    """Cases that share a name may differ in all else, so they are kept apart."""
    places = defaultdict[str, list[int]](list)
    for place, name in enumerate(names):
        places[name].append(place)
    return [
        f"{name} #{places[name].index(place) + 1}" if len(places[name]) > 1 else name
        for place, name in enumerate(names)
    ]


def _in_microseconds(seconds: Sequence[float], median: float | None) -> list[float]:
    return [time * 1e6 for time in seconds or ([] if median is None else [median])]


def _listed(entry: Entry) -> Mapping[str, Sequence[object]]:
    return {key: value if isinstance(value, list) else [value] for key, value in entry.items()}
