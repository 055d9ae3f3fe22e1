"""Which failures of a tiling test are mere pins, on tests that are built and run."""

import re
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import replace_text
from tests.writeback.tested_op import OP, TESTS, TILING, after, before, lay_out_op, line_of
from tuner.plan.load import load_planner
from tuner.plan.tiling_tests import SuiteResult
from tuner.records import Site
from tuner.source import edit
from tuner.writeback import hunks
from tuner.writeback.expectations.literals import literals
from tuner.writeback.expectations.sources import Sources
from tuner.writeback.expectations.syntax import Syntax
from tuner.writeback.expectations.update import HeldBack, updated

pytestmark = pytest.mark.usefixtures("folder")

# A tile of 1024 elements becomes one of 4096, or of half a core's share.
PINS = """
// 这些常量与算子一致
constexpr int64_t kTileBytes = «4 * 1024|16 * 1024»;
constexpr int64_t kCeiling = «4096|16384»;  // TILE_BYTES
#define WIDE_TILE «0x400|0x1000»

TEST(Pins, Copies) {
    EXPECT_EQ(Tile(65536).data.tileElements, kTileBytes / 4);
    EXPECT_LE(Tile(65536).data.tileElements * 4, kCeiling);
}

TEST(Pins, Plain) {
    const Plan plan = Tile(65536);
    ASSERT_EQ(plan.data.tileElements, «1024L|4096L»);  // at most 1024
    ASSERT_EQ(«1|2», plan.key);
    ASSERT_EQ(plan.data.tileElements, WIDE_TILE);
    EXPECT_EQ(Tile(2048).data.tileElements, 1024);
    EXPECT_EQ(Tile(1024).data.elements, 1024);
}

static void Expect(int64_t length, int64_t tile = «1024|4096») {
    const int32_t got = Tile(length).data.tileElements;
    EXPECT_EQ(got, static_cast<int32_t>(tile)) << tile;
}

TEST(Pins, Arguments) {
    Expect(65536);
    Expect(2048, 1024);
    Expect(4096,
           «1024|2048»);
}

TEST(Pins, Strings) {
    std::string data = "65536 "
                       "65536 «1024|4096» ";
    ExecuteTestCase(Call(65536, 1), ge::GRAPH_SUCCESS, «1|2», data, {0});
}

TEST(Pins, Lists) {
    const auto data = Tile(4096).data;
    const std::vector<int64_t> got{data.coreElements, data.tileElements};
    const std::vector<int64_t> wanted{4096,  «1024u|2048u»};
    EXPECT_EQ(got, wanted);
}

struct Row {
    const char* name;
    int64_t length, tile;
};

TEST(Pins, Loop) {
    for (const Row& row : std::vector<Row>{{"a", 1024, 512}, {"b", 2048, 1024},
                                           {"c", 4096, «1024|2048»}, {"d", 9000, «1024|4096»}}) {
        ASSERT_EQ(Tile(row.length).data.tileElements, row.tile);
    }
}

class Table : public testing::TestWithParam<Row> {};
static const Row rows[] = {
    {"a", 2048, 1024},
    {.name = "b", .length = 4096, .tile = «1024|2048»},
    {"c", 65536, «1024|4096»},
};
TEST_P(Table, Rows) { EXPECT_EQ(Tile(GetParam().length).data.tileElements, GetParam().tile); }
INSTANTIATE_TEST_SUITE_P(All, Table, testing::ValuesIn(rows));
"""
OTHERS = """
TEST(Held, Bound) { EXPECT_LE(Tile(65536).data.tileElements, 1024); }
TEST(Held, Boolean) { EXPECT_TRUE(Tile(65536).data.tileElements == 1024); }
TEST(Held, Remainder) { EXPECT_EQ(3072 % Tile(65536).data.tileElements, 0); }
TEST(Held, Variable) { auto rest = 3072 % Tile(65536).data.tileElements; EXPECT_EQ(rest, 0); }
static int64_t Tiles(const Plan& plan) { return plan.data.elements / plan.data.tileElements; }
TEST(Held, Helper) { EXPECT_EQ(Tiles(Tile(65536)), 64); }
TEST(Held, Computed) { EXPECT_EQ(Tile(65536).data.tileElements, Tile(2048).data.tileElements); }
TEST(Held, Input) { const int n = 1024; EXPECT_EQ(Tile(8 * n).data.tileElements, n); }
static void Both(int64_t n) { EXPECT_EQ(Tile(n * 8).data.tileElements, n); }
TEST(Held, Argument) { Both(1024); }
TEST(Held, Limit) { int n = 1024; EXPECT_EQ(Tile(9000).data.tileElements, n); EXPECT_GE(n, 1); }
TEST(Held, Refusal) { ExecuteTestCase(Call(3000, 1), 0, 1, "3000 3072 1024 ", {0}); }
TEST(Held, Status) { TilingInfo i; int ret = ExecuteTiling(Call(3000, 1), i); EXPECT_EQ(ret, 1); }
TEST(Held, Crash) { Tile(3000); }
constexpr int64_t kNarrowKey = 1;
TEST(Held, NamedKey) { EXPECT_EQ(Tile(65536).key, kNarrowKey); }
TEST(Held, TileIs4096Bytes) { EXPECT_EQ(Tile(65536).data.tileElements, 1024); }
constexpr int64_t kShared = 1024;
TEST(Shared, Moves) { EXPECT_EQ(Tile(65536).data.tileElements, kShared); }
TEST(Shared, Differs) { EXPECT_EQ(Tile(4096).data.tileElements, kShared); }
"""
CAUSES = {
    "Held.Bound": "not an equality",
    "Held.Boolean": "not an equality",
    "Held.Remainder": "an invariant",
    "Held.Variable": "an invariant",
    "Held.Helper": "an invariant",
    "Held.Computed": "not a literal",
    "Held.Input": "also an input",
    "Held.Argument": "also an input",
    "Held.Limit": "also a bound",
    "Held.Refusal": "not a literal|status",
    "Held.Status": "a status",
    "Held.Crash": "crashed",
    "Held.NamedKey": "names a tiling key",
    "Held.TileIs4096Bytes": "named after TILE_BYTES being 4096",
    "Shared.": "shares the literal",
}


def updater(text, encoding="utf-8"):
    """A function that updates the cases whose names start so, for a larger TILE_BYTES."""
    lay_out_op()
    replace_text(
        TILING,
        "    workspaces[0] = 0;",
        "    workspaces[0] = 0;\n    context->SetTilingKey(tiling->tileElements > 2048 ? 2 : 1);\n"
        "    if (tiling->elements == 3000 && TILE_BYTES > 4096) return ge::GRAPH_FAILED;",
    )
    TESTS.write_bytes(text.encode(encoding))
    [suite] = load_planner(OP).tiling_tests(())
    [larger] = edit.prepare([(Site(TILING, "TILE_BYTES"), 16384)])
    was = suite.run({})
    assert was.cases
    assert not any(case.failures for case in was.cases)

    @cache
    def run(*changed):
        return suite.run({TILING.resolve(): larger.after, **dict(changed)})

    def update(start=""):
        def only(result):
            return SuiteResult(tuple(c for c in result.cases if c.name.startswith(start)), {})

        sources = Sources(suite.files)
        return updated(sources, larger.changes, only(was), lambda new: only(run(*new.items())))

    return update


@pytest.mark.slow
def test_each_pin_is_updated_in_its_style_and_nothing_else():
    done = updater(before(PINS).replace("\n", "\r\n"), "gbk")()
    assert [*done.contents.values()] == [after(PINS).replace("\n", "\r\n").encode("gbk")]
    assert len(done.updates) == PINS.count("«")
    listed = {(update.line, update.test, update.old, update.new) for update in done.updates}
    assert listed >= {
        (line_of("kCeiling =", PINS), "copy of TILE_BYTES", "4096", "16384"),
        (line_of("wanted{", PINS), "Pins.Lists", "{4096, 1024}", "{4096, 2048}"),
        (line_of('{"c", 65536', PINS), "All/Table.Rows/2", "1024", "4096"),
    }
    notes = "\n".join(done.notes)
    assert "Pins.Plain moves from the tiling key 1 to 2" in notes
    assert re.search(rf"still states the old value: .*:{line_of('at most', PINS)}$", notes)


@pytest.mark.slow
def test_any_other_failure_holds_the_patch_back_and_names_its_line():
    update = updater(before(OTHERS))
    for name, cause in CAUSES.items():
        with pytest.raises(HeldBack, match=cause) as held:
            update(name)
        text = {"Held.Argument": "void Both", "Shared.": "Differs"}.get(name)
        line = line_of(text or f"TEST({name.replace('.', ', ')})", OTHERS)
        assert f"{TESTS}:{line}: {name}" in str(held.value)


def reach_of(text):
    """Of the number 77."""
    file = Path("test.cpp")
    sources = Sources({file: f"TEST(A, B) {{}}\n{text}".encode()})
    [syntax] = sources.flow.users(Syntax(file, b""))
    [literal] = (each for each in literals(syntax) if each.value == 77)
    return sources.reach(literal)


@pytest.mark.parametrize(
    "text",
    [
        "TEST(S, T) { auto [n, t] = std::make_tuple(5, 77); EXPECT_EQ(Run(n), t); }",
        "TEST(S, T) { std::map<int, int> m{{5, 77}}; for (auto& p : m) EXPECT_EQ(Run(p.first), "
        "p.second); }",
        "TEST(S, T) { auto check = [&](int n, int t) { EXPECT_EQ(Run(n), t); }; check(5, 77); }",
        "#define CHECK(n, t) EXPECT_EQ(Run(n), t)\nTEST(S, T) { CHECK(5, 77); }",
        "#define CHECK(n) EXPECT_EQ(Run(n), t)\nTEST(S, T) { int t = 77; CHECK(5); }",
        "struct C { int n; int t; }; TEST(S, T) { C c; c.t = 77; EXPECT_EQ(Run(c.n), c.t); }",
        "int Wanted() { return 77; } TEST(S, T) { EXPECT_EQ(Run(5), (size_t)Wanted()); }",
        "TEST(S, T) { int t[] = {3, 77}; for (int i = 0; i < 2; ++i) EXPECT_EQ(Run(i), t[i]); }",
        "void F(int t) { EXPECT_EQ(Run(5), t); } TEST(S, T) { std::thread(F, 77).join(); }",
    ],
)
def test_a_literal_is_followed_to_its_equality(text):
    reach = reach_of(text)
    assert [(r.exact, r.is_equality, r.side) for r in reach.readers] == [(True, True, 1)]
    assert reach.input is None


@pytest.mark.parametrize(
    "text",
    [
        "struct I { int cores; }; TEST(S, T) { I i{77}; EXPECT_EQ(Run(&i), i.cores); }",
        "TEST(S, T) { I i; auto p = Make(&i); i.cores = 77; EXPECT_EQ(Run(p), i.cores); }",
        "struct I { int cores = 77; }; TEST(S, T) { I i; EXPECT_EQ(Run(&i), i.cores); }",
        "TEST(S, T) { int n = 77; Shape s = {{n}, {n}}; EXPECT_EQ(Run(s), n); }",
        "TEST(S, T) { int n = 77; std::ostringstream o; o << n; EXPECT_EQ(Run(o.str()), n); }",
        "TEST(S, T) { int n = 77; EXPECT_EQ(Run(std::to_string(n)), n); }",
        "TEST(S, T) { int n = 77; EXPECT_EQ(Run(rows * n), n); }",
        "int N() { return 77; } TEST(S, T) { int m = rows * N(); EXPECT_EQ(Run(m), N()); }",
        "#define RUN() Run(n)\nTEST(S, T) { int n = 77; EXPECT_EQ(RUN(), n); }",
        "void Set(P& p, int n) { p.n = n; } TEST(S, T) { int n = 77; Set(p, n); }",
        "TEST(S, T) { int n = 77; Shape s; for (int i = 0; i < n; ++i) s.Add(i); Run(s); }",
    ],
)
def test_a_literal_that_may_reach_the_tiling_is_an_input(text):
    assert reach_of(text).input


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.data())
def test_a_string_over_several_lines_takes_any_new_text(data):
    texts = st.text(' 019-,"\\a', max_size=12)
    old, new = data.draw(st.lists(texts, min_size=1, max_size=4)), data.draw(texts)
    quoted = ('"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", part)) for part in old)
    source = ("auto s = " + "\n         ".join(quoted) + ";\nint x;\n").encode()
    [literal] = literals(Syntax(Path("t.cpp"), source))
    written = edit.splice(source, literal.pieces(new))
    assert [each.value for each in literals(Syntax(Path("t.cpp"), written))] == [new]
    assert hunks.with_lines(source, hunks.replaced_lines(source, written)) == written


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from('( ) { } [ ] < > , ; = . :: 7 x f for : return " #'.split(" "))))  # noqa: SIM905
def test_no_text_breaks_the_reading(words):
    file = Path("t.cpp")
    sources = Sources({file: ("TEST(A, B) { int x = 7; " + " ".join(words)).encode()})
    [syntax] = sources.flow.users(Syntax(file, b""))
    assert [sources.reach(literal) for literal in literals(syntax)]
