"""A profile gives a compiled operator's workloads, and fills its space."""

import codecs
import tomllib
from pathlib import Path

import pytest

from tests.cli.test_import import profile, run, workloads
from tests.plan.ascendc.scale_rows import CASES, SOC, lay_out_operator
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.space.load import load_space
from tuner.timings.importing.compiled import profiled_workloads
from tuner.timings.importing.profile import read_profile

__all__ = ["run"]

pytestmark = pytest.mark.usefixtures("folder")

SPACE = Path("search_spaces/scaling.toml")
TOP = '# Mine.\nop = "../scale_rows"  # the operator\n'
CONSTANTS = "\n# Why these.\n[constants.CORES]\nvalues = [4, 8]  # no more\n"
SMALL = 'shape = [8], dtype = "float32", attrs = { check = "columns" }'
FORMS = {
    "lines": f"workloads = [\n  # The least.\n  {{ {SMALL} }},  # tiny\n]\n",
    "line": f"workloads = [{{ {SMALL} }}]  # tiny\n",
    "tables": "[[workloads]]  # tiny\n" + SMALL.replace(", ", "\n") + "\n",
    "auto": 'workloads = "auto"  # tiny\n',
    "none": "",
}


def launch(us, rows, columns, scales=None, name="aclnnScaleRows_ScaleRowsAiCore_ScaleRows"):
    shapes = f'"{rows},{columns};{scales or columns};2"'
    return [name, us, shapes, "FLOAT16;FLOAT;INT64", f'"{rows},{columns}"', "FLOAT16"]


def completed(rows, columns, weight):
    x = {"shape": [rows, columns], "dtype": "float16"}
    inputs = [x, {"shape": [columns]}, {"shape": [2], "values": [rows, columns]}]
    return {"inputs": inputs, "attrs": {"check": "columns", "row_size": columns}, "weight": weight}


@pytest.fixture
def file(folder):
    lay_out_operator({"cases.csv": CASES})
    SPACE.parent.mkdir()
    return profile(launch(5, 4, 64), launch(30, 16, 512), launch(2.5, 4, 64), launch(9, 4, 64, 3))


@pytest.mark.parametrize("form", FORMS)
def test_a_space_is_filled_and_keeps_all_else(run, file, form):
    SPACE.write_text(TOP + FORMS[form] + CONSTANTS)
    done = run(file, "--op=scaling", "--out", SPACE)
    assert "2 workloads from the profile" in done.out
    assert "left out 1 row (9.00 us)" in done.err and "check, row_size come from" in done.err
    text = SPACE.read_text()
    assert text.startswith(TOP) and text.count("# tiny") == (form != "none")
    assert CONSTANTS.lstrip() in text and ("# The least." in text) == (form == "lines")
    *others, first, second = tomllib.loads(text)["workloads"]
    assert [first, second] == [completed(16, 512, 30), completed(4, 64, 7.5)]
    assert len(others) >= (16 if form in ("auto", "none") else 1)
    assert all(each["holdout"] for each in others)
    assert {w.weight for w in load_space(SPACE).workloads if not w.holdout} == {30, 7.5}
    run(file, "--op", SPACE, "--out", SPACE)
    assert SPACE.read_text() == text


def test_weights_of_the_user_other_operators_and_other_chips_are_left_alone(run, file):
    kept = [f"{SMALL}, weight = 3", f'{SMALL}, _op = "../other"', f'{SMALL}, _socs = "ascend950"']
    listed = "".join(f"  {{ {each} }},\n" for each in kept)
    before = f"{TOP}workloads = [\n{listed}]\n{CONSTANTS}".replace("\n", "\r\n")
    SPACE.write_bytes(codecs.BOM_UTF8 + before.encode())
    assert "3 kept" in run(file, "--op=./scale_rows", "--soc", SOC, "--out", SPACE).out
    data = SPACE.read_bytes()
    assert data.startswith(codecs.BOM_UTF8 + before[: before.index("\n]")].encode())
    assert data.count(b"\n") == data.count(b"\r\n")

    run(profile(launch(11, 4, 64)), "--op=scaling", "--soc", SOC, "--out", SPACE)
    added = tomllib.loads(SPACE.read_text("utf-8-sig"))["workloads"][3:]
    assert [(w["weight"], w["_socs"]) for w in added] == [(us, ["ascend910b"]) for us in (30, 11)]


def test_a_space_is_untouched_if_it_cannot_be_filled(run, file):
    SPACE.write_text(text := TOP + FORMS["line"] + CONSTANTS)
    Path("other/op_host").mkdir(parents=True)
    assert "its `op` is not other" in run(file, "--op=./other", "--out", SPACE, status=2).err
    assert "another file" in run(file, "--op=scaling", "--timings", "--out", SPACE, status=2).err
    refused = profile(launch(9, 4, 64, 3))
    assert "no launch can be used" in run(refused, "--op=scaling", "--out", SPACE, status=2).err
    assert SPACE.read_text() == text


def test_attributes_that_are_given_win_over_those_of_the_cases(run, file):
    done = run(file, "--op=./scale_rows", "--field", 'attrs={ check = "nothing" }')
    assert [each["weight"] for each in workloads(done)] == [30, 9, 7.5]
    assert all(each["attrs"] == {"check": "nothing"} for each in workloads(done))


def test_a_discovery_takes_the_kernels_of_the_operator_and_of_no_namesake(file):
    op = CompiledPlanner(Path("scale_rows"), ())

    def weights(*names):
        rows = (launch(2**number, 4, 64, name=name) for number, name in enumerate(names))
        launches = read_profile([profile(*rows)]).launches
        return [each["weight"] for each in profiled_workloads(launches, op, SOC)]

    assert weights(f"ScaleRows_{'a' * 32}_1", "ScaleRowsGrad", "scale_rows") == [5]
    assert weights("ScaleRows_ND_FP16_1", "ScaleRows_grad", "ScaleRows_ND_BF16_1") == [5]
    assert weights("ScaleRows_grad", "aclnnScaleRows_CastAiCore_Cast") == []
