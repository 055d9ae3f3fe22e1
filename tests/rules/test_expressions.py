"""A rule's `expression` is found, and `discover` offers rules."""

import shutil
import tomllib
from pathlib import Path

import pytest

import tuner
from tests.support import cli, json_lines, replace_text, snapshot
from tuner.records import Site
from tuner.session.discover.space_file import merged
from tuner.source import edit
from tuner.space.load import load_space
from tuner.space.sizes import suggested_rule
from tuner.space.workspace import SHIPPED

pytestmark = pytest.mark.usefixtures("folder")

TILING = Path("lib/blend/op_host/lerp_clamp_tiling.cpp")
ELEMENTS = "context->GetInputShape(0)->GetStorageShape().GetShapeSize()"
DECOYS = """
constexpr int64_t BY_PRODUCT = 1, BY_CONTEXT = 1, BY_MEMBER = 1, TOO_EARLY = 1, IN_BYTES = 1;
int64_t ByProduct(int64_t rows, int64_t columns) { return BY_PRODUCT; }
int64_t ByContext(gert::TilingContext* context, int64_t count) { return BY_CONTEXT; }
int64_t InBytes(int64_t elements) { return IN_BYTES; }
struct Sizes { int64_t total; };
class Base { int64_t hidden_ = 0; };
class Steps : public Base {
  public:
    int64_t Early() { return TOO_EARLY + (absent_ ? absent_->total : 0); }
    void Set(int64_t total) { sizes_.total = total; }
    int64_t Late() { return BY_MEMBER; }

  private:
    Sizes* absent_ = nullptr;
    Sizes sizes_{};
};
"""
CALLS = """
    const int64_t total = shape.GetShapeSize(), rows = shape.GetDimNum() ? shape.GetDim(0) : 1;
    Steps steps;
    workspaces[0] = steps.Early() + ByContext(context, rows) + InBytes(total * elementBytes);
    steps.Set(total);
    workspaces[0] += steps.Late() + ByProduct(rows ? rows : 1, rows ? total / rows : 0);
"""


def add_operator():
    """With fixed values and one dtype, so that few kernels are built."""
    folder = TILING.parents[1]
    shutil.copytree(SHIPPED / "ops/lerp_clamp", folder)
    (folder.parent / "CMakeLists.txt").touch()
    for second in ("ge::DT_FLOAT16, ", "ge::FORMAT_ND, "):
        replace_text(folder / "op_host/lerp_clamp_def.cpp", second, "")
    cli("set", TILING, "MIN_ELEMENTS_PER_CORE=1024", "TILE_BYTES=4096")
    replace_text(TILING, "CeilDiv(share, BUFFER_NUM)", "share")


def expressions(space):
    return {c.key: c.site.expression for c in space.constants if c.key in space.rule.keys}


@pytest.mark.slow
def test_an_operators_expressions_are_proved_on_more_than_the_listed_workloads():
    add_operator()
    replace_text(TILING, "struct LerpClampCompileInfo", DECOYS + "struct LerpClampCompileInfo")
    replace_text(TILING, "    workspaces[0] = 0;\n", CALLS)
    held = Site(TILING, "TILE_BYTES", kind="int", expression="elements + 0")
    TILING.write_bytes(
        edit.with_values(TILING.read_bytes(), [(held, "1 up to 9, else 4096")]).after
    )
    keys = "TILE_BYTES", "BY_PRODUCT", "BY_CONTEXT", "BY_MEMBER", "TOO_EARLY", "IN_BYTES"
    # On these, the rows are the elements.
    Path("x.toml").write_text(
        'op = "lib/blend"\nsoc = "ascend910b4"\n'
        'workloads = [{ shape = [64], dtype = "float32" }, { shape = [640], dtype = "float32" },'
        " { inputs = [{ shape = [9000] }, { shape = [9000] }] }]\n"
        + "".join(f"constants.{key}.values = [1, 4096]\n" for key in keys)
        + '[rule]\nby = "prod(shape)"\n'
    )
    space = load_space(Path("x.toml"))
    assert expressions(space) == {
        "TILE_BYTES": "elements + 0",
        "BY_PRODUCT": "columns * rows",
        "BY_CONTEXT": ELEMENTS,
        "BY_MEMBER": "sizes_.total",
    }
    lines = TILING.read_text().splitlines()
    for key in ("TOO_EARLY", "IN_BYTES"):
        line = next(n for n, text in enumerate(lines, start=1) if f"return {key}" in text)
        [warning] = [each for each in space.warnings if key in each]
        assert f"{TILING.name}:{line}: " in warning and "no expression" in warning


@pytest.mark.slow
def test_discover_offers_a_rule_and_keeps_the_space_once_the_source_holds_it():
    def discover(*more):
        arguments = "lib", "--soc", "ascend910b4", "--workers", "0", "--json", *more
        [row] = json_lines(cli("discover", *arguments).stdout)
        return tomllib.loads(Path(row["space"]).read_text())

    add_operator()
    first, keys = discover(), ["MIN_ELEMENTS_PER_CORE", "TILE_BYTES"]
    assert first["rule"] == {"by": "prod(shape)", "expression": "elements", "constants": keys}

    site = load_space(Path("search_spaces/blend.toml")).constants[1].site
    ruled = edit.with_values(TILING.read_bytes(), [(site, "2048 up to 9000, else 4096")])
    TILING.write_bytes(ruled.after)
    before = snapshot(Path("search_spaces"))
    discover()
    assert snapshot(Path("search_spaces")) == before

    # In a new workspace, and even with no wish for rules, the space has to load.
    fresh = discover("--out", "fresh", "--no-rules")
    assert fresh["rule"]["constants"] == ["TILE_BYTES"] and [*fresh["constants"]] == keys
    assert fresh["constants"]["TILE_BYTES"]["values"] == first["constants"]["TILE_BYTES"]["values"]
    assert expressions(load_space(Path("fresh/blend.toml"))) == {"TILE_BYTES": "elements"}


SPACE = """workloads = [{ shape = [64] }]

[constants.A]
values = [1, 2]

[constants.B]
values = [3, 4]
"""
RULE = '\n[rule]\nby = "prod(shape)"\nexpression = "n"\nconstants = ["A", "B"]\n'


def test_a_new_discovery_leaves_the_users_choice_of_rule():
    def after(old, edited, new):
        return tomllib.loads(merged(old, edited, new))

    respelt = SPACE + 'expression = "m"\n' + RULE.replace('"n"', '"k"')
    assert "rule" not in after(SPACE + RULE, SPACE, respelt)
    own = SPACE + '\n[rule]\nby = "shape[0]"\n'
    assert after(SPACE, own, respelt) == after(SPACE + RULE, own, respelt) == tomllib.loads(own)
    without_a = SPACE.replace("[constants.A]\nvalues = [1, 2]\n", "")
    assert after(SPACE, without_a, SPACE + RULE)["rule"]["constants"] == ["B"]
    assert "rule" not in after(SPACE, without_a, SPACE + RULE.replace(', "B"', ""))
    assert after(SPACE + RULE, "# ours\n" + SPACE + RULE, respelt) == tomllib.loads(respelt)


@pytest.mark.parametrize(
    ("file", "function", "expression"),
    [
        ("k.cpp", "int f(int rows, int cols) { return TILE; }", "rows"),
        ("k.cpp", "int f(int cols, long numRows) { return TILE; }", "numRows"),
        ("k.cpp", "int f(const float* x, int stride, size_t count) { return TILE; }", "count"),
        ("k.cpp", "int f(const float* x, int m) { return TILE; }", "m"),
        ("k.cpp", "int f(int a, int b) { return TILE; }", None),
        ("k.cpp", "int f(int rows) { int tile[TILE]; return tile[0]; }", None),
        ("k.py", "def f(x, n_rows):\n    return TILE\n", "n_rows"),
        ("k.py", "def f(x, y):\n    return TILE\n", None),
    ],
)
def test_the_suggested_lines_load_or_else_there_are_none(file, function, expression):
    start = "constexpr int " * file.endswith("cpp")
    Path(file).write_text(f"{start}TILE = 4{';' * bool(start)}\n{function}\n")
    text = (
        "workloads = [{ rows = 1 }, { rows = 9 }]\n"
        f'constants.TILE = {{ file = "{file}", values = [4, 8] }}\n'
        "constants.FLAG = { current = 0, values = [0, 1] }\n"
        'command.run = "run {rows} {FLAG}"\n'
    )
    Path("x.toml").write_text(text)
    rule = suggested_rule(load_space(Path("x.toml")), "rows")
    assert rule.expression == expression
    if expression:
        Path("x.toml").write_text(text + rule.toml)
        space = load_space(Path("x.toml"))
        assert expressions(space) == {"TILE": expression} and not space.warnings
    else:
        assert not rule.toml and rule.obstacle.startswith(f"{file}:")
        Path("x.toml").write_text(text + '[rule]\nby = "rows"\n')
        with pytest.raises(tuner.InputError, match="can have no rule"):
            load_space(Path("x.toml"))


def test_a_port_needs_no_expression():
    shutil.copytree(SHIPPED / "ops/sdot", "sdot")
    Path("x.toml").write_text(
        'op = "sdot"\nsoc = "ascend910b4"\nworkloads = [{ n = 8 }, { n = 80000 }]\n'
        'constants.DEFAULT_VECTOR_NUM.values = [8, 40]\nrule.by = "n"\n'
    )
    assert expressions(load_space(Path("x.toml"))) == {"DEFAULT_VECTOR_NUM": "workload.n"}
