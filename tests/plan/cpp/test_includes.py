"""Which file an #include means, with no build system to say."""

from pathlib import Path

import pytest

from tuner.plan.cpp.includes import Includes, Recipe
from tuner.plan.cpp.trees import Target, Trees, library_of

SOURCE = "lib/math/mine/op_host/tiling.cpp"


def lay_out(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def unit_of(text, *others, include=(), side="host"):
    lay_out({"lib/CMakeLists.txt": "", SOURCE: text, **dict.fromkeys(others, "")})
    trees = Trees(Path("lib/math/mine"), [*map(Path, include)])
    recipe = Recipe(trees, Target(side, ("arch22",), ()), ())
    return recipe, Includes(recipe).unit(Path(SOURCE).resolve())


@pytest.mark.parametrize(
    ("spelling", "meant", "others"),
    [
        ("a.h", "lib/math/mine/op_host/a.h", ["lib/common/a.h"]),
        ("a.h", "lib/math/mine/op_kernel/a.h", ["lib/math/other/op_host/a.h"]),
        ("a.h", "lib/common/inc/a.h", ["lib/math/other/op_host/a.h"]),
        ("a.h", "lib/common/inc/op_host/a.h", ["lib/common/inc/op_kernel/a.h"]),
        ("a.h", "lib/math/mine/op_host/arch22/a.h", ["lib/math/mine/op_host/arch35/a.h"]),
        ("arch35/a.h", "lib/math/mine/op_host/arch35/a.h", ["lib/math/mine/op_host/arch22/a.h"]),
        ("a.h", "lib/common/a.h", ["lib/tests/a.h", "lib/math/mine/tests/a.h", "lib/build/a.h"]),
        ("a.h", "base/include/a.h", ["lib/math/other/op_host/a.h"]),
        ("x/a.h", "base/include/x/a.h", ["lib/common/y/a.h"]),
        ("../other/a.h", "lib/math/other/op_host/a.h", ["lib/common/a.h"]),
        ("../inc/a.h", "lib/common/inc/op_host/a.h", ["base/inc/a.h"]),
        ("log/log.h", "base/include/log/log.h", []),
    ],
)
def test_the_likeliest_namesake_is_taken(folder, spelling, meant, others):
    Path("base").mkdir()
    _, unit = unit_of(f'#include "{spelling}"\n', meant, *others, include=["base"])
    assert [*unit.contents][1:] == [folder / meant]


def test_no_operators_file_hides_a_header_of_the_system_or_of_cann(folder):
    text = '#include "math.h"\n#include <limits.h>\n#include "register/op_def_registry.h"\n'
    others = "lib/math/b/op_host/math.h", "lib/common/limits.h", "lib/x/register/op_def_registry.h"
    recipe, unit = unit_of(text, *others)
    assert [*unit.copies(recipe, {}).values()] == [b'#include "math.h"\n#include <limits.h>\n\n']


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"// \xb5\xc4\r\n  "])
def test_copies_keep_their_lines_and_tell_no_path(folder, start):
    text = start + b'# include "a.h"\r\n#if __has_include("a.h")\r\n#endif\r\n'
    recipe, unit = unit_of(text, "lib/common/a.h")
    copies = unit.copies(recipe, {})
    assert [*copies] == ["0/tiling.cpp", "1/a.h"]
    assert copies["0/tiling.cpp"].endswith(b'#include "1/a.h"\r\n#if 1\r\n#endif\r\n')
    assert copies["0/tiling.cpp"].count(b"\n") == text.count(b"\n")


@pytest.mark.parametrize(
    ("files", "library"),
    [
        (["lib/CMakeLists.txt", "lib/math/CMakeLists.txt"], "lib"),
        (["lib/common/a.h", "lib/math/mine/CMakeLists.txt"], "lib"),
        (["lib/.git/HEAD", "CMakeLists.txt"], "lib"),
        ([], "lib/math"),
    ],
)
def test_an_operators_library(folder, files, library):
    lay_out(dict.fromkeys([SOURCE, *files], ""))
    assert library_of(folder / "lib/math/mine") == folder / library


def test_a_file_stays_as_it_was_first_read(folder):
    recipe, _ = unit_of("int a;\n")
    Path(SOURCE).write_text("int b;\n")
    assert recipe.trees.read(folder / SOURCE) == b"int a;\n"
