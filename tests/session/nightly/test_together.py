"""Spaces that tune one file, or one op."""

from pathlib import Path

import pytest

from tests.backends.command.project import command_line
from tests.session.nightly.nights import merge, night, recorded, summary
from tests.support import TABLE_TILING, replace_text


@pytest.mark.parametrize("step", [1, -1])
def test_constants_on_adjacent_lines_get_one_patch(folder, step):
    Path("both.py").write_text("X = 0\nY = 0\n\nZ = 0\n")
    for name in "XYZ":
        recorded(name, [10, 5], "both.py", name)
    entries = night()
    assert entries["Y"]["joined"] == ["X"] and not entries["Z"]["joined"]
    assert "one patch with" in summary(entries["X"])
    for entry in [*entries.values()][::step]:
        merge(entry)
    assert Path("both.py").read_text() == "X = 1\nY = 1\n\nZ = 1\n"
    assert command_line("check").stdout.count(": ok") == 3


def test_a_second_value_for_one_constant_is_withheld(folder):
    recorded("a", [10, 5, 20], "one.py")
    recorded("b", [10, 20, 5], "one.py")
    first, second = night().values()
    assert first["patches"] and not second["patches"]
    assert "patch of a" in second["withheld"] and "one.py:1" in second["withheld"]


@pytest.mark.parametrize(
    ("both", "cause"),
    [
        (2000, None),
        (-1, "unsafe"),
        (0, "no plan"),
        (30000, "more time (modelled)"),
        (5000, "speedup is only 1.000x"),
    ],
)
def test_two_patches_of_one_op_must_hold_together(table, both, cause):
    for file in Path("ops/table").glob("*.py"):
        file.write_text(file.read_text().replace("[CHOICE]", "[CHOICE + 2 * SPARE]"))
    replace_text(TABLE_TILING, "SPARE = 5", "\n\nSPARE = 0")
    for name in ("CHOICE", "SPARE"):
        Path(f"search_spaces/{name}.toml").write_text(
            'op = "../ops/table"\nsoc = "host-1"\n'
            f"workloads = [{{ costs = [10000, 5000, 6000, {both}] }}]\n"
            f"constants.{name}.values = [0, 1]\n"
        )
    first, second = night().values()
    assert first["verdict"] == second["verdict"] == "improved" and first["patches"]
    if cause is None:
        assert second["patches"] and "withheld" not in second
    else:
        assert not second["patches"] and not [*Path("results").rglob("SPARE*.patch")]
        assert "together with CHOICE" in second["withheld"] and cause in second["withheld"]
