"""With `rebuild = false`, one build serves the search, and stands for the real ones."""

from pathlib import Path

import pytest

from tests.backends.command.project import (
    needs,
    notes,
    noting,
    settled,
    space,
    timings,
    tuned,
    write,
)
from tuner.backends.protocol import BuildRequest
from tuner.records import Failure

pytestmark = needs("gcc", "g++")

STRICT = "-Wall -Wextra -Wconversion -Wshadow -pedantic -Werror"
# Each constant's definition, its other value, and an expression that must see the difference.
FORMS = {
    "A": ("constexpr int A = 1;", -7, "A"),
    "B": ("static const unsigned char B{1};", 255, "B"),
    "C": ("#define C 1", -(2**40), "C / 2"),
    "D": ("#define D (1u)", 3 * 10**9, "D + D"),
    "E": ("struct S { static constexpr long E = 4 * 1024; };", 5000, "S::E"),
    "F": ("class T { public: static const short F = 1, G = F + 1; };", -3, "T::G"),
    "H": ("namespace n { inline constexpr auto H = 1ull; }", 9, "n::H - 10"),
    "I": ("constexpr int I = 1;\n#define J (I * 2)\nconstexpr int K = J + 1;", 5, "derived"),
    "L": ("constexpr unsigned long L = 0xFFFFFFFFFFFFFFFF;", 2, "L"),
    "M": ("const auto m = [] { constexpr short M{1}; return M; };", 4, "m()"),
    "N": ("template <class> struct U { static constexpr int N = 1; };", 6, "U<int>::N"),
    "P": ("constexpr auto P = static_cast<unsigned short>(1);", 8, "P"),
}
SHOW = """extern "C" int printf(const char*, ...);
#include "tile.h"
constexpr int derived = K * 10;
template <class V> void show(V value) {
    printf("check=%Lf %s\\n", static_cast<long double>(value), __PRETTY_FUNCTION__);
}
"""
TIMED = """extern "C" int printf(const char*, ...);
#include "tile.h"
int main() { printf("time_us=%%d\\n", int(%s)); }
"""


def printed(backend, build, order):
    assert not isinstance(build, Failure), build.output
    return backend.measure(build, order, 0, "0").check.splitlines()


def assert_as_real_builds(file, *candidates):
    with settled(file) as backend:
        shared = backend.build(BuildRequest(backend.space.current, backend.runtime_constants))
        loose = [
            printed(backend, shared, BuildRequest(each, backend.runtime_constants))
            for each in candidates
        ]
        backend.discard(shared)
        real = [
            printed(backend, backend.build(BuildRequest(each)), BuildRequest(each))
            for each in candidates
        ]
    assert loose == real
    return real


def test_a_value_read_at_start_up_has_the_type_and_the_value_of_the_literal():
    shown = "".join(f"show({expression}); " for _, _, expression in FORMS.values())
    write({"tile.h": "\ufeff" + "".join(f"{text}\n" for text, _, _ in FORMS.values())})
    write({"main.cpp": SHOW + f'int main() {{ {shown} printf("time_us=1\\n"); }}\n'})
    constants = {
        name: {"file": "tree/tile.h", "values": [value], "rebuild": False}
        for name, (_, value, _) in FORMS.items()
    }
    build = f"g++ -std=c++17 {STRICT} -o bench main.cpp"
    file = space(top={"constants": constants}, build=build, run="./bench")
    other = {name: value for name, (_, value, _) in FORMS.items()}
    [first, second] = assert_as_real_builds(
        file, (*other.values(),), (*(other | {"L": 2**64 - 1, "I": 1}).values(),)
    )
    assert sum(a != b for a, b in zip(first, second, strict=True)) == 2


@pytest.mark.parametrize("standard", ["c89", "c11"])
def test_a_c_file_keeps_its_feature_macros_and_its_lines(standard):
    head = "#define _POSIX_C_SOURCE 200809L\n#include <stdio.h>\n#define TILE 1\n"
    body = 'printf("time_us=1\\ncheck=%d %d %d\\n", TILE, __LINE__, fileno(stdout)); return 0;'
    write({"main.c": f"{head}int main(void) {{ {body} }}\n"})
    build = f"gcc -std={standard} {STRICT} -o bench main.c"
    file = space(constant={"file": "tree/main.c", "rebuild": False}, build=build, run="./bench")
    assert assert_as_real_builds(file, (2,)) == [["2 4 1"]]


def test_a_python_constant_is_read_at_start_up_too():
    write({"tile.py": "TILE: int = 1  # small\nprint(f'time_us=1\\ncheck={TILE ** 2!r}')\n"})
    constant = {"file": "tree/tile.py", "rebuild": False}
    file = space([-3, 1], constant, build="true", run='"$TUNER_PYTHON" -S tile.py')
    assert assert_as_real_builds(file, (-3,)) == [["9"]]


def loose_space(header, time="6000 / TILE", values=(1, 2, 3), **more):
    write({"tile.h": f"{header}\n", "main.cpp": TIMED % time})
    build = f"{noting('$(grep -c getenv tile.h)')}; g++ -o bench main.cpp"
    space(values, {"rebuild": False}, **({"build": build, "run": "./bench"} | more))


def test_one_build_serves_the_search_and_real_builds_confirm():
    loose_space("constexpr int TILE = 1;", values=range(1, 13))
    verdict = tuned("--sampler", "grid")
    assert (verdict.chosen, verdict.trials, verdict.stderr) == ({"TILE": 12}, 12, "")
    assert [each != "0" for each in notes()] == [True] + [False] * 2 * verdict.builds


def test_a_gain_that_only_the_shared_build_shows_is_not_confirmed():
    loose_space("constexpr int TILE = 1;", "__builtin_constant_p(TILE) ? 70 : 60 / TILE", [1, 2])
    verdict = tuned()
    assert verdict.best == {"TILE": 2} and verdict.chosen == {"TILE": 1}


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("constexpr int TILE = 1; int buffer[TILE];", "size of array"),
        ("constexpr int TILE = 1; template <int> struct A {}; A<TILE> a;", "constant expression"),
        ('constexpr int TILE = 1; static_assert(TILE < 999, "");', "static assertion"),
        ("#define TILE 1\n#if TILE > 999\n#endif", "missing binary operator"),
        ("enum { TILE = 1 };", "TILE is an enumerator"),
    ],
)
def test_where_the_compiler_needs_the_value_each_candidate_is_built(header, cause):
    loose_space(header, values=[1, 2])
    verdict = tuned()
    assert (verdict.chosen, verdict.failures) == ({"TILE": 2}, [])
    assert "TILE does not compile as a value read at start-up" in verdict.stderr
    assert cause in verdict.stderr


def test_a_value_that_does_not_fit_fails_as_its_literal_would():
    loose_space("constexpr unsigned char TILE = 1;", values=[1, 2, 300])
    verdict = tuned()
    assert verdict.best == verdict.chosen == {"TILE": 2}
    assert "300 does not fit unsigned char" in verdict.failures[0]["cause"]


def test_one_constant_that_needs_builds_leaves_the_other_loose():
    both = {"file": "tree/tile.h", "rebuild": False}
    constants = {"SIZE": both | {"values": [1, 2]}, "TILE": both | {"values": [1, 2, 3, 4]}}
    header = "constexpr int TILE = 1;\nconstexpr int SIZE = 1;\nint buffer[SIZE];"
    loose_space(header, "6000 / TILE / SIZE", top={"constants": constants})
    verdict = tuned("--sampler", "grid")
    assert (verdict.chosen, verdict.trials) == ({"SIZE": 2, "TILE": 4}, 8)
    assert "SIZE does not compile" in verdict.stderr and "TILE does not" not in verdict.stderr
    # To find what is loose, and for the other size. Confirmation's builds have none loose.
    assert len(notes()) > 5 and notes()[4] != "0" and set(notes()[5:]) == {"0"}


@pytest.mark.parametrize("run", ["env -i ./bench", "./bench"])
def test_a_shared_build_that_does_not_run_gives_way_to_real_ones(run):
    early = "template <class> struct A { static constexpr int TILE = 1; };\nextern int share;\n"
    early += "struct B { B(); } b;\nint share;\nB::B() { share = 6000 / A<int>::TILE; }"
    loose_space(early, "share", [1, 2], run=f"ulimit -c 0; {run}")
    verdict = tuned()
    assert verdict.chosen == {"TILE": 2}
    assert "fail with TILE read at start-up, so each candidate is built" in verdict.stderr


LOADED = "constexpr int TILE = 1;\nint share = 6000 / TILE;"


@pytest.mark.parametrize(("then", "builds"), [("true", 1), ("sleep 0.02; touch packed", 2)])
def test_a_build_that_runs_its_code_gets_the_current_value(then, builds):
    loading = f"{noting('$TUNER_VALUE_TILE')}; g++ -o bench main.cpp && sleep 0.02 && ./bench"
    loose_space(LOADED, "share", range(1, 7), build=f"{loading} && {then}")
    [timing] = timings(Path("tile.toml"), BuildRequest((1,), ("TILE",)))
    assert (timing.samples_us, timing.warning) == ((6000,), None)
    assert [*filter(None, notes())] == ["1", "6"][:builds]


def table_space(then):
    write({"tile.py": "TILE = 1\nprint(f'time_us={6000 // TILE}')\n"})
    build = f'"$TUNER_PYTHON" -S tile.py >table; {then}'
    space([1, 2, 3], {"file": "tree/tile.py", "rebuild": False}, build=build, run="cat table")


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ("date +%N >stamp", "the build reads it, and keeps it in table"),
        ("[ ${TUNER_VALUE_TILE:-1} = 1 ]", "and fails with another value"),
    ],
)
def test_a_build_that_keeps_the_value_gives_way_to_real_ones(build, cause):
    table_space(build)
    verdict = tuned()
    assert verdict.chosen == {"TILE": 3}
    assert cause in verdict.stderr and "compile" not in verdict.stderr


def test_a_product_that_might_keep_the_value_is_named():
    table_space("date +%N >>table")
    assert "the build reads TILE, and table differs from build to build" in tuned().stderr


def test_a_build_that_drops_the_value_is_not_said_to_miscompile():
    loose_space(
        LOADED, "share", [1, 2], build="ulimit -c 0; g++ -o bench main.cpp; env -i ./bench"
    )
    verdict = tuned()
    assert verdict.chosen == {"TILE": 2} and "compile" not in verdict.stderr
    assert "does not pass on the TUNER_VALUE_* variables" in verdict.stderr
