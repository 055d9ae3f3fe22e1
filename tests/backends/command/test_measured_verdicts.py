"""From a measured verdict to the user's source, by way of the space's test."""

import subprocess
from pathlib import Path

import pytest

from tests.backends.command.project import (
    HEADER,
    command_line,
    needs,
    notes,
    noting,
    space,
    tuned,
    write,
)
from tests.support import replace_text

PATCHED = HEADER.replace("1", "2")


def header():
    return Path("tree/tile.h").read_text()


def test_the_test_runs_once_on_the_winners_build_before_it_is_applied():
    space(test=noting("$(cat built) $TUNER_DEVICE"))
    verdict = tuned("--apply")
    assert (verdict.evidence, verdict.test, notes()) == ("measured", "passed", ["2 0"])
    assert header() == PATCHED


def test_with_no_winner_the_test_does_not_run():
    space(run="echo time_us=5", test="false")
    verdict = tuned()
    assert (verdict.verdict, verdict.test) == ("kept", None)


def test_a_failed_test_heads_the_summary_and_nothing_is_applied_unasked():
    space(test="echo 3 cases differ; exit 1")
    first = command_line("tune", "tile.toml", "--workers", 0, "--apply").stdout.splitlines()[0]
    assert "the winner FAILS the space's test" in first and "3 cases differ" in first
    assert Path(first.split("(see ")[1][:-1]).is_file()
    [run] = Path("results/tile").glob("2*")
    assert "--allow-failed-test" in command_line("apply", "--run", run, status=2).stderr
    assert header() == HEADER
    command_line("apply", "--run", run, "--allow-failed-test")
    assert header() == PATCHED


@pytest.mark.parametrize("backend", ["command", "cpu"])
def test_a_run_is_applied_later_unless_its_constant_has_changed(backend):
    space()
    run = tuned("--backend", backend).run
    replace_text("tree/tile.h", "1", "5")
    assert "TILE changed from 1 to 5" in command_line("apply", "--run", run, status=2).stderr
    replace_text("tree/tile.h", "5", "1")
    command_line("apply", "--run", run)
    assert header() == PATCHED
    replace_text("tree/tile.h", "2", "1")
    command_line("apply", "tile.toml")
    assert header() == PATCHED


@needs("git")
def test_a_dry_run_prints_a_patch_that_git_applies_also_behind_a_link():
    write({"头 文件/real.h": HEADER})
    Path("tree/tile.h").symlink_to("头 文件/real.h")
    space()
    subprocess.run(["git", "init", "-q"], check=True)
    patch = command_line("apply", "--run", tuned().run, "--dry-run").stdout
    assert header() == HEADER
    subprocess.run(["git", "apply"], input=patch.encode(), check=True)
    assert header() == PATCHED and Path("tree/tile.h").is_symlink()


def test_a_second_tuning_is_guarded_against_the_first_values():
    workloads = [{"up": 0}, {"up": 1}]
    run = "t=$(cat built); echo time_us=$(({up} ? 9800 + 200 * t : 60000 / t))"
    space(top={"workloads": workloads}, run=run)
    assert tuned("--apply").chosen == {"TILE": 2}
    space([1, 2, 3], top={"workloads": workloads}, run=run)
    assert tuned("--apply").verdict == "kept"
    assert header() == PATCHED
