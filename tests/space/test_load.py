from pathlib import Path

import pytest

from tests.support import replace_text
from tuner import InputError
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("workspace")

FILE = Path("search_spaces/mine.toml")
GOOD = """\
op = "../ops/apply_ftrl"
soc = "ascend910b4"
constraints = ["MIN_ELEM_PER_CORE > 0"]

[constants.MIN_ELEM_PER_CORE]
values = [512, 256, 512]

[[workloads]]
shape = [64]
dtype = "float32"

[[workloads]]
shape = [8, 16]
dtype = "float16"
"""
VALUES = "values = [512, 256, 512]"
LAST = 'dtype = "float16"'


def loaded(old="", new="", socs=()):
    FILE.write_text(GOOD)
    replace_text(FILE, old, new)
    return load_space(FILE, socs)


def test_the_defaults():
    space = loaded()
    assert (space.name, space.backend, space.use_cache) == ("mine", "model", True)
    assert (space.min_gain, space.max_slowdown) == (0.01, 0.03)
    assert (space.current, space.constants[0].values) == ((512,), (256, 512))
    last = space.workloads[1]
    assert (last.label, last.size, last.weight) == ("shape=8,16 dtype=float16", 128, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("constraints", "constraint", "unknown key 'constraint'; did you mean 'constraints'?"),
        ("values", "valeus", "constants.MIN_ELEM_PER_CORE: unknown key 'valeus'; did you mean"),
        (VALUES, "values = [nan]", "CORE.values[#1]: expected a finite number, not nan"),
        (VALUES, "values = [[1]]", "CORE.values[#1]: expected a number, true, false or a text"),
        (VALUES, "values = [true, 2]", "CORE: its values mix numbers with `true` or `false`"),
        (VALUES, "low = 0.5\nhigh = 2", "CORE: a range of floats needs a `step`"),
        (VALUES, "values = []", "constants.MIN_ELEM_PER_CORE.values: List should have at least"),
        (VALUES, "low = 1", "constants.MIN_ELEM_PER_CORE: give `values`, or both"),
        (VALUES, "low = 9\nhigh = 1", "`low` (9) is above `high` (1)"),
        (VALUES, "low = 1\nhigh = 9\nstep = 0", "CORE: `step` must be above 0, not 0"),
        (VALUES, f"{VALUES}\nstep = 2", "but not both"),
        (VALUES, f'{VALUES}\nfile = "no.py"', "CORE: search_spaces/no.py: No such file"),
        (VALUES, f'{VALUES}\nfile = "${{NOT_SET}}/a.py"', "needs the variable NOT_SET"),
        (VALUES, f'{VALUES}\nname = "kCmpAlignElem"', "is derived from TYPE_SIZE_FP32"),
        (VALUES, f'{VALUES}\ntwins = [{{ file = "no.h" }}]', "twins[#1]: search_spaces/no.h: no"),
        (VALUES, f'{VALUES}\ntwins = ["a.h"]', "twins[#1]: expected a table"),
        (VALUES, f'{VALUES}\n[constants.B]\n{VALUES}\nname = "MIN_ELEM_PER_CORE"', "twice"),
        (".MIN_ELEM_PER_CORE", ".MIN_ELEM_CORE", "did you mean 'MIN_ELEM_PER_CORE'?"),
        (f"[constants.MIN_ELEM_PER_CORE]\n{VALUES}", "", "constants: missing"),
        ("ops/apply_ftrl", "ops/none", "op: ops/none: no such folder"),
        ("values = [", "current = 1\nvalues = [", "so it takes no `current`"),
        ("910b4", "910b44", "soc: unknown SoC 'ascend910b44'; did you mean 'ascend910b4'?"),
        ('soc = "ascend910b4"', "", "platform (no `soc` is set): vector_cores: missing"),
        ("ascend910b4", "host", "platform of host: vector_cores: missing"),
        ("soc =", 'name = "../up"\nsoc =', "name: '../up' cannot be the name of a folder"),
        ("soc =", "format = 2\nsoc =", "its format is 2, and this version reads 1"),
        ("soc =", 'backend = "gpu"\nsoc =', "backend: should be 'model',"),
        (
            "soc =",
            "soc",
            "not valid TOML: Expected '=' after a key in a key/value pair (at line 2",
        ),
        (LAST, 'dtpye = "float16"', "workloads[#2]: unknown key 'dtpye'; did you mean 'dtype'?"),
        (LAST, "", "workloads[#2]: dtype: missing"),
        ("[8, 16]", '"8,16"', 'workloads[#2]: shape: should be a list of integers, not "8,16"'),
        (LAST, f"{LAST}\nweight = 0", "workloads[#2].weight: should be greater than 0"),
        (LAST, f"{LAST}\nweight = nan", "workloads[#2].weight:"),
        (LAST, f"{LAST}\nhold_out = true", "did you mean 'holdout'?"),
        (LAST, f"{LAST}\nday = 2026-01-01", "workloads[#2].day"),
        ("dtype", "holdout = true\ndtype", "workloads: all are held out"),
        (LAST, f"{LAST}\n[platform]\nvector_core = 8", "platform: unknown key 'vector_core'"),
        (LAST, f"{LAST}\n[verdict]\nmin_gain = -1", "verdict.min_gain: should be greater"),
        (LAST, f"{LAST}\n[command]\nbuild = 'make'", "command.run: missing"),
        (LAST, f"{LAST}\n[npu]\nlauncher = 'ttk'", "npu.launcher: the test kit needs an `op`"),
        ("CORE > 0", "CORE >", "constraints[#1]: 'MIN_ELEM_PER_CORE >' is not an expression"),
        (
            "CORE > 0",
            "CORE > vector_core",
            "unknown name 'vector_core'; did you mean 'vector_cores'",
        ),
        (
            "CORE > 0",
            "CORE > shape[1]",
            "constraints[#1]: 'MIN_ELEM_PER_CORE > shape[1]' cannot be",
        ),
        ("CORE > 0", "CORE % 32", "is a number, not a condition"),
        ("CORE > 0", "CORE > dtype", "cannot be checked"),
    ],
)
def test_a_bad_space_gets_the_file_the_key_and_the_cause(old, new, message):
    with pytest.raises(InputError) as error:
        loaded(old, new)
    assert str(error.value).startswith(f"{FILE}: ")
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_a_file_saved_on_windows_reads_the_same():
    clean = loaded()
    FILE.write_bytes(("\ufeff# 切分\n" + GOOD).replace("\n", "\r\n").encode())
    saved = load_space(FILE)
    assert (saved.constants, saved.workloads) == (clean.constants, clean.workloads)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_named_as_the_cause(encoding):
    FILE.write_bytes(("# 切分\n" + GOOD).encode(encoding))
    with pytest.raises(InputError, match=r"mine\.toml:1: not UTF-8"):
        load_space(FILE)


def test_each_workload_is_put_on_each_soc_with_the_overrides():
    space = loaded(LAST, f"{LAST}\n[platform]\nub_bytes = 100000", ["ascend910b2", "ascend910b4"])
    assert [(w.platform["vector_cores"], w.platform["ub_bytes"]) for w in space.workloads] == [
        (48, 100000),
        (40, 100000),
    ] * 2
    assert space.workloads[0].label == "shape=64 dtype=float32 on ascend910b2"


def test_only_constants_is_required():
    FILE.write_text(
        '[constants.UB_FP32_SLOTS]\nvalues = [1]\nfile = "../ops/apply_ftrl/tiling.py"'
    )
    [workload] = load_space(FILE).workloads
    assert workload.fields == {}


def test_names_that_start_with_an_underscore_are_not_fields():
    workload = loaded(LAST, f'{LAST}\n_name = "decode"\n_size = 7\n_note = "x"').workloads[1]
    assert (workload.label, workload.size, list(workload.fields)) == (
        "decode",
        7,
        ["shape", "dtype"],
    )


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        (LAST, f"{LAST}\nrepeats = 3", "workloads[#2]: the op does not read repeats"),
        (VALUES, "low = 64\nhigh = 200\nstep = 64", "the steps miss `high`, and end at 192"),
        (LAST, f"{LAST}\n[platform]\nub_size = 1", "platform: nothing reads ub_size"),
        (LAST, f"{LAST}\n[verdict]\nmax_slowdown = 3", "verdict.max_slowdown: 3 means 300%"),
        ("> 0", "> 512", "the current constants break"),
        (VALUES, f'{VALUES}\ntwins = [{{ file = "${{HERE}}/b.py" }}]', "is 3, but MIN_ELEM_PER"),
    ],
)
def test_what_looks_wrong_but_can_run_is_a_warning(monkeypatch, workspace, old, new, warning):
    monkeypatch.setenv("HERE", str(workspace))
    Path("b.py").write_text("MIN_ELEM_PER_CORE = 3")
    [found] = loaded(old, new).warnings
    assert warning in found


def test_a_neighbour_in_utf_16_does_not_stop_a_space(folder):
    Path("k.h").write_text("#define A 1\nint a = A;\n")
    Path("resource.h").write_text("#define IDC_A 100\n", encoding="utf-16")
    Path("s.toml").write_text('constants.A = { file = "k.h", values = [1, 2] }\n')
    assert load_space(Path("s.toml")).current == (1,)
