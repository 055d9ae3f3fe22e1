"""The command line, on the operator that ships in Ascend C."""

import json
import shutil
from pathlib import Path

import pytest

import tuner
from tests.git import commit, git
from tests.support import (
    LERP_HEADER,
    LERP_TILING,
    ROOT,
    add_lerp_clamp,
    cli,
    json_lines,
    replace_text,
    snapshot,
)
from tests.wheel import from_wheel, unpacked_wheel

pytestmark = pytest.mark.slow  # the tutorial, which `make test` follows, has the usual case

KERNEL = Path("ops/lerp_clamp/op_kernel/lerp_clamp.cpp")
DEFINITION = Path("ops/lerp_clamp/op_host/lerp_clamp_def.cpp")
IMAGE = "shape=3,512,512", "dtype=float32"
BEST = {"TILE_BYTES": 16384, "BUFFER_NUM": 2}
SPACE = """
op = "../ops/lerp_clamp"
soc = "ascend910b4"
workloads = [
    { shape = [3, 512, 512], dtype = "float32" },
    { shape = [1000001], dtype = "float32", holdout = true },
]
constants.TILE_BYTES.values = [4096, 16384, 49152]
constants.BUFFER_NUM.values = [1, 2]
"""


@pytest.fixture
def lerp(workspace):
    """Its space is cut down to six candidates."""
    add_lerp_clamp()
    Path("search_spaces/lerp_clamp.toml").write_text(SPACE)


@pytest.fixture
def one_dtype(lerp):
    """A gain is also checked in each dtype that is not listed, which takes most of a run."""
    replace_text(DEFINITION, "ge::DT_FLOAT16, ", "")
    replace_text(DEFINITION, "ge::FORMAT_ND, ", "")


def plan(*arguments):
    return json.loads(cli("plan", "lerp_clamp", *arguments, "--cost", "--json").stdout)


def tune(*flags, command="tune"):
    return json.loads(cli(command, "lerp_clamp", "--workers=0", "--json", *flags).stdout)


def with_best_tile(sources):
    return sources | {LERP_TILING: sources[LERP_TILING].replace(b"= 4096;", b"= 16384;")}


def lose_the_compiler(monkeypatch):
    """With its cache, as on another machine."""
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", str(Path("no programs").absolute()))
    monkeypatch.setenv("TUNER_CACHE_DIR", str(Path("no cache").absolute()))


@pytest.mark.parametrize(
    ("dtype", "width", "share", "tiles"), [("float16", 2, 2560, 2), ("float32", 4, 2560, 3)]
)
def test_a_ragged_tensor_is_planned_and_counted_to_the_byte(lerp, dtype, width, share, tiles):
    found = plan("shape=100001", f"dtype={dtype}", "weight=0.25")
    assert found["safe"] and found["queue_depths"] == [2, 2, 2]
    assert (found["block_dim"], found["coreElements"], found["weight"]) == (40, share, 0.25)
    assert {name: count for name, count in found["work"].items() if count} == {
        "cores": 40,
        "bytes": 3 * width * 100001,
        "written_bytes": width * 100001,
        "core_bytes": 3 * width * share,
        "transfers": 3 * tiles,
        "vector_calls": 5 * tiles,
        "light_elements": 5 * share * width // 4,
    }


def test_one_buffer_is_slower_on_the_same_tiles_and_makes_room_for_larger_ones(lerp):
    two, one = plan(*IMAGE), plan(*IMAGE, "--set", "BUFFER_NUM=1")
    assert one["tiling_data"] == two["tiling_data"] and one["time_us"] > 1.1 * two["time_us"]
    large = *IMAGE, "--set", "TILE_BYTES=49152"
    assert "of a UB of 196352" in plan(*large)["unsafe"]
    assert plan(*large, "--set", "BUFFER_NUM=1")["safe"]


def test_an_input_that_the_tiling_refuses_gets_its_logged_error(lerp):
    inputs = 'inputs=[{shape = [4], dtype = "float32"}, {shape = [5]}]'
    assert "must have the same shape" in cli("plan", "lerp_clamp", inputs, status=2).stderr


def test_a_compile_error_is_one_message_with_its_file_and_line(lerp):
    replace_text(LERP_TILING, "tiling.elements = elements", "tiling.elements = misspelt")
    line = LERP_TILING.read_text().partition("misspelt")[0].count("\n") + 1
    [message] = cli("tune", "lerp_clamp", "--workers=0", status=2).stderr.splitlines()
    assert f"{LERP_TILING}:{line}:" in message and "misspelt" in message


def test_a_modelled_verdict_goes_into_cpp_only_when_that_is_allowed(lerp):
    before = snapshot("ops")
    verdict = tune("--apply")
    assert (verdict["verdict"], verdict["chosen"]) == ("improved", BEST)
    assert [(each["kind"], each["trials"]) for each in verdict["failures"]] == [("unsafe", 1)]
    assert verdict["left_behind"] and not verdict["changes"]
    assert not cli("apply", "lerp_clamp", "--dry-run").stdout
    assert snapshot("ops") == before

    cli("apply", "lerp_clamp", "--allow-modelled")
    assert snapshot("ops") == with_best_tile(before)
    assert plan(*IMAGE)["time_us"] == verdict["workloads"][0]["chosen_us"]
    assert tune("--apply", "--allow-modelled")["verdict"] == "kept"


def test_a_constant_of_the_kernel_is_tuned_though_the_tiling_data_stay_the_same(one_dtype):
    replace_text("search_spaces/lerp_clamp.toml", "[4096, 16384, 49152]", "[4096]")
    before = snapshot("ops")
    tuner.set_constants(LERP_HEADER, {"BUFFER_NUM": 1})
    assert tune("--apply", "--allow-modelled")["chosen"] == {"TILE_BYTES": 4096, "BUFFER_NUM": 2}
    assert snapshot("ops") == before


def test_check_fails_on_a_value_that_was_edited(one_dtype):
    tune("--apply", "--allow-modelled")
    tuner.set_constants(LERP_TILING, {"TILE_BYTES": 8192})
    assert "is 8192, and its record has 16384" in cli("check", "lerp_clamp", status=1).stdout


def test_check_watches_every_part_of_the_operator(one_dtype, monkeypatch):
    tune("--apply", "--allow-modelled")
    replace_text(KERNEL, "// LerpClamp's kernel", "// The kernel")
    assert "lerp_clamp: ok" in cli("check", "lerp_clamp").stdout
    for file, old, new in [
        (LERP_TILING, "CACHE_LINE_BYTES = 512", "CACHE_LINE_BYTES = 32"),
        (KERNEL, "Maxs(", "Adds("),
        (DEFINITION, '"ascend910_93"', '"ascend950"'),
    ]:
        replace_text(file, old, new)
        assert file.name in cli("check", "lerp_clamp", status=1).stdout
        replace_text(file, new, old)

    lose_the_compiler(monkeypatch)
    assert "a C++ compiler is missing" in cli("check", status=1).stderr


def test_a_verdict_is_refused_once_the_kernel_has_made_it_unsafe(one_dtype):
    run = tune()["run"]
    replace_text(KERNEL, "(yQueue_, BUFFER_NUM, tile_", "(yQueue_, BUFFER_NUM, 8 * tile_")
    before = snapshot("ops")
    assert "of a UB" in cli("apply", "--run", run, "--allow-modelled", status=2).stderr
    assert snapshot("ops") == before


def test_a_night_leaves_a_patch_of_the_cpp_that_passes_check(one_dtype):
    commit()
    before = snapshot("ops")
    [patch] = tune("--allow-modelled", "--out=morning", command="nightly")["patches"]
    assert snapshot("ops") == before and "TILE_BYTES" in Path("morning/summary.md").read_text()
    git("apply", patch["file"])
    assert snapshot("ops") == with_best_tile(before)
    assert "lerp_clamp: ok" in cli("check", "lerp_clamp").stdout


def test_a_run_is_resumed_unless_the_kernel_has_changed(one_dtype):
    whole = tune()
    log = Path(whole["run"], "samples.jsonl")
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:3]))
    Path(whole["run"], "verdict.json").unlink()
    again = tune("--resume")
    assert (again["run"], again["reused"]) == (whole["run"], 3)
    assert again["workloads"] == whole["workloads"]

    replace_text(KERNEL, "Muls(y, y, weight_, count)", "Exp(y, y, count)")
    changed = tune("--resume")
    assert not changed["reused"] and any(KERNEL.name in each for each in changed["warnings"])
    assert changed["workloads"][0]["current_us"] > whole["workloads"][0]["current_us"]


def test_a_report_needs_neither_the_operator_nor_a_compiler(one_dtype, monkeypatch):
    tune("--allow-modelled")
    shutil.rmtree("ops")
    lose_the_compiler(monkeypatch)
    assert not cli("report", "--out=page.html").stderr
    page = Path("page.html").read_text()
    assert "TILE_BYTES = 16384" in page and "of a UB of 196352" in page


def test_with_no_compiler_the_other_spaces_are_tuned(lerp, monkeypatch):
    for space in Path("search_spaces").iterdir():
        if space.stem not in ("lerp_clamp", "sdot"):
            space.unlink()
    lose_the_compiler(monkeypatch)
    done = cli("tune", "--apply", "--workers=0", "--json")
    assert [each["space"] for each in json_lines(done.stdout)] == ["sdot"]
    assert "lerp_clamp is skipped, as a C++ compiler is missing" in done.stderr
    assert "sdot: ok" in cli("check").stdout
    for command in (["tune", "lerp_clamp"], ["plan", "lerp_clamp", *IMAGE]):
        assert "a C++ compiler is missing" in cli(*command, status=1).stderr


def test_the_wheel_holds_the_stand_ins_and_the_operator(folder):
    def contents(top):
        files = snapshot(top).items()
        return {f.relative_to(top): data for f, data in files if "__pycache__" not in f.parts}

    site = unpacked_wheel()
    assert contents(site / "tuner/ascend/standin") == contents(ROOT / "tuner/ascend/standin")
    from_wheel(site, "init", "mine")
    assert contents(Path("mine/ops/lerp_clamp")) == contents(ROOT / "ops/lerp_clamp")
    printed = from_wheel(site, "plan", "lerp_clamp", *IMAGE, "--cost", "--json", cwd="mine")
    assert json.loads(printed)["work"]["written_bytes"] == 3 * 512 * 512 * 4


def test_workers_reach_the_same_verdict(one_dtype):
    shared = json.loads(cli("tune", "lerp_clamp", "--workers=2", "--json", installed=True).stdout)
    assert shared["chosen"] == BEST and shared["workloads"] == tune()["workloads"]
