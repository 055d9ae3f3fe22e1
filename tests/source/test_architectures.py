"""Twins and namesakes stay within one architecture."""

from pathlib import Path

import pytest

from tests.plan.cpp.test_includes import lay_out
from tuner.records import Site
from tuner.source.scan import scan_files
from tuner.space.hazards import namesakes

ROWS = "constexpr int ROWS = 64;\nint Rows() { return ROWS; }\n"
KERNELS = ["arch22/k.h", "arch32/k.h", "arch35/k.h", "both.h", "old.h"]


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("arch35/tiling.cpp", ["arch35/k.h", "both.h"]),
        ("arch22/tiling.cpp", ["arch22/k.h", "arch32/k.h", "both.h", "old.h"]),
        ("tiling.cpp", KERNELS),
    ],
)
def test_a_constant_pairs_with_the_kernels_of_its_own_chips(folder, host, expected):
    lay_out({f"op/op_kernel/{name}": ROWS for name in KERNELS} | {f"op/op_host/{host}": ROWS})
    lay_out(
        {
            "op/op_kernel/op.cpp": '#include "arch22/k.h"\n#include "old.h"\n#include "both.h"\n',
            "op/op_kernel/op_apt.cpp": '#include "arch35/k.h"\n#include "both.h"\n',
        }
    )
    site, kernels = Site(folder / "op/op_host" / host, "ROWS"), folder / "op/op_kernel"
    constants, _ = scan_files([site.file, *(kernels / name for name in KERNELS)])
    expected = [Path(kernels, name) for name in expected]
    assert [twin.site.file for twin in constants[0].twins] == expected
    assert sorted(namesake.file for namesake, _ in namesakes(site)) == expected
