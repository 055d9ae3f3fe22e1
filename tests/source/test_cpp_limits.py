"""The files here are long enough that reading one in quadratic time would hang the suite."""

from pathlib import Path

import pytest

import tuner
from tuner.records import Site
from tuner.source import edit
from tuner.source.runtime_constants import RuntimeConstant, read_at_runtime

pytestmark = pytest.mark.usefixtures("folder")

FILE = Path("tiling.cpp")


def lambdas(depth):
    return "auto f = [] {\n" * depth + "const int A = 7;" + "};" * depth


def test_nesting_up_to_the_limit_is_read():
    FILE.write_text(lambdas(99))
    assert edit.value_of(Site(FILE, "A")) == 7


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (lambdas(100), "line 101: declarations are nested more than 100 deep"),
        ("int a = {" * 20_000, "declarations are nested"),
        ("#define X " + "; int a = (" * 20_000, "declarations are nested"),
        ("\nint A = " + "a<" * 20_000, "line 2: template arguments are nested"),
    ],
    ids=range(4),
)
def test_deeper_nesting_is_refused(source, cause):
    FILE.write_text(source)
    with pytest.raises(tuner.InputError, match=cause):
        tuner.set_constants(FILE, {"A": 1})


@pytest.mark.parametrize(
    "rest",
    [
        'R"(' * 100_000,
        '"' + '\\"' * 30_000,
        "static_assert(" * 30_000,
        "static_assert(" + "B == 1 && (" * 3_000 + "1" + ")" * 3_001,
        "enum { B = 1" + "\n#if X" * 30_000 + "\n+ 1 };",
        "enum {" * 5_000,
        "int " + "*" * 100_000,
    ],
    ids=range(7),
)
def test_what_never_closes_is_read_once(rest):
    FILE.write_text(f"const int A = 7;\n{rest}")
    tuner.set_constants(FILE, {"A": 8})
    assert FILE.read_text() == f"const int A = 8;\n{rest}"


def test_a_long_chain_of_derived_constants_is_read_at_runtime():
    chain = "".join(f"static constexpr int A{n + 1} = A{n};" for n in range(1_000))
    data = f"struct S {{ static constexpr int A0 = 7; {chain} }};".encode()
    after = read_at_runtime({FILE: data}, [RuntimeConstant(Site(FILE, "A0"), "V", (1, 9))])[FILE]
    assert after.count(b"static inline const int A") == 1_001
