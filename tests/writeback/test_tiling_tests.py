"""A patch of an operator keeps its tiling tests green, or is held back."""

import subprocess
from pathlib import Path

import pytest

from tests.backends.command.project import command_line
from tests.git import commit, git
from tests.support import json_lines, replace_text, snapshot
from tests.writeback.tested_op import OP, TESTS, TILING, after, before, lay_out_op, line_of
from tuner.store.runs import RunFolder

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.slow]

CASES = """
constexpr int64_t kTileBytes = «4096|16384»;
TEST(Tiling, Large) {
    EXPECT_EQ(Tile(65536).data.tileElements, «1024|4096»); EXPECT_EQ(Tile(4096, 8).blocks, 4);
}
TEST(Tiling, Stale) { EXPECT_EQ(Tile(65536).data.tileElements, 7); }
"""
BOUND = "TEST(Tiling, Bound) { EXPECT_LE(Tile(65536).data.tileElements, 1024); }\n"


def space(name="tile", constant="TILE_BYTES", value=16384, length=3_000_000, more=""):
    Path("search_spaces").mkdir(exist_ok=True)
    Path(f"search_spaces/{name}.toml").write_text(
        f'op = "../{OP}"\nsoc = "ascend910b4"\nbackend = "model"\n'
        f'workloads = [{{ shape = [{length}], dtype = "float32" }}]\n'
        f"constants.{constant} = {{ values = [{value}]{more} }}\n"
    )


def lay_out(cases, **keys):
    lay_out_op()
    TESTS.write_text(before(cases))
    space(**keys)
    commit(Path())


def one(*arguments):
    [found] = json_lines(command_line(*arguments, "--workers", 0, "--json").stdout)
    return found


def test_a_nights_patch_has_the_test_edits_and_the_next_night_is_content():
    lay_out(CASES, more=f', twins = [{{ file = "../{TESTS}", name = "kTileBytes" }}]')
    night = one("nightly", "--allow-modelled", "--out", "first")
    tests = night["tiling_tests"]
    assert (tests["status"], tests["cases"]) == ("updated", 2)
    assert [(u["line"], u["old"], u["new"]) for u in tests["updates"]] == [
        (line_of("blocks, 4", CASES), "1024", "4096")
    ]
    assert tests["updates"][0]["file"] == str(TESTS)
    assert "check nothing: Tiling.Stale" in tests["reason"]
    assert "moves the plan that these pin: Tiling.Stale" in tests["reason"]
    assert "tileElements, 4096" in RunFolder(Path(night["run"])).verdict().diff

    subprocess.run(["git", "apply", "first/tile.patch"], check=True)
    assert TESTS.read_text() == after(CASES)
    assert "tile: ok" in command_line("check").stdout
    assert one("nightly", "--allow-modelled", "--out", "second")["verdict"] == "kept"
    assert not [*Path("second").glob("*.patch")]


def test_a_lead_is_tested_and_its_tests_are_taken_as_they_are_when_it_is_written():
    lay_out(CASES)
    sources = snapshot(OP)
    verdict = one("tune", "tile", "--apply")
    assert verdict["tiling_tests"]["status"] == "updated"
    assert snapshot(OP) == sources

    TESTS.write_text(before(CASES + BOUND))
    edited, place = snapshot(OP), f"{TESTS}:{line_of('Bound', CASES + BOUND)}: Tiling.Bound"
    for arguments in (["--run", verdict["run"]], []):
        assert place in command_line("apply", "--allow-modelled", *arguments, status=2).stderr
    night = one("nightly", "--allow-modelled")
    assert place in night["withheld"]
    assert night["tiling_tests"]["status"] == "failed"
    assert not night["patches"]
    assert snapshot(OP) == edited

    TESTS.write_text(before(CASES) + "// a colleague's line\n")
    assert "Tiling.Large: 1024 -> 4096" in command_line("apply", "--allow-modelled").stdout
    assert TESTS.read_text() == after(CASES) + "// a colleague's line\n"

    replace_text(TILING, "TILE_BYTES = 16384", "TILE_BYTES = 4096")
    TESTS.write_text(before(CASES + BOUND))
    command_line("apply", "--allow-modelled", "--allow-failed-test")
    assert "TILE_BYTES = 16384" in TILING.read_text()
    assert TESTS.read_text() == before(CASES + BOUND)


def test_two_spaces_of_one_operator_are_tested_together():
    lay_out(CASES)
    space("cores", "MIN_ELEMENTS_PER_CORE", 2048, 32768)
    command_line("tune", "--apply", "--workers", "0")
    for found in json_lines(
        command_line("apply", "--allow-modelled", "--dry-run", "--json").stdout
    ):
        [patch] = found["patches"]
        subprocess.run(["git", "apply"], input=patch["diff"], text=True, check=True)
    assert TESTS.read_text() == after(CASES).replace("blocks, 4", "blocks, 2")

    # Each alone keeps this bound.
    git("checkout", "--", str(OP))
    both = "EXPECT_LT(Tile(4096, 8).data.coreElements * Tile(9000).data.tileElements, 5000000)"
    TESTS.write_text(before(f"TEST(Tiling, Both) {{ {both}; }}\n"))
    refusal = command_line("apply", "--allow-modelled", status=2).stderr
    assert "cores and tile: together, the tiling tests fail" in refusal


def test_it_says_so_where_the_tests_cannot_be_run():
    lay_out_op()
    TESTS.write_text('#include "absent.h"\nTEST(Tiling, One) { TilingContext x; }\n')
    space()
    verdict = one("tune", "tile", "--apply", "--allow-modelled")
    assert verdict["tiling_tests"]["status"] == "not_run"
    assert str(TESTS) in verdict["tiling_tests"]["reason"]
    assert any("could not be run" in warning for warning in verdict["warnings"])
    assert "TILE_BYTES = 16384" in TILING.read_text()
