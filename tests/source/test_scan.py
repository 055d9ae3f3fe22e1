import tomllib
from pathlib import Path

import pytest

from tests.support import cli, json_lines
from tuner.session.workspace import draft_space
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("folder")

CPP = """
enum class Mode { kSafe, kFast, kCount };
constexpr Mode kMode = Mode::kFast;
constexpr float kFill = 0.5f;
constexpr bool kFetch = true;
const char* kCodec = "lz4";
const char* kUsage = "usage: bench N";
#define VERSION "v1"
using Sum = double;
using Rows = std::vector<Sum>;
void f() { bool done = false; done = true; auto mode = other; }
"""
PYTHON = """
__author__ = "me"
DTYPE = tl.float16
WARPS = None
def f():
    label = "rows"
"""


def test_a_scan_lists_what_may_be_tuned_and_all_lists_the_rest():
    Path("k.h").write_text(CPP)
    Path("k.py").write_text(PYTHON)
    found = {each["name"]: each for each in json_lines(cli("scan", ".", "--json").stdout)}
    assert {name: (f["value"], f["type"]) for name, f in found.items() if f["writable"]} == {
        "kMode": ("Mode::kFast", "choice"),
        "kFill": (0.5, "float"),
        "kFetch": (True, "bool"),
        "kCodec": ("lz4", "choice"),
        "Sum": ("double", "choice"),
        "DTYPE": ("tl.float16", "choice"),
        "WARPS": ("None", "choice"),
    }
    every = cli("scan", ".", "--all").stdout
    assert 'k.h:7: kUsage = "usage: bench N"' in every and "done = false" in every


@pytest.mark.parametrize(
    ("source", "name", "values"),
    [
        ("#define USE_PREFETCH 1", "USE_PREFETCH", [0, 1]),
        ("#define LOOP 0\n#if LOOP\n#endif", "LOOP", [0, 1]),
        ("#define UNROLL 1\n#if UNROLL > 1\n#endif", "UNROLL", [1, 2, 4, 8]),
        ("int kMask = (1 << 8) - 1;", "kMask", [31, 63, 127, 255, 511, 1023, 2047]),
        ("int kPingPong = 2;", "kPingPong", [1, 2, 3]),
        ("int kHashLog = 14;", "kHashLog", [*range(11, 18)]),
        ("#define D 14\n#define M D\nchar t[1 << (M - 2)];", "D", [*range(11, 18)]),
        ("int N = 2; void f() { out << N; }", "N", [1, 2, 4, 8, 16]),
        ("int BUFFER_NUM = 2;", "BUFFER_NUM", [1, 2, 3]),
        ("int kFillPercent = 90;", "kFillPercent", [70, 80, 85, 90, 95, 100]),
        ("int kAlignment = 32;", "kAlignment", [8, 16, 32, 64, 128]),
        ("uint8_t kRows = 64;", "kRows", [1, 2, 4, 8, 16, 32, 64, 128]),
        ("float kLoad = 0.8f;", "kLoad", [0.4, 0.6, 0.8, 0.9]),
        ("double kScale = 4;", "kScale", [2.0, 3.0, 4.0, 5.0, 6.0, 8.0]),
        (CPP, "kFetch", [False, True]),
        (CPP, "kMode", ["Mode::kSafe", "Mode::kFast"]),
        (CPP, "Sum", ["float", "double"]),
        (CPP, "kUsage", ["usage: bench N"]),
        ("class M(enum.Enum):\n  A = 1\n  B = 2\nmode = M.B", "mode", ["M.A", "M.B"]),
    ],
    ids=range(19),
)
def test_a_draft_suggests_values_that_make_sense(source, name, values):
    file = Path("k.py" if source.startswith("class") else "k.h")
    file.write_text(source)
    text = draft_space([file], [name], Path("draft.toml"))
    assert repr(tomllib.loads(text)["constants"][name]["values"]) == repr(values)
    assert load_space(Path("draft.toml")).current[0] in values
