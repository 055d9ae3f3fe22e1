"""Neither the user's old objects nor a cache may stand in for a candidate's code."""

import subprocess
from pathlib import Path

import pytest

from tests.backends.command.project import (
    READ_TILE,
    checks,
    needs,
    notes,
    noting,
    settled,
    space,
    state,
    timings,
    tuned,
    write,
)
from tuner.backends.protocol import BuildRequest

pytestmark = needs("gcc", "make")

HEADER = "#define TILE 1\n"
MAIN = """int printf(const char*, ...), kernel(void);
int main() { printf("time_us=1\\ncheck=%d\\n", kernel()); }
"""
KERNEL = "int kernel(void) { return TILE; }\n"
INCLUDING = f'#include "tile.h"\n{KERNEL}'
OBJECTS = "bench: main.o kernel.o\n\tgcc -o $@ $^\n"
GENERATOR = "sed 's/TILE/SIZE/' tile.h > size.h\n"


def built_by_the_user(files, build="make"):
    write({"tile.h": HEADER, "main.c": MAIN} | files)
    subprocess.run(build, shell=True, cwd="tree", check=True)
    return space(build=build, run="./bench")


def clean_check(file):
    before = state("tree")
    [timing] = timings(file, BuildRequest((2,), clean=True, layout=3))
    assert state("tree") == before
    return timing.check


@pytest.mark.parametrize(
    "files",
    [
        {"kernel.c": KERNEL, "Makefile": f"CFLAGS = -include tile.h\n{OBJECTS}"},
        {
            "kernel.c": KERNEL,
            "main.c": f'#include "tile.h"\n{MAIN}',
            "all.h": '#include "tile.h"\n',
            "Makefile": f"kernel.o: CFLAGS = -include all.h\n{OBJECTS}",
        },
        {
            "kernel.c": f"#include KNOBS\n{KERNEL}",
            "main.c": f'#include "tile.h"\n{MAIN}',
            "Makefile": f"CFLAGS = -DKNOBS='\"tile.h\"'\n{OBJECTS}",
        },
    ],
)
def test_a_header_that_no_unit_names_reaches_every_build(files):
    file = built_by_the_user(files)
    assert checks(file, 2, 3, 1) == ["2", "3", "1"]
    assert clean_check(file) == "2"


@pytest.mark.parametrize(
    ("files", "build"),
    [
        ({"Makefile": "bench:\n\tgcc -o $@ main.c kernel.c\n"}, "make"),
        ({}, "[ -e bench ] || gcc -o bench main.c kernel.c"),
        (
            {"Makefile": "bench: main.o k.a\n\tgcc -o $@ $^\nk.a:\n\tmake kernel.o; ar r $@ k*o"},
            "make",
        ),
        (
            {
                "kernel.c": '#include "size.h"\nint kernel(void) { return SIZE; }\n',
                "gen.sh": GENERATOR,
                "Makefile": f"H = size.h\n{OBJECTS}kernel.o: $(H)\n$(H): gen.sh\n\tsh $<\n",
            },
            "make",
        ),
        (
            {
                "kernel.c": f'#include "all.h"\n{KERNEL}',
                "all.h": '#include "tile.h"\n',
                "Makefile": f"{OBJECTS}kernel.o: all.h.gch\nall.h.gch:\n\tgcc all.h\n",
            },
            "make",
        ),
        pytest.param(
            {
                "kernel.c": '#include "a.def"\n' + KERNEL,
                "a.def": '#include "tile.h"\n',
                "main.c": f'#include "tile.h"\n{MAIN}',
                "build.ninja": "rule cc\n command = gcc $f $in -o $out\nbuild k.o: cc kernel.c\n"
                " f = -c\nbuild bench: cc k.o main.c\n",
            },
            "ninja",
            marks=needs("ninja"),
        ),
    ],
)
def test_a_clean_build_owes_nothing_to_what_a_rule_without_prerequisites_made(files, build):
    assert clean_check(built_by_the_user({"kernel.c": INCLUDING} | files, build)) == "2"


def test_a_prebuilt_library_is_kept_and_is_found_needed_only_once():
    write({"vendor.c": "int vendor(void) { return 0; }\n"})
    subprocess.run(
        "gcc -c vendor.c; ar rc v.a vendor.o; rm *.o", shell=True, cwd="tree", check=True
    )
    write({"tile.h": HEADER, "main.c": MAIN, "kernel.c": KERNEL})
    build = f"{noting('built')}; gcc -include tile.h -o bench main.c kernel.c v.a"
    requests = (BuildRequest((value,), clean=True) for value in (2, 3))
    assert [each.check for each in timings(space(build=build, run="./bench"), *requests)] == [
        *"23"
    ]
    assert len(notes()) == 4  # the current constants without it and with it, and the two


def test_a_needed_library_with_the_old_value_gets_a_warning():
    built_by_the_user({"kernel.c": INCLUDING}, "gcc -c kernel.c; ar rc k.a kernel.o; rm kernel.o")
    file = space(build="gcc -o bench main.c k.a", run="./bench")
    [timing] = timings(file, BuildRequest((2,), clean=True))
    assert timing.warning.startswith("k.a: it was compiled with the old constants")


def test_a_candidate_that_does_not_compile_is_not_saved_by_an_old_object():
    kernel = f"{INCLUDING}char fits[2 - TILE - TILE];\n"
    file = built_by_the_user({"kernel.c": kernel, "Makefile": "bench:\n\tgcc -o $@ *.c\n"})
    with settled(file) as backend:
        assert backend.build(BuildRequest((2,), clean=True)).kind == "build"


def test_a_source_that_a_rule_only_touches_is_not_taken_for_a_generated_one():
    makefile = f"{OBJECTS}kernel.c: tile.h\n\t@touch $@\n"
    assert clean_check(built_by_the_user({"kernel.c": INCLUDING, "Makefile": makefile})) == "2"


def test_a_slower_value_does_not_win_by_an_old_object():
    main = MAIN.replace("time_us=1\\ncheck=%d", "time_us=%d").replace(
        "kernel())", "kernel()/TILE)"
    )
    kernel = KERNEL.replace("TILE", "100 * TILE * TILE")
    makefile = "CFLAGS = -include tile.h\nmain.o: tile.h\n"
    built_by_the_user({"main.c": main, "kernel.c": kernel, "Makefile": OBJECTS + makefile})
    assert tuned().verdict == "kept"


def test_the_search_leaves_other_units_alone():
    makefile = f"{OBJECTS}-include $(wildcard *.d)\n%.o: %.c\n\tgcc -c $<; {noting('$<')}\n"
    write({"tile.h": HEADER, "main.c": MAIN, "kernel.c": INCLUDING, "Makefile": makefile})
    assert checks(space(build="make", run="./bench"), 1, 2, 3) == [*"123"]
    assert sorted(notes()) == ["kernel.c"] * 3 + ["main.c"]


@pytest.mark.parametrize("clean", [False, True])
def test_a_cache_keyed_on_whole_seconds_and_size_serves_no_other_candidate(clean):
    write({"tile.h": HEADER})
    entry = f"'{Path.cwd()}'/$(stat -c %Y-%s tile.h)"
    Path(f"{int(Path('tree/tile.h').stat().st_mtime)}-{len(HEADER)}").write_text("1")
    file = space(
        build=f"[ -e {entry} ] || {READ_TILE} > {entry}",
        run=f"echo time_us=1; echo check=$(cat {entry})",
    )
    found = timings(file, *(BuildRequest((value,), clean=clean) for value in (2, 3, 4, 1, 5)))
    assert [each.check for each in found] == [*"23415"]


def test_a_patch_is_newer_than_the_last_build_in_whole_seconds():
    newer = "[ ! -e built ] || [ $(stat -c %Y tile.h) -gt $(stat -c %Y built) ]"
    build, run = (
        f"if {newer}; then {READ_TILE} > built; fi",
        "echo time_us=1; echo check=$(cat built)",
    )
    assert checks(space(build=build, run=run), 2, 3, 4) == [*"234"]


def test_python_finds_no_other_candidates_bytecode_under_a_prefix(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(Path("bytecode").absolute()))
    write({"tile.py": "TILE = 1\n"})
    run = '"$TUNER_PYTHON" -Sc \'import tile; print(f"time_us=1\\ncheck={tile.TILE}")\''
    file = space(constant={"file": "tree/tile.py"}, build=None, run=run)
    assert checks(file, 2, 3, 4, 1) == [*"2341"]


@pytest.mark.parametrize("target", ["table.dat", "%.dat"])
def test_data_whose_rule_misses_the_header_is_made_for_each_candidate(target):
    makefile = f"all: table.dat\n{target}: gen.sh\n\tsh gen.sh > $@\n"
    built_by_the_user({"Makefile": makefile, "gen.sh": READ_TILE})
    file = space(build="make", run="echo time_us=1; echo check=$(cat table.dat)")
    assert clean_check(file) == "2"
    assert checks(file, 2, 3, 1) == ["2", "3", "1"]


def test_the_search_remakes_a_library_whose_rule_has_no_prerequisites():
    makefile = "bench: main.o lib.a\n\tgcc -o $@ $^\nlib.a:\n\tgcc -c kernel.c; ar r $@ kernel.o\n"
    file = built_by_the_user({"Makefile": makefile, "kernel.c": INCLUDING})
    assert checks(file, 2, 3, 1) == ["2", "3", "1"]


def test_a_program_that_all_candidates_share_is_named(tmp_path_factory):
    shared = tmp_path_factory.mktemp("outside") / "bench"
    write({"tile.h": HEADER, "main.c": MAIN, "kernel.c": INCLUDING})
    [timing] = timings(space(build=f"gcc *.c -o {shared}", run=str(shared)), BuildRequest((2,)))
    assert f"{shared}, which all candidates share" in timing.warning
