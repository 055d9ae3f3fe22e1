"""A build may run git in its copy, wherever the user's repositories keep their data."""

import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.backends.command.project import (
    BUILD,
    HEADER,
    command_line,
    needs,
    space,
    state,
    timings,
    write,
)
from tests.support import ROOT
from tuner.backends.protocol import BuildRequest
from tuner.space.tree import Tree

pytestmark = [needs("git"), pytest.mark.usefixtures("folder")]

GIT = "git -c user.name=a -c user.email=a@example.com -c protocol.file.allow=always"


def shell(command):
    subprocess.run(command.replace("git ", f"{GIT} "), shell=True, check=True, capture_output=True)


def repository(name, files):
    write(files, name)
    shell(f"cd {name} && git init && git add . && git commit -m old && git tag old")


@pytest.mark.parametrize(
    ("layout", "exclude"),
    [
        ("git clone base tree/third_party/base", ["/.git"]),
        ("cd tree && git submodule add ../base third_party/base", ["/.git"]),
        ("cd tree && git submodule add ../base third_party/base", []),
        ("cd base && git worktree add --detach ../tree/third_party/base", ["/.git"]),
        ("git clone --bare base bare && cd bare && git worktree add ../tree/third_party/base", []),
        (
            "mv tree main && cd main && git worktree add ../tree && cd ../tree && "
            "git submodule add ../base third_party/base",
            [],
        ),
    ],
)
def test_git_works_in_a_copy_and_leaves_the_users_repositories_alone(layout, exclude):
    repository("base", {"version": "old"})
    shell("cd base && echo new >version && git commit -am new")
    repository("tree", {"tile.h": HEADER})
    shell(layout)
    theirs = [folder for folder in ("base", "bare", "main", "tree") if Path(folder).exists()]
    before = state(*theirs)
    checkout = "(cd third_party/base && git checkout -q old && grep -q old version)"
    at_top = "true" if exclude else "git status -s && git tag -f built"
    file = space(build=f"{checkout} && {at_top} && {BUILD}", exclude=exclude)
    assert timings(file, BuildRequest((2,)))[0].samples_us == (3000,)
    assert state(*theirs) == before


def test_a_build_that_misses_an_excluded_git_folder_is_told_why():
    repository("base", {"version": "old"})
    space(build="cd third_party && git --git-dir=.git status", exclude=[".git"])
    shell("git clone base tree/third_party")
    done = command_line("tune", "tile.toml", "--workers=0", status=1)
    assert '`exclude` has ".git", which matches at any depth' in done.stderr


def test_no_shipped_space_leaves_out_an_inner_git_folder():
    for file in ROOT.glob("search_spaces/*.toml"):
        exclude = tomllib.loads(file.read_text()).get("command", {}).get("exclude", ())
        assert not Tree(ROOT, tuple(exclude)).excludes(Path("third_party/base/.git")), file
