"""Nights over compiled operators: what is reused, what is passed over, and what comes first."""

import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest

import tuner
from tests.git import commit, git
from tests.session.nightly.nights import history, merge, night, summary
from tests.support import ROOT, replace_text
from tuner.store import documents
from tuner.store.discoveries import Discovery, discovery_file

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.slow]

SHARED = Path("lib/common/share.h")
TILING = "op_host/lerp_clamp_tiling.cpp"
TILES = "constants.TILE_BYTES.values = [512, 4096, 16384]"


def operator(name, least="MIN_ELEMENTS_PER_CORE"):
    shutil.copytree(ROOT / "ops/lerp_clamp", f"lib/{name}")
    tuner.set_constants(tiling := f"lib/{name}/{TILING}", {"TILE_BYTES": 512})
    if least == "SHARE":
        replace_text(tiling, "elements, MIN_ELEMENTS_PER_CORE)", "elements, SHARE)")
        replace_text(
            tiling, "#include <algorithm>", '#include "common/share.h"\n#include <algorithm>'
        )
    return space(name, name, TILES)


def space(name, op, constants, size=300000):
    (file := Path(f"search_spaces/{name}.toml")).parent.mkdir(exist_ok=True)
    workloads = f'workloads = [{{ shape = [{size}], dtype = "float32" }}]'
    file.write_text(f'op = "../lib/{op}"\nsoc = "ascend910b4"\n{workloads}\n{constants}\n')
    return file


@pytest.fixture
def library(folder):
    SHARED.parent.mkdir(parents=True)
    SHARED.write_text("#pragma once\nconstexpr long SHARE = 65536;\n")
    operator("a", "SHARE")
    operator("b")


def redone(*flags):
    return {name for name, entry in night(*flags).items() if not entry["unchanged"]}


def test_an_unchanged_library_is_not_compiled_again_and_still_gets_its_patches(
    library, monkeypatch
):
    commit()
    first = night()
    assert {entry["verdict"] for entry in first.values()} == {"improved"}
    patch = Path(first["a"]["patches"][0]["file"]).read_bytes()
    assert b"TILE_BYTES = " not in patch

    def without_compiler(*flags):
        with monkeypatch.context() as context:
            context.setenv("CXX", "absent")
            return night(*flags)

    second = without_compiler("--keep=1")
    for name, entry in second.items():
        assert entry["unchanged"] and name in Path(entry["report"]).read_text()
        assert all(entry[key] == first[name][key] for key in ("run", "chosen", "workloads"))
        assert [line["unchanged"] for line in history(name)] == [False, True]
    assert Path(second["a"]["patches"][0]["file"]).read_bytes() == patch

    tuner.tune("a")  # a later run, which must not displace the one in use
    allowed = night("--allow-modelled", "--keep=1")
    assert allowed["a"]["run"] == first["a"]["run"] and Path(first["a"]["run"]).exists()
    for entry in without_compiler("--allow-modelled").values():
        merge(entry)
    assert git("diff", "--name-only").split() == [f"lib/{name}/{TILING}" for name in "ab"]
    assert {entry["verdict"] for entry in night().values()} == {"kept"}


def test_a_change_redoes_the_spaces_that_rest_on_it(library):
    assert redone() == {"a", "b"}
    Path("lib/common/unread.h").write_text("constexpr int UNREAD = 1;\n")
    Path("lib/a/README.md").write_text("Blends.\n")
    SHARED.write_text(SHARED.read_text().replace("65536", "32768"))
    assert redone() == {"a"}
    replace_text("search_spaces/b.toml", "300000", "400000")
    assert redone() == {"b"}
    Path("lib/b/tests").mkdir()
    Path("lib/b/tests/cases.csv").write_text("new\n")
    assert redone() == {"b"}
    shutil.rmtree(next(Path("results/a").glob(history("a")[-1]["run"])))
    assert redone() == {"a"}
    assert redone("b", "--seed=1") == {"b"}
    shutil.copytree(ROOT / "calibrations", "calibrations")
    assert redone("b", "--seed=1") == {"b"}
    assert redone("b", "--seed=1", "--time=600", "--apply") == set()  # it was searched whole
    assert Path("results/b/accepted.json").exists()


def test_a_record_that_was_applied_keeps_its_patch_when_the_night_is_resumed(folder, monkeypatch):
    operator("b")
    with monkeypatch.context() as patch:
        patch.setattr("tuner.session.night.folder.add_left", Mock(side_effect=KeyboardInterrupt))
        night("--apply", status=130)
    resumed = night("--apply", "--resume")["b"]
    assert resumed["record"] in Path(resumed["patches"][0]["file"]).read_text()
    later = night("--apply")["b"]
    assert later["unchanged"] and not later["patches"]


def test_a_search_that_a_flag_cut_short_goes_on(folder):
    operator("b")
    assert redone("--trials=2") == redone("--trials=2") == {"b"}


def test_the_default_budget_ends_a_large_search_at_the_same_trial(folder, monkeypatch):
    monkeypatch.setattr("tuner.session.night.budget._AFTER_SWEEP", 0.2)
    operator("b")
    large = "".join(
        f"constants.{name} = {{ low = 512, high = 16384, step = 2048 }}\n"
        for name in ("TILE_BYTES", "MIN_ELEMENTS_PER_CORE", "CACHE_LINE_BYTES")
    )
    space("b", "b", large)
    first, again = (night("--results", results)["b"] for results in ("one", "two"))
    assert first["verdict"] == "improved" and 20 < first["trials"] < 8**3
    tried = [Path(entry["run"], "trials.csv").read_text() for entry in (first, again)]
    assert tried[0] == tried[1] and night("--results", "one")["b"]["unchanged"]


def test_a_shared_header_and_an_operators_own_constant_are_checked_together(library, monkeypatch):
    # Each is safe alone, but a tile of both overflows the UB.
    replace_text(f"lib/a/{TILING}", "(TILE_BYTES /", "((SHARE < 65536 ? 4 : 1) * TILE_BYTES /")
    space("a", "a", "constants.TILE_BYTES.values = [512, 16384]", size=3000000)
    space("share", "a", "constants.SHARE.values = [1024, 65536]")
    entries = night("a", "share", "--allow-modelled")
    monkeypatch.setenv("CXX", "absent")
    for each in (entries, night("a", "share", "--allow-modelled")):
        larger, smaller = sorted(each.values(), key=lambda entry: -entry["speedup"])
        assert larger["patches"] and not smaller["patches"] and "unsafe" in smaller["withheld"]


def test_an_operator_with_no_modelled_time_is_passed_over(folder, monkeypatch):
    file = operator("b")
    Path("lib/b/op_kernel/lerp_clamp.cpp").unlink()
    assert "no modelled time" in night(status=1)["b"]["error"]
    found = Discovery("b", "../lib/b", "device_only", "no kernel", generated=file.read_text())
    (record := discovery_file(file.parent, "b")).parent.mkdir()
    record.write_bytes(documents.encode(found))
    with monkeypatch.context() as context:
        context.setenv("CXX", "absent")
        entry = night()["b"]
    assert "no kernel" in entry["skipped"] and "error" not in entry
    assert "Needs attention" not in summary(entry) and len(history("b")) == 1
    replace_text(file, "300000", "400000")
    assert night()["b"]["skipped"] == entry["skipped"]


def test_an_operator_that_failed_goes_last_until_it_changes(folder):
    replace_text(operator("a"), "TILE_BYTES", "ABSENT")
    operator("b")
    orders = [[*night("--trials=1", status=1)] for _ in range(2)]
    replace_text("search_spaces/a.toml", "ABSENT", "MISSING")
    assert [*orders, [*night("--trials=1", status=1)]] == [[*"ab"], [*"ba"], [*"ab"]]
