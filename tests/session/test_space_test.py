"""C++ gets values that no run has built only after the space's test."""

import json
from pathlib import Path

import pytest
import tomlkit

from tests.backends.command.project import command_line, needs, notes, noting
from tests.session.nightly.nights import night, summary
from tests.support import TABLE_TILING
from tests.writeback.recorded import HEADER, RECORD, SPACE, lay_out, tuned

pytestmark = pytest.mark.usefixtures("table")

BUILD = "sed -n 's/^constexpr int CHOICE = //p' host/tiling.h > built"
FAILS = "echo 3 cases differ; exit 1"


def with_test(test="true", **command):
    """The tree holds the op as well, so its Python can be ahead of the C++."""
    lay_out()
    test = f"{noting('$(cat built)')}; {test}"
    table = {"source": "..", "build": BUILD, "run": "false", "test": test} | command
    SPACE.write_text(SPACE.read_text() + tomlkit.dumps({"command": table}))


def is_written():
    return "CHOICE = 1" in HEADER.read_text()


@pytest.mark.parametrize("backend", ["model", "replay"])
def test_the_test_runs_on_a_private_copy_with_the_chosen_values(backend):
    with_test()
    assert tuned("--apply", "--allow-modelled", backend=backend)["test"] == "passed"
    assert (notes(), is_written(), Path("built").exists()) == (["1;"], True, False)


@pytest.mark.parametrize("backend", ["model", "replay"])
def test_a_failure_is_stored_and_nothing_is_written_unasked(backend):
    with_test(FAILS)
    verdict = tuned("--apply", "--allow-modelled", backend=backend)
    assert verdict["test"] == "failed" and "3 cases differ" in verdict["test_failure"]
    assert not (is_written() or RECORD.exists() or "CHOICE = 1" in TABLE_TILING.read_text())
    apply = "apply", "--run", verdict["run"], "--allow-modelled"
    assert "--allow-failed-test" in command_line(*apply, status=2).stderr
    command_line(*apply, "--allow-failed-test")
    assert is_written()


@pytest.mark.parametrize("way", ["a run", "an accepted run", "the record"])
def test_apply_runs_it_before_the_cpp_follows(way):
    with_test(FAILS)
    run = tuned(backend="model")["run"]
    if way != "a run":
        said = command_line("apply", "--run", run).stderr
        assert "test is not run, as only Python is written" in said
    apply = "apply", "--allow-modelled", *([] if way == "the record" else ["--run", run])
    assert "3 cases differ" in command_line(*apply, status=2).stderr
    assert (notes(), is_written()) == (["1;"], False)
    assert "test fails on the new values" in command_line(*apply, "--dry-run").stderr
    fields = json.loads(command_line(*apply, "--allow-failed-test", "--json").stdout)
    assert (fields["test"], is_written()) == ("failed", True)


@pytest.mark.parametrize("test", ["true", FAILS])
def test_a_night_offers_a_patch_of_cpp_only_if_it_passes(test):
    with_test(test)
    entry = night("--backend=model", "--allow-modelled")["table"]
    assert entry["test"] == ("passed" if test == "true" else "failed")
    assert bool(entry["patches"]) == (test == "true") != ("3 cases differ" in summary(entry))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ({"build": "no-such-compiler"}, "even the current constants do not build"),
        ({"build": "${OPS_NN:?set it}"}, "it needs the variable OPS_NN"),
        ({"source": "../search_spaces"}, "neither its file nor a twin is in search_spaces"),
    ],
)
def test_a_test_that_cannot_be_run_is_a_refusal_that_says_why(command, cause):
    with_test(**command)
    tune = "tune", "--backend=model", "--workers=0", "--apply"
    said = command_line(*tune, "--allow-modelled", status=2).stderr
    assert "cannot be run here" in said and cause in said and not RECORD.exists()
    command_line(*tune)
    command_line("apply", "--allow-modelled", "--allow-failed-test")
    assert is_written()


@needs("c++")
def test_values_that_do_not_compile_fail_the_test():
    check = "echo 'static_assert(CHOICE < 1);' | cat host/tiling.h - | grep -v pick"
    with_test(build=f"{check} | c++ -std=c++17 -fsyntax-only -xc++ -")
    verdict = tuned("--apply", "--allow-modelled", backend="model")
    assert verdict["test_failure"].startswith("build:") and not is_written()
