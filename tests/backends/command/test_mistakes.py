"""Mistakes that would end in a confident `kept`."""

from pathlib import Path

import pytest

from tests.backends.command.project import FASTER, space, tuned


def test_workloads_that_run_the_same_command_get_a_warning():
    workloads = {"workloads": [{"n": 1}, {"n": 2}]}
    space(top=workloads, run=f": {{size}}; {FASTER}")
    assert "the workloads n=1 and n=2 run the same command, ': {size};" in tuned().stderr
    space(top=workloads, run=f": {{n}}; {FASTER}")
    assert not tuned().stderr


@pytest.mark.parametrize(
    ("test", "where"),
    [("ls 'TREE/tile.h'", "command.test"), ('ls "$REPO"', "the variable REPO")],
)
def test_a_command_that_names_the_users_own_tree_gets_a_warning(test, where, monkeypatch):
    monkeypatch.setenv("REPO", tree := str(Path("tree").resolve()))
    space(test=test.replace("TREE", tree))
    assert f"tile.toml: {where}: it names your tree by its whole path" in tuned().stderr


def test_a_variable_that_the_command_points_at_the_copy_is_no_slip(monkeypatch):
    monkeypatch.setenv("REPO", str(Path("tree").resolve()))
    space(test='REPO=$PWD; ls "$REPO"')
    assert not tuned().stderr


def test_a_variable_that_leads_nowhere_is_named(monkeypatch):
    monkeypatch.setenv("REPO", "/nowhere")
    space(source="${REPO}")
    assert "no such folder; is REPO=/nowhere right?" in tuned(status=2).error
