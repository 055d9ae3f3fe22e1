"""Patches of one file, held against `git apply`."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.git import git
from tuner.source.edit import Edit
from tuner.writeback.patch_set import PatchSet
from tuner.writeback.patches import Placed

pytestmark = pytest.mark.usefixtures("folder")
FILE = Path("my file.h")
SPACES = "abc"


def text_of(lines, spaces, ending, ended):
    """Each line has some places, which are a space's or nobody's. Many lines are alike."""
    rows = (", ".join("17" if owner in spaces else "4" for owner in line) for line in lines)
    return (ending.join(f"f({row});" for row in rows) + ending * ended).encode()


def edits_of(before, after):
    return [Placed(Edit(FILE, before, after, (), ()), Path.cwd(), None, True)]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text(f"{SPACES}------", max_size=2), min_size=1, max_size=16),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
    st.permutations(SPACES),
)
def test_patches_apply_in_any_order_and_each_alone(lines, ending, ended, order):
    before, patches = text_of(lines, "", ending, ended), PatchSet()
    spaces = [space for space in SPACES if any(space in line for line in lines)]
    for space in spaces:
        edits = edits_of(before, text_of(lines, space, ending, ended))
        assert patches.conflict(edits) is None
        patches.add(space, edits)
    FILE.write_bytes(before)
    applied = ""
    for space in (space for space in order if space in spaces):
        for patch in patches.patches_of(space):
            Path("a.patch").write_bytes(patch.data)
            git("apply", "a.patch")
            applied += "".join(patches.group_of(space))
        assert FILE.read_bytes() == text_of(lines, applied, ending, ended)
    assert sorted(applied) == spaces


def test_only_adjacent_lines_share_a_patch_and_one_place_takes_one_value():
    patches, before = PatchSet(), b"1\n2\n3\n4\n"
    for space, after in zip(
        SPACES, [b"7\n2\n3\n4\n", b"1\n2\n8\n4\n", b"1\n2\n3\n9\n"], strict=True
    ):
        patches.add(space, edits_of(before, after))
    assert [patches.group_of(space) for space in SPACES] == [["a"], ["b", "c"], ["b", "c"]]
    assert "patch of b, my file.h:3" in patches.conflict(edits_of(before, b"1\n2\n5\n4\n"))
