"""`tuner discover` on a small library, and the night that follows."""

import shutil
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import cli, json_lines, replace_text, snapshot
from tuner.session.discover import run
from tuner.session.discover.examine import ExamineOptions, examine
from tuner.session.discover.run import Discover
from tuner.space.workspace import SHIPPED

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.slow]

LIBRARY = Path("my library")
HEADER = LIBRARY / "common/inc/split.h"
SOC = "--soc", "ascend910b4"


def add_operator(path, *changes, kernel=()):
    """The shipped operator, with fixed values and one dtype, so that few kernels are built."""
    folder = LIBRARY / path
    shutil.copytree(SHIPPED / "ops/lerp_clamp", folder, ignore=shutil.ignore_patterns("tests"))
    (LIBRARY / "CMakeLists.txt").touch()
    replace_text(folder / "op_host/lerp_clamp_def.cpp", "ge::DT_FLOAT16, ", "")
    replace_text(folder / "op_host/lerp_clamp_def.cpp", "ge::FORMAT_ND, ", "")
    tiling = folder / "op_host/lerp_clamp_tiling.cpp"
    for name, value in (("MIN_ELEMENTS_PER_CORE", 1024), ("TILE_BYTES", 4096)):
        cli("set", tiling, f"{name}={value}")
    for old, new in (("CeilDiv(share, BUFFER_NUM)", "share"), *changes):
        replace_text(tiling, old, new)
    for old, new in kernel:
        replace_text(folder / "op_kernel/lerp_clamp.cpp", old, new)
    return tiling


def add_sharer(path):
    HEADER.parent.mkdir(parents=True, exist_ok=True)
    HEADER.write_text("constexpr long TILE_BYTES = 4096;\n")
    own = "constexpr int64_t TILE_BYTES = 4096;", ""
    return add_operator(
        path, own, ("#include <algorithm>", '#include <algorithm>\n#include "split.h"')
    )


def discover(*arguments, status=0):
    done = cli(
        "discover", *(arguments or [LIBRARY]), *SOC, "--workers", "0", "--json", status=status
    )
    return {Path(row["op"]).name: row for row in json_lines(done.stdout)}


def space_of(row):
    return tomllib.loads(Path(row["space"]).read_text())


def test_only_constants_that_split_the_same_job_are_found_and_a_night_tunes_them():
    facts = "constexpr int64_t kFirst = 3000, kMaxPasses = 4, kEngines = 40;\n"
    tiling = add_operator(
        "math/blend",
        ("struct LerpClampCompileInfo", facts + "struct LerpClampCompileInfo"),
        ("MIN_ELEMENTS_PER_CORE);", "elements < 20000 ? elements : MIN_ELEMENTS_PER_CORE);"),
        ("*context->GetAttrs()->GetFloat(0);", "kMaxPasses;\n context->SetTilingKey(Pick());"),
        (
            "int64_t CeilDiv",
            "int64_t Pick() { return kFirst; }\nint64_t CeilDiv",
        ),
        ("platform.GetCoreNumAiv()", "std::min<int64_t>(kEngines, platform.GetCoreNumAiv())"),
        kernel=[
            ("Muls(y, y, weight_,", "for (int n = 0; n < weight_; n++) Muls(y, y, weight_,"),
        ],
    )
    row = discover()["blend"]
    assert row["status"] == "modelled"
    assert row["constants"] == ["MIN_ELEMENTS_PER_CORE", "TILE_BYTES", "elements_threshold"]
    assert {"kFirst", "kMaxPasses", "kEngines"} <= row["ruled_out"].keys()
    space = space_of(row)
    # Three tensors with two buffers each: the next power of two overflows the UB.
    assert max(space["constants"]["TILE_BYTES"]["values"]) == 16384
    assert space["constants"]["elements_threshold"]["at"].startswith("elements < {}")
    assert any(workload.get("holdout") for workload in space["workloads"])

    before = tiling.read_bytes()
    [night] = json_lines(cli("nightly", "--trials", "25", "--apply", "--json").stdout)
    assert (night["verdict"], night["evidence"]) == ("improved", "modelled")
    assert tiling.read_bytes() == before
    cli("apply", "--run", night["run"], "--allow-modelled")
    spaces = snapshot(Path("search_spaces"))
    assert tiling.read_bytes() != before
    discover()
    assert Path(row["space"]).read_bytes() in spaces.values()
    cli("check")


def test_a_shared_constant_is_tuned_once_and_only_while_all_can_be_planned():
    add_sharer("math/one")
    other = add_sharer("norm/two")
    first = discover(LIBRARY / "norm")["two"]
    assert "TILE_BYTES" in first["constants"]
    assert {w.get("_op") for w in space_of(first)["workloads"]} == {None, "../my library/math/one"}

    rows = discover()
    assert [name for name, row in rows.items() if "TILE_BYTES" in row["constants"]] == ["two"]
    assert "two tunes it" in rows["one"]["left_alone"]["TILE_BYTES"]

    sound = other.read_text()
    other.write_text(sound + "not C++\n")
    rows = discover()
    assert rows["two"]["status"] == "failed" and f"{other.name}:" in rows["two"]["reason"]
    assert rows["one"]["constants"] == ["MIN_ELEMENTS_PER_CORE"]
    assert "two, which cannot be planned" in rows["one"]["reason"]

    other.write_text(sound)
    assert discover()["two"]["status"] == "modelled"


def test_an_edited_space_is_not_tuned_while_its_only_constant_is_left_alone():
    for path in ("math/one", "norm/two"):
        replace_text(other := add_sharer(path), "elements, MIN_ELEMENTS_PER_CORE", "elements, 1L")
    space = Path(discover()["one"]["space"])
    space.write_text(edited := space.read_text() + "\n[verdict]\nmin_gain = 0.05\n")
    sound = other.read_text()
    other.write_text(sound + "not C++\n")
    assert discover()["one"]["space"] is None and not space.exists()
    other.write_text(sound)
    assert discover()["one"]["status"] == "modelled" and space.read_text() == edited


def test_another_run_keeps_edits_and_follows_the_library():
    tiling = add_operator("math/blend")
    add_operator("later/math/blend")
    cli("discover", LIBRARY, *SOC, "--workers", "0")
    names = sorted(file.stem for file in Path("search_spaces").glob("*.toml"))
    assert names == ["blend", "math-blend"]

    space = Path("search_spaces/blend.toml")
    values = space_of({"space": space})["constants"]["TILE_BYTES"]["values"]
    replace_text(space, str(values), "[4096]  # ours")
    replace_text(tiling, "MIN_ELEMENTS_PER_CORE", "LEAST_PER_CORE")
    shutil.rmtree(LIBRARY / "later")
    discover()
    constants = tomllib.loads(space.read_text())["constants"]
    assert {*constants} == {
        "TILE_BYTES",
        "LEAST_PER_CORE",
    } and "[4096]  # ours" in space.read_text()
    assert [*Path("search_spaces").glob("*.toml")] == [space]
    cli("list", "blend")


def test_a_kernel_with_no_work_needs_a_device_and_a_hand_written_space_stays():
    add_operator("math/blind", kernel=[("Sub(y, end,", "NoSuchCall(y, end,")])
    add_operator("math/known")
    (own := Path("search_spaces/mine.toml")).parent.mkdir()
    own.write_text(text := 'op = "../my library/math/known"\nconstants.TILE_BYTES.values = [64]\n')
    rows = discover()
    assert rows["blind"]["status"] == "device_only" and "NoSuchCall" in rows["blind"]["reason"]
    assert max(space_of(rows["blind"])["constants"]["TILE_BYTES"]["values"]) == 4 * 4096
    assert rows["known"]["space"] == str(own) and own.read_text() == text


def test_a_discovery_that_was_stopped_examines_only_the_rest(monkeypatch):
    for name in "abc":
        add_operator(f"math/{name}")
    job = Discover([LIBRARY], Path("search_spaces"), ExamineOptions(socs=SOC[1:]))
    with closing(job.results(0, None, lambda *_: None)) as results:
        first = next(results)
    assert [*Path("search_spaces").glob("*.toml")] == [first.space]

    examined = []
    monkeypatch.setattr(run, "examine", lambda op, how: examined.append(op) or examine(op, how))
    job = Discover([LIBRARY], Path("search_spaces"), ExamineOptions(socs=SOC[1:]))
    statuses = [each.record.status for each in job.results(0, None, lambda *_: None)]
    assert statuses == ["modelled"] * 3 and [op.name for op in examined] == ["b", "c"]


def test_a_field_that_is_always_a_power_of_two_stays_one():
    add_operator("math/blend", ("std::min(TILE_BYTES / elementBytes, share)", "TILE_BYTES / 4"))
    constants = space_of(discover()["blend"])["constants"]
    assert constants["TILE_BYTES"]["values"] == [512, 1024, 2048, 4096, 8192, 16384]
    assert 1536 in constants["MIN_ELEMENTS_PER_CORE"]["values"]


def test_a_twin_is_of_the_same_architecture():
    tiling = add_operator("math/blend")
    folder = tiling.parents[1]
    replace_text(folder / "op_host/lerp_clamp_def.cpp", "ascend910_93", "ascend950")
    kernel = folder / "op_kernel/lerp_clamp.cpp"
    for architecture in ("arch22", "arch35"):
        for file, more in ((tiling, ""), (kernel, "constexpr long TILE_BYTES = 4096;\n")):
            (own := file.parent / architecture / file.name).parent.mkdir()
            own.write_text(file.read_text().replace('#include "../', '#include "../../') + more)
    tiling.unlink()
    kernel.unlink()
    done = cli("discover", LIBRARY, "--soc", "ascend950pr_9589", "--workers", "0", "--json")
    constant = space_of(json_lines(done.stdout)[0])["constants"]["TILE_BYTES"]
    places = [Path(each["file"]).parts[-3:-1] for each in (constant, *constant["twins"])]
    assert places == [("op_host", "arch35"), ("op_kernel", "arch35")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent: no such folder"),
        (["."], "there is no operator in it"),
        ([".", "--soc", "ascend910x"], "ascend910x"),
    ],
)
def test_bad_input_gets_one_message(arguments, message):
    assert message in cli("discover", *arguments, status=2).stderr
