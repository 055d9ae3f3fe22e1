"""A library's operators, and which of them may be built from a file."""

import time
from pathlib import Path

import pytest

from tests.plan.cpp.test_includes import lay_out
from tuner.errors import InputError
from tuner.io import stamps
from tuner.plan.cpp.index import index_of
from tuner.plan.library import operators_under, types_of, users_of

pytestmark = pytest.mark.usefixtures("folder")


def operator(folder, type_, tiling="", definition=""):
    return {
        f"lib/{folder}/op_host/def.cpp": f"{definition}\nOP_ADD({type_});\n",
        f"lib/{folder}/op_host/tiling.cpp": tiling,
    }


def names(folders):
    return " ".join(str(folder.relative_to(Path("lib").resolve())) for folder in folders)


def test_operators_are_found_at_any_depth_but_not_in_tests_or_shared_code():
    for folder in ("a", "x/y/b c", "tests/t", "examples/e", "build/b", "third_party/p", ".old/o"):
        lay_out(operator(folder, "A"))
    lay_out({"lib/common/op_host/u.cpp": "// OP_ADD(U)", "lib/a/op_host/more.cpp": "OP_ADD(B);"})
    assert names(operators_under([Path("lib"), Path("lib/a")])) == "a x/y/b c"
    assert names(operators_under([Path("lib/examples")])) == "examples/e"
    assert types_of(Path("lib/a")) == ["A", "B"]
    for path, cause in (("lib/a/op_host", "a part of an operator"), ("none", "no such folder")):
        with pytest.raises(InputError, match=cause):
            operators_under([Path(path)])


LIBRARY = {
    **operator("a", "A", '#include "util.h"\n#include "base.h"\nIMPL_OP_OPTILING(A).Tiling(F);'),
    **operator("b", "B", '#include "util.h"\nint Tiling(int) { return 0; }'),
    **operator("c", "C", '#include "a/op_host/split.h"'),
    **operator("d", "D", "namespace n {\nextern int Cores(int, int most = 8);\n}"),
    **operator("e", "E", definition='c.ExtendCfgInfo("opFile.value", "b_entry");'),
    **operator("twin", "A", "IMPL_OP_OPTILING(A).Tiling(F);"),
    "lib/unnamed/op_host/tiling.cpp": '#include "deep.h"\nIMPL_OP_OPTILING(U).Tiling(F);',
    "lib/a/op_host/util.h": "",
    "lib/b/op_host/util.h": "",
    "lib/a/op_host/split.h": "class Split final : public Base {\n  int Rows();\n};",
    "lib/a/op_host/rows.cpp": '#include "split.h"\n#include "rows.h"\nint Split::Rows() {}',
    "lib/a/op_host/rows.h": "",
    "lib/b/op_host/rows.cpp": "class Split { int Rows(); };\nint Split::Rows() {}",
    "lib/b/op_host/cores.cpp": "namespace n {\nint Cores(int a, int most) { return a; }\n}",
    "lib/c/op_host/cores.cpp": "static int Cores(int a, int most) { return a; }",
    "lib/b/op_kernel/b_entry.cpp": '#include "../../common/kernel.h"',
    "lib/common/kernel.h": "",
    "lib/common/inc/base.h": b'\xef\xbb\xbf#include "deep.h"\r\n// \xb5\xc4\r\n',
    "lib/common/inc/deep.h": "",
    "lib/common/all.cpp": "IMPL_OP_OPTILING(B)\n  .Tiling(F);\nREGISTER_TILING_TEMPLATE(C, T, 1);",
    "lib/b/tests/test.cpp": '#include "deep.h"',
}


@pytest.mark.parametrize(
    ("file", "users"),
    [
        ("a/op_host/util.h", "a"),
        ("a/op_host/tiling.cpp", "a"),
        ("b/op_host/tiling.cpp", "b"),
        ("common/inc/deep.h", "a unnamed"),
        ("a/op_host/rows.h", "a c"),
        ("b/op_host/rows.cpp", "b"),
        ("b/op_host/cores.cpp", "b d"),
        ("c/op_host/cores.cpp", "c"),
        ("common/kernel.h", "b e"),
        ("common/all.cpp", "b c"),
    ],
)
def test_the_users_of_a_file(file, users):
    lay_out(LIBRARY)
    assert names(users_of(Path("lib", file), Path("lib"))) == users


@pytest.mark.parametrize("is_old", [False, True])
def test_what_a_process_keeps_of_a_library_follows_its_edits(monkeypatch, is_old):
    if is_old:
        monkeypatch.setattr(stamps, "_TICK_NS", 0)
    lay_out(LIBRARY)
    header, roots = Path("lib/b/op_host/util.h"), (Path("lib").resolve(),)
    assert names(users_of(header, Path("lib"))) == "b"
    assert not is_old or index_of(roots) is index_of(roots)
    time.sleep(0.05 * is_old)  # past the tick of this file system's clock
    Path("lib/d/op_host/tiling.cpp").write_text('#include "b/op_host/util.h"')
    assert names(users_of(header, Path("lib"))) == "b d"
    lay_out(operator("new", "New"))
    Path("lib/new/op_host/linked.h").symlink_to(header.resolve())
    assert names(users_of(header, Path("lib"))) == "b d new"
