"""The user's tree is never touched, and a copy builds the candidate whatever lies in it."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from tests.backends.command.project import (
    BUILD,
    FASTER,
    HEADER,
    READ_TILE,
    checks,
    needs,
    space,
    state,
    tuned,
    write,
)

MAIN = """#include "%s"
int printf(const char*, ...);
int main() { printf("time_us=1\\ncheck=%%d\\n", TILE); }
"""
MAKEFILE = "bench: main.c\n\tgcc -Iinclude -o $@ $<\n"  # it does not know the header


def link(name, target):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).symlink_to(target)


def showing(command):
    return f'echo time_us=1; echo check="$({command})"'


def test_a_run_that_writes_through_every_link_leaves_the_tree_as_it_was():
    write({"tile.h": HEADER, "data/a b": "mine", "locked/x": ""})
    link("tree/relative", "data/a b")
    link("tree/absolute", Path("tree/data/a b").absolute())
    link("tree/around", "../tree/data")
    link("outside/back", "../tree/data")
    link("tree/far", "../outside/back")
    link("tree/data/top", "..")
    link("tree/dangling", Path("tree/new").absolute())
    link("tree/loop", "loop")
    os.link("tree/data/a b", "tree/hard")
    os.mkfifo("tree/pipe")
    Path("tree/tile.h").chmod(0o444)
    Path("tree/locked").chmod(0o555)
    targets = "relative absolute around/x far/y data/top/z dangling hard locked/x"
    space(build=f"set -e; for each in {targets}; do echo ours >> $each; done; {BUILD}")
    before = state("tree", "outside")
    verdict = tuned()
    assert (verdict.chosen, verdict.stderr) == ({"TILE": 2}, "")
    assert state("tree", "outside") == before


@pytest.mark.parametrize("real", ["tree/real/tile.h", "outside/tile.h"])
@pytest.mark.parametrize("by_folder", [False, True])
@pytest.mark.parametrize("named", ["tree/inc/tile.h", None])
def test_a_constant_behind_a_link_is_patched_in_the_copy_under_each_name(real, by_folder, named):
    write({real: HEADER, "outside/other": ""}, ".")
    for name in ("inc", "alias"):
        if by_folder:
            link(f"tree/{name}", Path(real).parent.absolute())
        else:
            link(f"tree/{name}/tile.h", Path(real).absolute())
    run = showing("cat inc/tile.h alias/tile.h | grep -c 'TILE 2'")
    file = space(constant={"file": named or real}, build=None, run=run)
    before = state("tree", "outside")
    assert checks(file, 2, 1) == ["2", "0"]
    assert state("tree", "outside") == before


def test_a_twin_in_a_linked_folder_changes_with_its_constant():
    write({"tree/tile.h": HEADER, "kernel/tile.h": HEADER, "kernel/near": "near"}, ".")
    link("kernel/same", "near")
    link("kernel/up", "../tree/tile.h")
    link("tree/kernel", "../kernel")
    run = showing(f"cd kernel; echo $({READ_TILE}; cat same; grep -c 'TILE 2' up)")
    file = space(constant={"twins": [{"file": "tree/kernel/tile.h"}]}, run=run)
    assert checks(file, 2) == ["2 near1"]


def test_what_leads_out_of_a_copy_is_pointed_out(caplog):
    write({"tree/tile.h": HEADER, "outside/data": "far", "tree/go.sh": "cd ../tree"}, ".")
    write({"Makefile": f"TOP = {Path('tree').absolute()}\n"})
    link("tree/out", "../outside")
    assert checks(space(run=showing("cat out/data")), 2) == ["far"]
    assert sorted(each.split(",")[0] for each in caplog.messages) == [
        "tree/Makefile: it names your tree by its whole path",
        "tree/out: it links to a folder outside the tree",
    ]


@needs("gcc", "make")
@pytest.mark.parametrize("included", ["tile.h", "outer.h", "alias.h", "linked/tile.h"])
def test_a_stale_build_and_a_makefile_that_ignores_headers_hide_no_patch(included):
    write({"src/tile.h": "#define TILE 1\n", "main.c": MAIN % included, "Makefile": MAKEFILE})
    write({"include/outer.h": '#include "../src/tile.h"\n', "bench": "stale"})
    link("tree/include/alias.h", "../src/tile.h")
    link("tree/include/tile.h", "../src/tile.h")
    link("tree/include/linked", "../src")
    os.utime("tree/bench", (time.time() + 3600,) * 2)
    file = space(constant={"file": "tree/src/tile.h"}, build="make", run="./bench")
    before = state("tree")
    assert checks(file, 1, 2, 1) == ["1", "2", "1"]
    assert state("tree") == before


@needs("gcc", "make", "cmake")
def test_a_configured_cmake_folder_does_not_lead_a_build_to_the_tree(caplog):
    write({"tile.h": "#define TILE 1\n", "sub/main.c": MAIN % "../tile.h"})
    top = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_subdirectory(sub)\n"
    write({"CMakeLists.txt": top, "sub/CMakeLists.txt": "add_executable(bench main.c)\n"})
    configure = "cmake -G 'Unix Makefiles' -S . -B build -DCMAKE_C_COMPILER_FORCED=1"
    subprocess.run(f"{configure} && make -C build", shell=True, cwd="tree", check=True)
    Path("tree/sub/main.c").touch()
    before = state("tree")
    file = space(build=f"{configure} && make -C build", run="build/sub/bench")
    assert checks(file, 2, 1) == ["2", "1"]
    assert ["CMake tied it to your tree" in each for each in caplog.messages] == [True]
    space(build="make -C build/sub", run="build/sub/bench")
    assert "`build` must configure afresh" in tuned(status=1).stderr
    assert state("tree") == before


def test_excluded_files_are_not_copied():
    names = ".git/x a/.git/x docs/x a/docs/x a/x.o a/b/x.c out/x a/out/x"
    write(dict.fromkeys(names.split(), "") | {"tile.h": HEADER})
    run = showing("echo $(find . -type f | LC_ALL=C sort)")
    file = space(exclude=[".git/", "./docs", "*.o", "**/out"], build=None, run=run)
    assert checks(file, 2) == ["./a/b/x.c ./a/docs/x ./tile.h"]


def test_a_space_whose_constants_are_all_excluded_is_refused():
    space(exclude=["*.h"])
    assert "or they are excluded; so no constant can change" in tuned(status=2).error


def test_results_and_copies_inside_the_tree_are_not_copied(monkeypatch):
    space(run=f'[ ! -e runs ] && [ -z "$(ls tmp)" ] && {FASTER}')
    Path("tree/tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(Path("tree/tmp").absolute()))
    assert tuned("--results", "tree/runs").chosen == {"TILE": 2}
    assert not list(Path("tree/tmp").iterdir())


def test_an_edit_during_the_run_reaches_no_build():
    marker = Path("tree/edited").absolute()
    space(build=f"[ ! -e edited ] && touch '{marker}' && {BUILD}")
    assert tuned().chosen == {"TILE": 2}
