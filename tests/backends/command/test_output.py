"""One error among thousands of warnings reaches the summary and the log."""

import math
import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.backends.command.project import BUILD, needs, space, tuned, write
from tuner.backends.command.process import Limits, run_command

NOISE = """echo 'g++ -Werror=format -c error.cc -o error.o [1/2]'
echo "error.h: In function 'void error(int)':"
yes "error.h:7:1: warning: unused variable 'error': [-Wno-error=unused]
    7 |   puts(\\"x.c:1: error: none\\");" | head -n 5000
"""
PYTHON = f"{shlex.quote(sys.executable)} -S"


def case(program, source, command, cause):
    return pytest.param(source, command, cause, marks=needs(program), id=cause[:24])


@pytest.mark.parametrize(
    ("source", "command", "cause"),
    [
        case("gcc", "int f() { return lost; }", "gcc -c a.c", "a.c:1:18: error:"),
        case("gcc", '#include "lost.h"', "gcc -fdiagnostics-color -c a.c", "fatal error: lost.h"),
        case("gcc", "static int idle;", "gcc -Wall -Werror -c a.c", "a.c:1:12: error:"),
        case(
            "clang",
            'int f() {\n"a.c:1: error: no";\nreturn lost; }',
            "clang -c a.c",
            "error: use of undeclared identifier",
        ),
        case("gcc", "int f(); int main() { f(); }", "gcc a.c", "undefined reference to `f'"),
        case(
            "gcc",
            "#include <assert.h>\nint main() { assert(1 > 2); }",
            "gcc a.c && ./a.out",
            "Assertion `1 > 2' failed",
        ),
        case("cmake", 'message(FATAL_ERROR "too big")', "cmake -P a.c", "(message): too big"),
        case("sh", "try: {}[1]\nexcept KeyError: 1 / 0", f"{PYTHON} a.c", "ZeroDivisionError: d"),
        case("sh", "assert 1 > 2", f"{PYTHON} a.c", "AssertionError"),
        case("make", "all: lost.o", "make -f a.c", "No rule to make target"),
    ],
)
@pytest.mark.parametrize("noise", [NOISE, ":"], ids=["noisy", "quiet"])
def test_the_error_is_the_cause_and_in_the_log(source, command, cause, noise):
    write({"a.c": f"{source}\n", "noise.sh": noise}, ".")
    script = f"ulimit -c 0; exec 2>&1; sh noise.sh; {command}; sh noise.sh; exit 2"
    limits = Limits(60, math.inf, 2**26)
    ran = run_command(script, Path.cwd(), os.environ | {"LC_ALL": "C"}, limits)
    assert cause in ran.failure.cause
    assert cause.split(": ")[-1] in ran.output and len(ran.output) < 2**18


def test_a_flood_of_errors_leaves_a_small_log_and_room_for_the_real_one():
    vague = "yes 'max error: 0.1' | head -n 50000"
    script = f"{vague}; echo 'a.c:1:2: error: real'; echo context; {vague}; exit 1"
    ran = run_command(script, Path.cwd(), os.environ, Limits(60, math.inf, 2**26))
    assert ran.failure.cause.endswith("error: real") and "real\ncontext\n" in ran.output
    assert len(ran.output) < 2**18


@pytest.mark.parametrize("tile", [1, 2])
def test_the_summary_shows_it_for_a_candidate_and_for_current(tile):
    space(build=f"{BUILD}; sh noise.sh; ! grep -q {tile} built || sh fail.sh")
    fail = "echo 'tile.h:3:1: error: too big'; echo ' the line'; sh noise.sh; exit 1"
    write({"noise.sh": NOISE, "fail.sh": fail})
    if tile == 1:
        assert "| tile.h:3:1: error: too big\n  |  the line" in tuned(status=1).stderr
    else:
        [group] = tuned().failures
        assert group["cause"].endswith("error: too big")
        assert "too big\n the line" in Path(group["logs"][0]).read_text()
