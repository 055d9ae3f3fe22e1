import json
import subprocess
from pathlib import Path

import pytest

import tuner
from tests.backends.command import project
from tests.source.spaces import rewritten, space_of, write
from tuner.records import Site
from tuner.source.runtime_constants import RuntimeConstant, read_at_runtime

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    ("name", "form", "at", "old", "new", "written"),
    [
        ("t.cpp", "min(rowsPerTile,\n  @L);", "(rowsPerTile, {}L)", "4095", 512, "512"),
        ("t.cpp", "min(n, m); min(n, @);", "min(n, {})", "0x10UL", 255, "0xFFUL"),
        ("t.cpp", "// f<8>\nf< /* rows */ @>();", "f<{}>", "1 << 4", 64, "1 << 6"),
        ("t.cpp", "{1, // one\n @, // two\n}", "{}, // two", "2", 3, "3"),
        ("t.cpp", "f({}, @);", "f({}, {})", "2", 3, "3"),
        ("t.cpp", "n / @ * 2", "n / {}", "4", 8, "8"),
        ("t.cpp", "x = @;", "x = {}", "32 * 1024", 65536, "64 * 1024"),
        ("t.cpp", "x = y-@ > n;", "{} > n", "12", 3, "3"),
        ("t.cpp", "return x-@;", "x-{}", "4", -2, " -2"),
        ("CMakeLists.txt", "#[=[\nset(N 4)]]\n]=]\nset(N @)", "set(N {}", "16", 32, "32"),
        ("t.cpp", "#define S (@ KB)", "S ({} KB)", "64", 32, "32"),
        ("t.cpp", "x * @f", "x * {}f", "0.5", 2.0, "2.0"),
        ("t.cpp", "f<@, 4>()", "f<{}, 4>", "std::pair<int, int>", "long long", "long long"),
        ("t.cpp", "#pragma unroll @\n", "unroll {}", "4", 8, "8"),
        ("t.py", "f(MIN=1, N=@)  # N=2", "N={}", "1_000", 20000, "20_000"),
        ("t.py", '"""With n=3."""\nf(n=@)', "n={}", "4", 8, "8"),
        ("t.py", 'KERNEL = "#define N @"', "define N {}", "4", 8, "8"),
        ("t.py", "def f(on = @): pass", "on={}", "True", False, "False"),
        ("t.py", "f(codec=@)", 'codec="{}"', '"a b"', 'c"', r'"c\""'),
        ("t.py", "if mode == @:\n  pass", "mode == {}", "Mode.A", "Mode.B", "Mode.B"),
        ("t.json", '\ufeff{"块": {"m":\r\n\t@}}', '"块": {\n  "m": {}}', "8", 16, "16"),
        ("t.json", '{"m": @}', '"m": {}', "null", "auto", '"auto"'),
        ("t.yaml", "# eps: 1\neps: @\n", "eps: {}", "1.0e-3", 100.0, "1.0e+2"),
        ("t.yaml", "fetch: @ # x\n", "fetch: {}", "yes", False, "no"),
        ("t.yaml", "codec: @\n", "codec: {}", "'lz4'", "it's", '"it\'s"'),
        ("CMakeLists.txt", 'set(N "@" CACHE)', 'set(N "{}"', "64", 8, "8"),
        ("Makefile", "CFLAGS = -O@ -g\n", "-O{}", "2", 3, "3"),
        ("Makefile", "CFLAGS = @ -g\n", "CFLAGS = {}", "-march=native", "-O3 -flto", "-O3 -flto"),
        ("Makefile", "CFLAGS = -DTILE=@\n", "TILE={}", "2", 3, "3"),
        ("Makefile", "LTO = @\nX = y\n", "LTO = {}", "-flto", "", ""),
        ("t.rs", "// N: u8 = 1;\nconst N: usize = @;", "N: {*} = {};", "4_096", 1024, "1_024"),
    ],
)
def test_a_piece_reaches_its_value(name, form, at, old, new, written):
    assert rewritten(name, form.replace("@", old), new, at=at) == form.replace("@", written)


def test_an_occurrence_picks_among_matches_that_overlap():
    assert rewritten("t.h", "{1, 2, 3, 4}", 9, at=", {},", occurrence=2) == "{1, 2, 9, 4}"


def test_a_piece_may_hold_the_values_of_other_constants():
    entry = {"M": 64, "N": 64, "mode": "a", "warps": 4}
    Path("t.json").write_text(json.dumps({"1": entry, "16": entry}, indent=4))
    pieces = {"M": '"M": {}', "N": '"M": 64, "N": {}', "mode": '"M": 64, "N": 64, "mode": {}'}
    pieces["warps"] = '"M": 64, "N": 64, "mode": "a", "warps": {}'
    values = {key: [1, 16, 64] for key in pieces} | {"mode": ["a", "b"]}
    space = space_of(
        {
            f"{key}{size}": {"file": "t.json", "at": f'"{size}": {{{at}', "values": values[key]}
            for size in (1, 16)
            for key, at in pieces.items()
        }
    )
    write(write(space, M1=16, N1=1, M16=1, mode16="b"), N16=16, warps16=1)
    assert json.loads(Path("t.json").read_text()) == {
        "1": entry | {"M": 16, "N": 1},
        "16": {"M": 1, "N": 16, "mode": "b", "warps": 1},
    }


def tiles(source):
    Path("t.h").write_text(source)
    pieces = {"M": "tile<{}, 64>", "N": "tile<128, {}>"}
    return space_of({k: {"file": "t.h", "at": at, "values": [8]} for k, at in pieces.items()})


def test_two_pieces_may_hold_each_others_values():
    write(tiles("tile<128, 64> t;"), M=8, N=8)
    assert Path("t.h").read_text() == "tile<8, 8> t;"


def test_a_piece_that_is_told_apart_only_by_a_tuned_value_is_refused():
    with pytest.raises(tuner.InputError, match="the `at` of M holds the value of N"):
        tiles("tile<128, 64> t; tile<2, 2> u;")


def test_a_value_that_makes_another_piece_match_elsewhere_is_refused():
    Path("t.h").write_text("f(1, 7); g(); f(2, 9);")
    first = {"file": "t.h", "at": "f({}, 7)", "values": [2]}
    space = space_of({"A": first, "B": first | {"at": "f(2, {})", "occurrence": 1}})
    with pytest.raises(tuner.InputError, match="B: after the edit, its `at` would match another"):
        write(space, A=2)


@pytest.mark.parametrize(
    ("at", "cause"),
    [
        ("f(", "`at` needs {} where the value stands"),
        ("h({})", "`at` matches nowhere: the file has no 'h({})'"),
        ("F({})", "it would in another letter case"),
        ("old({})", "matches only in a comment, on line 2"),
        ("f({})", "matches 2 times; pick one by its occurrence: 1 on line 1, 2 on line 3"),
        ("g({}, {})", "write {*} for a value to pass over"),
        ("g({},", "t.h:3: A is n, which is not a plain number"),
        ("B = {} *", "B stands in the same place, t.h:4"),
    ],
)
def test_a_refusal_names_its_cause(at, cause):
    Path("t.h").write_text("f(1);\n// old(2)\nf(3); g(n, 4);\nint B = 2 * 1024;")
    table = {"file": "t.h", "values": [8]}
    with pytest.raises(tuner.InputError) as refusal:
        space_of({"B": table, "A": table | {"at": at}})
    assert cause in str(refusal.value)


def test_a_value_in_a_makefile_is_tuned_applied_and_checked():
    project.write({"Makefile": "TILE = 1\nall:\n\techo $(TILE) > built\n"})
    constant = {"file": "tree/Makefile", "at": "TILE = {}"}
    project.space(constant=constant, build="make")
    verdict = project.tuned("--apply")
    assert verdict.chosen == {"TILE": 2}
    assert Path("tree/Makefile").read_text() == "TILE = 2\nall:\n\techo $(TILE) > built\n"
    project.command_line("check", "tile.toml")


@project.needs("c++")
def test_an_integer_in_code_is_read_at_start_up():
    file = Path("t.cpp")
    file.write_text(
        "template <class T> T min(T a, T) { return a; } int main() { return min(7L, 9L); }"
    )
    constant = RuntimeConstant(Site(file, "A", at="min({}L"), "V", (1, 9))
    file.write_bytes(read_at_runtime({file: file.read_bytes()}, [constant])[file])
    subprocess.run(["c++", file], check=True)
    assert subprocess.run("./a.out", env={"V": "5"}).returncode == 5


def test_a_part_of_a_word_is_built_in_spite_of_rebuild_false():
    project.write({"tile.h": "#define TILE k1\n"})
    constant = {"at": "TILE k{}", "rebuild": False}
    project.space(constant=constant, build=f"{project.READ_TILE} | tr -d k > built")
    verdict = project.tuned()
    assert verdict.chosen == {"TILE": 2} and "in spite of `rebuild = false`" in verdict.stderr


@pytest.mark.parametrize(
    ("text", "warns"),
    [('set(N 4 CACHE STRING "n")', True), ('option(N "(n)" 4)', True), ("set(N 4)", False)],
)
def test_a_value_that_cmake_caches_gets_a_warning(text, warns, caplog):
    Path("CMakeLists.txt").write_text(f'{text}\nset(M x CACHE STRING "")\n')
    tuner.set_constants("CMakeLists.txt", {"N": 8}, at='" {}' if "option" in text else "N {}")
    assert ("CMakeCache.txt" in caplog.text) == warns
