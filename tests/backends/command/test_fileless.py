"""A constant with no file reaches the commands, and no build made with another value is used."""

import subprocess

import pytest

from tests.backends.command.project import (
    checks,
    needs,
    notes,
    noting,
    samples,
    space,
    timings,
    tuned,
    write,
)
from tuner.backends.protocol import BuildRequest

MAIN = '#include <stdio.h>\nint main() { printf("time_us=1\\ncheck=%d\\n", N); }\n'
MAKEFILES = {
    "object": "m: main.o\n\tcc main.o -o m\nmain.o: main.c\n\tcc -DN=$(N) -c main.c\n",
    "stripped, with no prerequisites": "m:\n\tcc -s -DN=$(N) main.c -o m\n",
    "a generated option": "m: main.c n\n\tcc -DN=`cat n` main.c -o m\nn:\n\techo $(N) > n\n",
}


def fileless(values=(1, 2), top=(), **command):
    constants = {"N": {"values": list(values), "current": values[0]}}
    return space(top={"constants": constants, **dict(top)}, **command)


def built_by_the_user(makefile):
    write({"main.c": MAIN, "Makefile": f"N = 1\n{makefile}"})
    subprocess.run(["make", "-s", "-C", "tree", "N=7"], check=True)


def test_a_value_arrives_in_each_command_as_one_word():
    value = "-O2 -DA='$b' \"c\""
    file = fileless(
        ["", value],
        build="printf %s, {N} > made",
        run="""echo time_us=1; echo "check=$(cat made){N}." """,
    )
    assert checks(file, value, "") == [f"{value},{value}.", ",."]


@needs("cc", "make")
@pytest.mark.parametrize("makefile", MAKEFILES.values(), ids=MAKEFILES)
def test_make_builds_anew_for_each_value(makefile):
    built_by_the_user(makefile)
    assert checks(fileless(build="make N={N}", run="./m"), 1, 2, 1) == ["1", "2", "1"]


@needs("cc", "make")
@pytest.mark.parametrize(
    ("build", "run"), [(None, "sh go {N}"), ("true", "sh go.sh {N}"), ("true", "make N={N}; ./m")]
)
def test_so_does_a_run_that_calls_make(build, run):
    built_by_the_user(MAKEFILES["object"])
    write(dict.fromkeys(["go", "go.sh"], "make N=$1; ./m"))
    assert checks(fileless(build=build, run=run), 2, 1) == ["2", "1"]


@needs("cc", "make")
def test_and_so_does_a_value_in_the_makefile():
    built_by_the_user(MAKEFILES["object"])
    constants = {"N": {"file": "tree/Makefile", "at": "N = {}", "values": [1, 2]}}
    file = space(top={"constants": constants}, build="make", run="./m")
    assert checks(file, 1, 2) == ["1", "2"]


@pytest.mark.slow
@needs("cc", "cmake", "make")
def test_cmake_keeps_no_option_of_another_value():
    lists = "project(m C)\nset(N $ENV{N} CACHE STRING n)\nadd_compile_definitions(N=${N})\n"
    head = "cmake_minimum_required(VERSION 3.12)\n"
    write({"main.c": MAIN, "CMakeLists.txt": f"{head}{lists}add_executable(m main.c)\n"})
    file = fileless(build="N={N} cmake -B out && cmake --build out", run="out/m")
    assert checks(file, 1, 2) == ["1", "2"]


@needs("cc")
def test_builds_with_other_flags_are_other_code_and_vary_in_layout():
    write({"main.c": MAIN})
    file = fileless(build="cc -DN={N} main.c -o m", run="./m")
    requests = (BuildRequest((n,), clean=True, layout=k) for n, k in [(1, 1), (2, 1), (1, 2)])
    built = timings(file, *requests)
    assert len({each.code for each in built}) == 3
    assert not any(each.fixed_layout or each.warning for each in built)


def test_a_value_that_only_run_takes_needs_no_build_of_its_own():
    run, test = "echo time_us=$((600 / {N}))", noting("test {N}")
    fileless([1, 2, 3], build=f"{noting('build')}; touch made", run=run, test=test)
    verdict = tuned()
    assert verdict.chosen == {"N": 3}
    assert notes() == ["build"] * 3 + ["test 3"]  # for the search, both sides, and the test
    assert len({line["code"] for line in samples(verdict, "confirmation")}) == 1


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"build": "echo {n}"}, "command.build: unknown constant 'n'; did you mean 'N'?"),
        ({"top": {"workloads": [{"N": 1}]}}, "constants.N: a workload has a field of that name"),
    ],
)
def test_a_name_that_cannot_be_meant_is_refused(more, cause):
    fileless(run="echo time_us={N}", **more)
    assert cause in tuned(status=2).error


def test_a_constant_with_a_file_must_take_effect_from_there():
    space(run="echo time_us={TILE}")
    assert "{TILE} is filled in only for a constant with no file" in tuned(status=2).error


@pytest.mark.parametrize(("compiler", "warns"), [("cc", True), ("c++", False)])
def test_a_bool_as_a_macro_of_c_gets_a_warning(compiler, warns):
    fast = {"FAST": {"values": [False, True], "current": False}}
    build = f": {compiler} -DFAST={{FAST}} main"
    space(top={"constants": fast}, build=build, run="echo time_us=1")
    assert ("use 0 and 1" in tuned().stderr) == warns
