"""Clean builds lay their code out in different ways, and say whether it is the same code."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from tests.backends.command.project import checks, needs, space, state, timings, write
from tuner.backends.command.layout import padding
from tuner.backends.protocol import BuildRequest

ADDRESSES = """#include "tile.h"
extern "C" int printf(const char*, ...);
int other(int), unrelated(int);
template <int N> __attribute__((noinline)) int scaled(int x) { return x * N; }
__attribute__((noinline)) int own(int x) { return x + TILE; }
__attribute__((noinline)) long here() { return (long)__builtin_return_address(0); }
int main() {
    printf("time_us=1\\ncheck=%ld %ld %ld %ld %ld\\n", here() % 4096, (long)&own % 4096,
           (long)&scaled<3> % 4096, (long)&other % 4096, (long)&unrelated % 4096);
} // no final newline"""
PLAIN = """#include "tile.h"
int printf(const char*, ...);
int main(void) { return !printf("time_us=1\\ncheck=%d\\n", TILE / 2); }
"""


def clean(value, layout=0):
    return BuildRequest((value,), clean=True, layout=layout)


@needs("gcc", "clang")
@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -O2 -ffunction-sections -Wl,--gc-sections",
        "gcc -O2 -fno-toplevel-reorder",
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in ("gcc", "gcc -O2", "gcc -O2 -flto", "clang -O2", "clang -O2 -flto")
        ),
    ],
)
def test_four_layouts_in_a_row_put_every_function_at_each_offset_of_a_cache_line(compiler):
    write({"tile.h": "#define TILE 1\n", "main.cc": ADDRESSES})
    write({"other.cpp": '#include "tile.h"\r\nint other(int x) { return x * TILE; }\r\n'})
    write({"z.cc": "int unrelated(int x) { return x - 5; }\n"})
    build = f"env -i PATH=$PATH {compiler} -Wall -pedantic -Werror main.cc other.cpp z.cc"
    before = state("tree")
    found = timings(space(build=build, run="./a.out"), *(clean(1, 10**12 + n) for n in range(4)))
    for addresses in zip(*(map(int, each.check.split()) for each in found), strict=True):
        # Without optimisation a function starts at any byte.
        assert len({address % 64 // 16 for address in addresses}) >= 3 + ("-O" in compiler)
        assert max(addresses) - min(addresses) > 64
    assert not any(each.warning for each in found)
    assert state("tree") == before


@needs("clang")
@pytest.mark.parametrize(
    ("flags", "padded"),
    [
        ("-std=c89 -pedantic -Wall -Wextra -O2", True),
        ("--target=aarch64-linux-gnu -Os", True),
        ("-D__CUDA_ARCH__", False),
        ("--target=arm64-apple-macos", False),
    ],
)
def test_padding_compiles_twice_in_one_unit_and_stays_out_of_other_targets(flags, padded):
    Path("a.c").write_bytes(b"int f(void) { return 1; }" + padding(7) + padding(7))
    subprocess.run(f"clang -Werror -c {flags} a.c -o a.o", shell=True, check=True)
    assert (b"tunerpadding" in Path("a.o").read_bytes()) == padded


def test_a_script_that_reads_a_header_finds_no_value_in_its_padding():
    for layout in random.Random(0).sample(range(1, 2**62), 200):
        text = padding(layout).decode()
        assert not re.search(r"\d|=|define", text)
        assert max(len(line.split()) for line in text.splitlines()) == 2


def test_commands_are_told_the_layout_in_a_fixed_width():
    file = space(run="echo time_us=1; echo check=$TUNER_LAYOUT")
    told = [each.check for each in timings(file, clean(1), clean(1, 2**62))]
    assert [*map(int, told)] == [0, 2**62] and len(told[0]) == len(told[1])
    assert checks(space(run="echo time_us=1; echo check=$(grep -c asm tile.h)"), 2) == ["0"]


@needs("gcc")
def test_machine_code_without_the_padding_gets_a_warning():
    write({"tile.h": "#define TILE 1\n", "main.txt": PLAIN, "idle.c": ""})
    file = space(build="gcc -xc main.txt", run="./a.out")
    plain, padded = timings(file, clean(1), clean(1, 5))
    assert plain.warning is None and "could not be varied" in padded.warning
    file = space(build="gcc -xc main.txt -DSHIFT=$TUNER_LAYOUT", run="./a.out")
    assert timings(file, clean(1, 5))[0].warning is None


@needs("gcc")
@pytest.mark.parametrize("in_run", [False, True])
def test_builds_have_one_digest_just_where_their_code_is_the_same(in_run):
    write({"tile.h": "#define TILE 1\n", "main.c": PLAIN})
    build = 'gcc -g -O1 "$PWD/main.c" -o "$TUNER_PREFIX/a"; echo $PWD > where; date +%N > a.log'
    run = '"$TUNER_PREFIX/a"'
    file = space(build=None, run=f"{build}; {run}") if in_run else space(build=build, run=run)
    one, two, three = timings(file, *(clean(value, 9) for value in (1, 2, 3)))
    assert None is not two.code == three.code != one.code


@needs("gcc")
def test_there_is_no_digest_where_the_code_is_not_to_be_seen():
    assert timings(space(), BuildRequest((1,)))[0].code is None
    assert timings(space(build="true", run="echo time_us=1"), clean(1))[0].code is None
    write({"tile.h": "#define TILE 1\n", "main.c": PLAIN})
    far = Path("far").absolute()
    assert (
        timings(space(build=f"gcc main.c -o '{far}'; : > ok", run=f"'{far}'"), clean(1))[0].code
        is None
    )


def test_python_runs_one_machine_code_whatever_its_constants(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    write({"tile.py": "TILE = 1\n", "venv/lib/site-packages/example.c": ""})
    run = '"$TUNER_PYTHON" -Sc "import tile"; echo time_us=1'
    file = space(constant={"file": "tree/tile.py"}, build=None, run=run)
    one, two = timings(file, clean(1, 3), clean(2, 3))
    assert None is not one.code == two.code
