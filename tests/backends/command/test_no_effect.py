"""A constant that nothing reads is named, with the cause. One that is read never is."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.backends.command.project import needs, notes, noting, samples, space, tuned, write

pytestmark = needs("gcc", "make")

GUARDED = "#ifndef TILE_H\n#define TILE_H\n#ifndef TILE\n#define TILE 1\n#endif\n#endif\n"
MAIN = """#include <tile.h>
int printf(const char*, ...);
int main() { printf("time_us=%d\\n", 6000 / TILE); }
"""
MAKEFILE = "# -DTILE=3 was slow\nbench: main.c\n\tgcc -I. $(CFLAGS) -o $@ $<\n"
BRANCHES = "#ifdef WIDE\n#define TILE 1\n#else\nenum { SIZE = 4 };\n#define TILE SIZE\n#endif\n"
IMPORTING = '-c \'import os; os.chdir("/"); import tile; print(f"time_us={60 / tile.TILE}")\''


def assert_no_effect(cause):
    verdict = tuned()
    assert verdict.verdict == "kept"
    assert f"TILE has no effect: {cause}" in verdict.stderr
    assert f"TILE has no effect: {cause}" in verdict.reason
    assert not samples(verdict, "confirmation")


@pytest.mark.parametrize(
    ("files", "build", "cause"),
    [
        (
            {"Makefile": f"{MAKEFILE}CFLAGS = -DTILE=16\n"},
            "make",
            "-DTILE=16 in tree/Makefile:4 overrides tree/tile.h:4",
        ),
        ({}, "make CFLAGS='-D TILE=16'", "-D TILE=16 in command.build overrides"),
        ({"main.c": f"#define TILE 8\n{MAIN}"}, "make", "the #define in tree/main.c:1 overrides"),
        ({"tile.h": BRANCHES}, "make", "tree/tile.h:2 lies in the branch from line 1"),
        (
            {"main.c": MAIN.replace("#include <tile.h>", "enum { TILE = 1 };")},
            "make",
            "nothing that is compiled uses tree/tile.h:4",
        ),
        ({}, "gcc -I'TREE' main.c -o bench", "command.build leads to your own tree"),
    ],
)
def test_a_macro_that_the_compiler_never_reads(files, build, cause):
    write({"tile.h": GUARDED, "main.c": MAIN, "Makefile": MAKEFILE} | files)
    build = build.replace("TREE", str(Path("tree").resolve()))
    space(constant={"occurrence": 1}, build=build, run="./bench")
    assert_no_effect(cause)


def test_a_macro_that_a_variable_overrides(monkeypatch):
    write({"tile.h": GUARDED, "main.c": MAIN, "Makefile": MAKEFILE})
    monkeypatch.setenv("CFLAGS", "-O1 -DTILE=16")
    space(build="make", run="./bench")
    assert_no_effect("-DTILE=16 in the variable CFLAGS overrides")


@pytest.mark.slow
@needs("cmake")
def test_a_macro_that_cmake_overrides():
    lists = "project(p C)\nadd_executable(bench main.c)\ninclude_directories(.)\n"
    lists += "target_compile_definitions(bench PRIVATE\n  TILE=16)\n"
    write({"tile.h": GUARDED, "main.c": MAIN, "CMakeLists.txt": lists})
    space(build="cmake -B out && make -C out", run="out/bench")
    assert_no_effect("the definition in tree/CMakeLists.txt:5 overrides")


def test_a_module_that_pythonpath_finds_in_the_users_tree(monkeypatch):
    write({"src/tile.py": "TILE = 1\n"})
    monkeypatch.setenv("PYTHONPATH", folder := str(Path("tree/src").resolve()))
    space(constant={"file": "tree/src/tile.py"}, build=None, run=f'"$TUNER_PYTHON" -S {IMPORTING}')
    assert_no_effect(f"{folder} in the variable PYTHONPATH leads to your own tree")


def test_a_module_that_is_installed_from_the_users_tree(monkeypatch):
    write({"src/tile.py": "TILE = 1\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    [packages] = Path("env").resolve().glob("lib/*/site-packages")
    (packages / "tile.pth").write_text(f"{Path('tree/src').resolve()}\n")
    monkeypatch.setenv("PATH", str(Path("env/bin").resolve()), prepend=":")
    space(constant={"file": "tree/src/tile.py"}, build=None, run=f"python {IMPORTING}")
    assert_no_effect(f"{packages}/tile.pth, as of an editable install, leads to your own tree")


@pytest.mark.parametrize(
    ("use", "build"),
    [
        ("int size = TILE;", "make"),
        ("#if TILE > 1\nint wide;\n#endif", "make"),
        ("#define S(x) #x\n#define T(x) S(x)\nconst char* name = T(TILE);", "make"),
        ("", "make; sed -n 's/#define TILE //p' tile.h > settings"),
    ],
)
def test_a_constant_that_is_read_and_makes_no_difference_is_no_alarm(use, build):
    makefile = f"{MAKEFILE}debug: CFLAGS = -DTILE=4\n"
    write({"tile.h": GUARDED, "main.c": MAIN.replace("/ TILE", "") + use, "Makefile": makefile})
    space(build=build, run="./bench")
    verdict = tuned()
    assert verdict.verdict == "kept" and "no effect" not in verdict.stderr + verdict.reason


def test_a_constant_that_makes_a_difference_costs_no_probe():
    write({"tile.h": GUARDED.replace("TILE 1", "TILE 2"), "main.c": MAIN, "Makefile": MAKEFILE})
    space(build=f"{noting('$(grep -c probe tile.h)')}; make", run="./bench")
    assert tuned().verdict == "kept" and set(notes()) == {"0"}


def test_an_overridden_constant_is_named_beside_a_gain():
    header = f"{GUARDED}#ifndef UNROLL\n#define UNROLL 1\n#endif\n"
    write({"tile.h": header, "main.c": MAIN.replace("6000", "600 * UNROLL"), "Makefile": MAKEFILE})
    constants = {name: {"file": "tree/tile.h", "values": [1, 2]} for name in ("TILE", "UNROLL")}
    space(top={"constants": constants}, build="make CFLAGS=-DUNROLL=4", run="./bench")
    verdict = tuned("--sampler", "grid")
    assert verdict.chosen == {"TILE": 2, "UNROLL": 1}
    assert "UNROLL has no effect" in verdict.stderr and "TILE has no" not in verdict.stderr
