from pathlib import Path

import pytest

import tuner
from tests.source.spaces import rewritten, space_of, write
from tests.support import cli, json_lines
from tuner.space.fingerprint import changes, fingerprint
from tuner.space.index import SpaceIndex
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    ("form", "old", "new", "written"),
    [
        ("float A = @;", "0.5f", 0.75, "0.75f"),
        ("float A = @;", "0.5F", 2.0, "2.0F"),
        ("float A{@};", "1.f", 2.0, "2.f"),
        ("float A = static_cast<float>(@);", ".5", 0.25, ".25"),
        ("float A = (float)@;", "0.50", 0.7, "0.70"),
        ("float A = @;", "1", 0.1, "0.1"),
        ("float A = @;", "3.0f / 4", 0.5, "0.5f"),
        ("double A = @;", "1e-3", 0.0025, "2.5e-3"),
        ("double A = @;", "1.0E+06L", 1e7, "1.0E+07L"),
        ("double A = @;", "0x1p-3", 0.375, "0x1.8p-2"),
        ("#define A (@)", "-0.5", 1e-30, "1.0e-30"),
        ("int A = @;", "1e6", 2000000, "2e6"),
        ("int A = @;", "4", 2.0, "2"),
        ("#define A @", "(1 << 12)", 8192, "(1 << 13)"),
        ("auto A = @;", "1ULL << 12", 1 << 40, "1ULL << 40"),
        ("auto A = @;", "1ULL << 12", 3000, "3000ULL"),
        ("auto A = @;", "size_t{1} << 12", 1 << 40, "size_t{1} << 40"),
        ("long A = @;", "1 << 12ULL", 1 << 40, "1099511627776ULL"),
        ("int A = @;", "64 << 10", 49152, "48 << 10"),
        ("bool A = @;", "false", True, "true"),
        ("bool A = @;", "1", False, "0"),
        ("bool A = @;", "true", 0, "false"),
        ("#define A @", "0", True, "1"),
        ("#define A @", "TRUE", False, "FALSE"),
        ("Mode A{@};", "Mode::kSafe", "Mode::kFast", "Mode::kFast"),
        ("int A = @;", "kSmall", "kLarge", "kLarge"),
        ("using A = @;", "unsigned long", "std::pair<int, int>", "std::pair<int, int>"),
        ("#define A @ // x", "inline", "__attribute__((hot))", "__attribute__((hot))"),
        ("#define A@\n", "", "inline", " inline"),
        ("const char* A = @;", '"lz4"', 'a"b\\', r'"a\"b\\"'),
        ("const char A[] = @;", 'u8"lz4"', '"zstd"', 'u8"zstd"'),
        ("auto A = std::string(@);", 'R"x(a)x"', 'b\\"c', 'R"x(b\\"c)x"'),
        ("#define A @ // x", '"a;b" ', "c", '"c" '),
        ("char A = @;", "'a'", "'", r"'\''"),
    ],
)
def test_cpp_keeps_its_form(form, old, new, written):
    assert rewritten("k.h", form.replace("@", old), new) == form.replace("@", written)


@pytest.mark.parametrize(
    ("old", "values", "written"),
    [
        ("1e-3", [1e-5], "1e-5"),
        ("1_000.5", [2.0], "2.0"),
        ("1", [0.5], "0.5"),
        ("2 ** 12", [8192], "2 ** 13"),
        ("10**6", [1000], "10**3"),
        ("2 ** 12", [3000], "3000"),
        ("tl.constexpr(1 << 4)", [64], "tl.constexpr(1 << 6)"),
        ("True", [False], "False"),
        ("None", ["None", "4"], "4"),
        ("4", ["4", "None"], "None"),
        ("64", [64, "auto"], '"auto"'),
        ("None", ["None", "zstd"], '"zstd"'),
        ("None", ["None", "float"], "float"),
        ("'auto'", ["auto", 4], "4"),
        ("'auto'", ["auto", "4"], "'4'"),
        ("'a'", ["a", "None"], "None"),
        ("None", ["None", "true"], "True"),
        ("tl.float16", ["tl.float32"], "tl.float32"),
        ("(64, 64)", ["(64,64)", "(32, 128)"], "(32, 128)"),
        ("'lz4'", ["it's"], r"'it\'s'"),
        ("'lz4'", ['"lz4"', '"zstd"'], "'zstd'"),
        ("'lz4'", ['"lz4"', "None"], "None"),
        ("r'a'", ["b\\"], r'"b\\"'),
        ('"""块"""', ["片"], '"""片"""'),
    ],
)
def test_python_keeps_its_form(old, values, written):
    assert rewritten("k.py", f"A = {old}  # x\n", values[-1], values) == f"A = {written}  # x\n"


def test_twins_spell_one_value_each_in_their_own_way():
    text = {
        "k.h": '#define F 0.1f\n#define B 1\nconst char* S = "lz4";\n',
        "k.py": "F = 1e-1\nB = True\nS = 'lz4'\n",
        "CMakeLists.txt": 'set(F 0.10)\noption(B "fetch" ON)\nset(S lz4)\n',
    }
    for name, source in text.items():
        Path(name).write_text(source)
    keys = {"F": ([0.1, 0.3], "F {}"), "B": ([False, True], '"fetch" {}'), "S": (["a"], "S {})")}
    twins = {
        key: [{"file": "k.py"}, {"file": "CMakeLists.txt", "at": at}]
        for key, (_, at) in keys.items()
    }
    space = space_of({k: {"file": "k.h", "values": keys[k][0], "twins": twins[k]} for k in keys})
    assert not [warning for warning in space.warnings if "twins" in warning]
    assert set(write(space, F=0.3, B=False, S="a").twin_values.values()) == {0.3, False, "a"}
    assert [Path(name).read_text() for name in text] == [
        '#define F 0.3f\n#define B 0\nconst char* S = "a";\n',
        "F = 3e-1\nB = False\nS = 'a'\n",
        'set(F 0.30)\noption(B "fetch" OFF)\nset(S a)\n',
    ]


@pytest.mark.parametrize(
    ("name", "source", "values", "warning"),
    [
        ("k.h", "int A = 1;", [0.5, 1], "A: 0.5 does not fit int"),
        ("k.h", "#define A 1", [0.5, 1], "it is an integer now, and 0.5 is not"),
        ("k.py", "A: int = 1", [0.5, 1], "A: 0.5 does not fit int"),
        ("k.h", "float A = 1;", [1e39], "does not fit float"),
        ("k.h", "bool A = true;", [1, 2], "2 is neither true nor false"),
        ("k.h", "int A = 1;", ['"a"', "1"], "is a string, and does not fit int"),
        ("k.h", "int A = 1;", ["fast"], "it is a number now"),
        ("k.h", 'auto A = "a";', ["a", "nullptr"], "nullptr is written as a string"),
        ("k.py", "A = B", ["B", "f("], "f( cannot be written"),
    ],
)
def test_a_value_that_the_source_cannot_hold_is_warned_of(name, source, values, warning):
    Path(name).write_text(source)
    assert warning in "".join(space_of({"A": {"file": name, "values": values}}).warnings)


def test_whole_values_for_a_float_are_floats():
    Path("k.h").write_text("float A = 0.5f;")
    space = space_of({"A": {"file": "k.h", "values": [1, 2]}})
    assert repr((space.current, space.constants[0].values)) == "((0.5,), (1.0, 2.0))"


@pytest.mark.parametrize(
    ("name", "data", "new", "cause"),
    [
        ("k.h", "int A = 1;".encode("utf-16"), 2, "it is UTF-16, not UTF-8 text"),
        ("k.h", "int A = 1;".encode("utf-16-be"), 2, "it is UTF-16"),
        ("k.py", "A = 1".encode("utf-32"), 2, "it is UTF-32"),
        ("k.h", b"\x7fELF\2\1\1\0\0\0", 2, "it is a binary file"),
        ("k.h", b"\n// int A = 1;", 2, "it is in a comment, on line 2"),
        ("k.py", b"S = '#define A 1'", 2, "it is in a string, on line 1; reach it with `at`"),
        ("k.h", b'DEFINE_int32(A, 1, "");', 2, "a macro's argument does, reach it with `at`"),
        ("k.py", b"f(A=1)", 2, "reach it with `at`"),
        ("k.h", b"#define A (64 KB)", 2, "is derived from KB; for a number in it, use `at`"),
        ("k.h", b"float A = B * 2;", 0.5, "is derived from B"),
        ("k.h", b"float A = sqrt(2.0);", 0.5, r"is sqrt\(2.0\), which is not a plain number"),
        ("k.h", b"int A = B * 2;", "C", "is derived from B"),
        ("k.h", b"int A = 1;", 0.5, "0.5 does not fit int"),
        ("k.h", b"int A = 64;", True, "is 64, which is neither true nor false"),
        ("k.py", b"A = 64", "fast", "fast is not a number"),
        ("k.py", b"A = 0.5", float("inf"), "inf has no literal"),
        ("k.py", b"A = 'a' 'b'", "c", "is not one plain string"),
        ("k.py", b"A = os.getenv('A')", "c", "is not a plain value"),
        ("Makefile", b"A = 1", 2, r"it is not C\+\+ or Python, .* use `at`"),
    ],
)
def test_a_refusal_names_its_cause(name, data, new, cause):
    Path(name).write_bytes(data)
    with pytest.raises(tuner.InputError, match=cause):
        tuner.set_constants(name, {"A": new})
    assert Path(name).read_bytes() == data


def test_set_takes_every_kind():
    Path("k.py").write_text("F = 0.5; B = True; S = 'a'; N = None; M = 'b'; E = Mode.A\n")
    done = cli("set", "k.py", "F=1", "B=false", "S=x y", "N=4", "M=None", "E=Mode.B", "--json")
    assert (
        Path("k.py").read_text() == "F = 1.0; B = False; S = 'x y'; N = 4; M = None; E = Mode.B\n"
    )
    assert json_lines(done.stdout)[0]["changes"][1]["old"] is True
    cli("set", "k.py", "S=z", "--expect", "x", status=2)
    cli("set", "k.py", "S=z", "--expect", "x y")
    cli("set", "k.py", "X=0.25", "--at", "F = {};")
    assert Path("k.py").read_text().startswith("F = 0.25; B = False; S = 'z';")


def test_a_fingerprint_leaves_out_only_what_some_space_tunes():
    source = 'float F = 0.5f, G = 1.5; bool B = true; int n = f(7); auto S = "a"; M N = X;'
    Path("k.h").write_text(source)
    Path("k.yaml").write_text("a: 1\nb: 2\n")
    ours = {"F": {"values": [0.75]}, "S": {"values": ["b"]}, "N": {"values": ["4"]}}
    ours = {key: {"file": "k.h"} | table for key, table in ours.items()}
    ours["Y"] = {"file": "k.yaml", "at": "a: {}", "values": [0.5]}
    space = space_of(ours)
    alone = fingerprint(space)
    theirs = {"B": {"values": [False]}, "R": {"values": [8], "at": "f({})"}}
    other = space_of({key: {"file": "k.h"} | table for key, table in theirs.items()}, "other")

    def changed(since):
        now = load_space(space.file)
        return list(changes(now, since, fingerprint(now), SpaceIndex()))

    before = fingerprint(write(space, F=0.75, S="b", N="4", Y=0.5))
    assert not changed(alone)
    write(other, B=False, R=8)
    Path("k.yaml").write_text("a: 0.5  # why\r\nb: 2")
    assert not changed(before)
    tuner.set_constants("k.h", {"G": 2.5})
    Path("k.yaml").write_text("a: 0.5\nb: 3\n")
    assert changed(before) == ["k.h: its code changed", "k.yaml: its code changed"]
