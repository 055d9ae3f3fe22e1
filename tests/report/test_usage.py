"""Where a measured run's time went, and the processor, the compiler and the load."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.backends.command.project import BUILD, FASTER, command_line, needs, space, write
from tests.report.page.morning import Page, without_pictures
from tests.support import replay_space, tune
from tuner.backends.registry import create_backend
from tuner.report.fields import verdict_json
from tuner.report.summary import verdict_text
from tuner.report.text import usage_rows
from tuner.session.compilers import likely_compilers
from tuner.session.usage import HostLoad
from tuner.space.load import load_space
from tuner.store.environment import Environment
from tuner.store.results import stored_spaces
from tuner.store.runs import RunFolder
from tuner.verdict.usage import TimeSpent

pytestmark = pytest.mark.usefixtures("folder")


def version(compiler):
    return subprocess.check_output([compiler, "--version"], text=True).splitlines()[0]


@needs("g++")
def test_every_output_of_a_measured_run_has_them():
    count = Path("builds").absolute()
    space(build=f'g++ --version && echo >> "{count}" && sleep 0.1 && {BUILD}', run=FASTER)
    done = command_line("nightly", "tile.toml", "--backend=cpu", "--json", "--out=n")
    result = json.loads(done.stdout)
    spent, machine, verdict = result["time_spent"], result["machine"], Path(result["run"])
    logged = map(json.loads, (verdict / "samples.jsonl").read_text().splitlines())
    assert spent["build_count"] == len(count.read_text())
    assert spent["building_seconds"] >= 0.1 * spent["build_count"]
    held = sum(line["seconds"] for line in logged)
    assert spent["measuring_seconds"] == pytest.approx(held, rel=0.1, abs=0.05)
    assert spent["seconds"] > spent["building_seconds"] + spent["measuring_seconds"]
    assert machine["processor"] == RunFolder(verdict).environment().facts["the processor"]
    assert machine["compilers"] == [version("g++")]
    assert machine["cores"] == os.cpu_count() and len(machine["load"]) == 2

    stored = RunFolder(verdict).verdict()
    rows = dict(usage_rows(stored))
    assert [*rows] == ["time", "processor", "compiler", "load"]
    page = Page(Path("n/report.html").read_bytes()).details("tile")
    for output in verdict_text(stored), page, Path("n/summary.md").read_text():
        assert all(text in output or " ".join(text.split()) in output for text in rows.values())


def test_a_run_that_timed_nothing_has_none():
    verdict = tune(replay_space([[10], [5]]))
    assert verdict_json(verdict)["time_spent"] is verdict_json(verdict)["machine"] is None
    page = without_pictures(*stored_spaces(Path("results"))).text()
    assert "measuring" not in verdict_text(verdict) + page


@pytest.mark.parametrize(
    ("spent", "text"),
    [
        (
            TimeSpent(41, 28, 16, 11, False, False),
            "41.0 s: 28.0 s building (16 builds), 11.0 s measuring, 2.0 s other",
        ),
        (
            TimeSpent(600, 9000, 40, 900, True, False),
            "10.0 min; summed over work in parallel, "
            "2.5 h building (40 builds) and 15.0 min measuring",
        ),
        (
            TimeSpent(5, 0, 0, 4, False, True),
            "5.0 s since it was resumed: 4.0 s measuring, 1.0 s other",
        ),
    ],
)
def test_sums_are_not_passed_off_as_parts_of_the_whole(spent, text):
    verdict = replace(tune(replay_space([[10], [5]])), time_spent=spent)
    assert usage_rows(verdict) == [("time", text)]


@pytest.mark.parametrize(
    ("backend", "share", "warned"),
    [("cpu", 0.5, True), ("cpu", 0.1, False), ("command", 1, False)],
)
def test_only_a_host_that_is_timed_and_busy_gets_a_warning(monkeypatch, backend, share, warned):
    busy = share * os.cpu_count()
    readings = iter([HostLoad(0, 0.5, 100), HostLoad(10, 99.0, 100 + 10 * busy)])
    monkeypatch.setattr(HostLoad, "now", lambda: next(readings))
    verdict = tune(space(), backend=backend)
    assert verdict.machine.load == (0.5, 99.0)
    assert verdict.machine.busy_cores == (pytest.approx(busy) if backend == "cpu" else None)
    assert any("other processes kept" in text for text in verdict.warnings) == warned


@pytest.mark.skipif(not Path("/proc/stat").exists(), reason="it needs Linux")
def test_our_own_commands_are_no_load(monkeypatch):
    """With the machine's counters held still, what our children take comes off them."""
    counters = Path("/proc/stat").read_bytes()
    monkeypatch.setattr(Path, "read_bytes", lambda _: counters)
    start, before = HostLoad.now(), os.times().children_user
    subprocess.run(["awk", "BEGIN { while (n++ < 5000000); }"], check=True)
    taken = os.times().children_user - before
    assert start.others_seconds - HostLoad.now().others_seconds >= taken - 1e-6 > 0


@needs("cc", "c++", "g++", "clang++")
@pytest.mark.parametrize(
    ("build", "files", "variables", "expected"),
    [
        ("clang++ -std=c++17 a.cpp", {}, {"CXX": "g++"}, "clang++"),
        ("make CXX=clang++", {"Makefile": "CXX = g++"}, {}, "clang++"),
        ("make", {"Makefile": "# or clang++\na:\n\t$(CXX) a.cpp"}, {}, "c++"),
        ("make", {"Makefile": "ifeq ($(CXX),clang++)\nendif"}, {}, "c++"),
        ("make", {"Makefile": "CXX ?= g++"}, {"CXX": "env clang++"}, "clang++"),
        ("make", {"Makefile": "CXX ?= clang++"}, {}, "clang++"),
        ("make -C sub", {"sub/Makefile": "CXX = clang++"}, {"CXX": "g++"}, "clang++"),
        ("${CXX:-g++} a.cpp", {}, {"CXX": "clang++"}, "clang++"),
        ("${CXX:-g++} a.cpp", {}, {}, "g++"),
        ('eval "$MINE"', {"b.sh": "clang++ a.cpp"}, {"MINE": "sh b.sh"}, "clang++"),
        ("make", {"a.c": ""}, {}, "cc"),
        ("cargo build", {"a.rs": ""}, {}, None),
        (None, {}, {"CXX": "g++"}, None),
    ],
)
def test_only_the_compiler_of_the_build_is_named(monkeypatch, build, files, variables, expected):
    assert compilers(monkeypatch, build, files, variables) == tuple(
        map(version, filter(None, [expected]))
    )


def test_a_compiler_with_no_stored_version_goes_by_its_name(monkeypatch):
    name = "aarch64-linux-gnu-g++-99"
    assert compilers(monkeypatch, f"{name} a.cpp", {}, {}) == (name,)


def compilers(monkeypatch, build, files, variables):
    for name in "CC", "CXX":
        monkeypatch.delenv(name, raising=False)
    for name, text in variables.items():
        monkeypatch.setenv(name, text)
    file = space(build=build)
    write(files if {"a.c", "a.rs"} & {*files} else {"a.cpp": ""} | files)
    backend = create_backend(load_space(file), None)
    environment = Environment(backend.toolchain(os.environ), {}, backend.files())
    return likely_compilers(backend.space, environment, False)
