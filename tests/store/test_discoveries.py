"""The record of a discovery in format 1."""

import shutil

from tests.support import ROOT
from tuner.session.discover.spaces import SpaceFolder
from tuner.store.discoveries import discovery_file, read_discoveries

STORED = ROOT / "tests/data/format_1_discovered/search_spaces"


def test_it_opens_whole():
    record = read_discoveries(STORED)["lerp_clamp"]
    assert (record.op, record.status) == ("../lib/math/lerp_clamp", "modelled")
    assert record.constants == ("MIN_ELEMENTS_PER_CORE", "TILE_BYTES", "BUFFER_NUM")
    assert record.generated == (STORED / "lerp_clamp.toml").read_text()


def test_a_damaged_one_is_named_and_its_space_passes_for_the_users(tmp_path, caplog):
    record = read_discoveries(STORED)["lerp_clamp"]
    spaces = shutil.copytree(STORED, tmp_path / "search_spaces")
    discovery_file(spaces, "lerp_clamp").write_text("{")
    op = (spaces / record.op).resolve()
    folder = SpaceFolder(spaces, [op])
    assert "lerp_clamp.json" in caplog.text and folder.name_of(op) == "lerp_clamp"
    assert "stays as it is" in folder.put(record, lambda text: "").reason
