from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tuner
from tuner.records import Site
from tuner.source import edit

pytestmark = pytest.mark.usefixtures("folder")

FILE = Path("tiling.cpp")


def rewritten(source, new, **options):
    FILE.write_bytes(source.encode("latin-1"))
    tuner.set_constants(FILE, {"A": new}, **options)
    return FILE.read_bytes().decode("latin-1")


@pytest.mark.parametrize(
    "source",
    [
        "const int B = f<1, 2>(3, 4), *p, A = @, C{7};",
        "static const unsigned long A(@);",
        "template <int A = 7> struct S; void f(int A = 7); int A = {@};",
        "template <> const int S<float>::A = (int)@;",
        "enum class E : uint8_t { B,\n#if X\n A = @\n#else\n C = 7\n#endif\n};",
        "// \\\nint A = 7;\n#define A \\\r\n (@u) // x",
        '#error don\'t\nauto s = u8R"(")"; [[maybe_unused]] auto A = size_t{@};',
        'auto s = "\x95\x5c"; int A __attribute__((unused)) = @; // \x95\x5c\n',
        "#define DECLARE(x) constexpr int A = @;",
        "class C { public: static constexpr Index A = @; }; void f() { c.A = 7; return A = 7; }",
    ],
)
def test_the_one_definition_is_found(source):
    assert rewritten(source.replace("@", "7"), 12) == source.replace("@", "12")


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("0x1c00UL", 10880, "0x2a80UL"),
        ("0xFFFF'FFFF", 0xABCDE, "0xA'BCDE"),
        ("017", 8, "010"),
        ("8U * 1024U", 100, "100U"),
        ("(1UL << 10)", 3000, "(3000UL)"),
        ("2 * 1024 * 1024", 1 << 32, "4294967296"),
        ("2L * 1024 * 1024", 1 << 32, "4096L * 1024 * 1024"),
        ("int64_t(2) * 1024", 4096, "int64_t(4) * 1024"),
        ("int64_t(2) * 1024", 5, "int64_t(5)"),
        ("(uint8_t)2 * 1024", 1 << 20, "1048576"),
        ("0x10", -(1 << 31), "-2147483648"),
    ],
)
def test_the_style_stays_where_it_keeps_the_meaning(before, new, after):
    assert rewritten(f"int64_t A = {before};", new) == f"int64_t A = {after};"


@pytest.mark.parametrize(
    ("source", "new", "cause"),
    [
        ("const size_t A = 1;", -1, "does not fit size_t"),
        ("using Small = unsigned char; const Small A = 1;", 256, "does not fit"),
        ("enum E : int8_t { A = 1 };", 128, "does not fit int8_t"),
        ("auto A = static_cast<short>(1);", 40000, "does not fit short"),
        ("#define A 1U", -1, "unsigned"),
        ("std::vector<int> A(4);", 2, "not declared as a number"),
        ("const Shape A = {1};", 2, "not declared as a number"),
        ("int rows = A;", 2, "name the header that defines it"),
        ("enum { A };", 2, "no literal"),
        ("enum E { B A = 4; };", 2, "not defined"),
        ("int A =\n#if X\n1\n#else\n2\n#endif\n;", 3, "preprocessor"),
        ("int rows = min(n, 4095);", 3, "bare literal there, reach it with `at`"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(source, new, cause):
    with pytest.raises(tuner.InputError, match=cause):
        rewritten(source, new)
    assert FILE.read_text() == source


def test_an_occurrence_picks_a_side_of_an_if():
    source = "#if X\n#define A 1\n#else\nconst int A = %d;\n#endif\n"
    assert rewritten(source % 1, 2, occurrence=2) == source % 2


def test_only_comments_next_to_the_constant_are_warned_of(caplog):
    rewritten("int B = 1; // 512\n// 512B\n// 5120\nint A = 512; /* 0x200 */\n// 512\n", 8)
    assert [text.split(": ")[0] for text in caplog.messages] == ["tiling.cpp:2", "tiling.cpp:4"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    literal=st.sampled_from(["7", "-7", "0xFFL", "0b1'0", "1'000", "4 * 1024", "1 << 5", "07"]),
    form=st.sampled_from(["int64_t A = @;", "#define A (@)", "enum : long { A = @ };"]),
    new=st.integers(1 - 2**63, 2**63 - 1) | st.integers(-(2**23), 2**23).map(lambda n: n * 1024),
    noise=st.binary().map(lambda data: data.translate(None, b'\\"\r\n').decode("latin-1")),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_any_value_reads_back_and_no_other_byte_moves(literal, form, new, noise, end):
    head, tail = form.split("@")
    head, tail = f'// {noise}{end}auto s = "{noise}";{end}{head}', f"{tail} // A = 1{noise}"
    after = rewritten(head + literal + tail, new)
    assert after.startswith(head) and after.endswith(tail)
    assert edit.value_of(Site(FILE, "A")) == new
