"""A port beside its C++. Only the port is edited, so that all tests share one build."""

import shutil
from pathlib import Path

import pytest

import tuner
from tests.support import DATA, LERP_TILING, ROOT, cli, json_lines, replace_text, snapshot, tune
from tuner.errors import InputError
from tuner.plan.ascendc.records import Attribute, Config, Definition, Parameter
from tuner.space.drift.check import DriftCheck
from tuner.space.drift.fields import pairs
from tuner.space.drift.inputs import operator_workload
from tuner.space.load import load_space

TILING, KERNEL, SPACE = Path("port/tiling.py"), Path("port/kernel.py"), Path("lerp.toml")
TWIN = f'twins = [{{ file = "${{LIBRARY}}/{LERP_TILING}" }}]'
SMALLER_TILE = "-(-share // 2))", "-(-share // 4))"


@pytest.fixture
def port(folder, monkeypatch):
    shutil.copytree(DATA / "lerp_port", "port")
    shutil.copytree(ROOT / "ops/lerp_clamp", "ops/lerp_clamp")
    tuner.set_constants(LERP_TILING, {"MIN_ELEMENTS_PER_CORE": 1024, "TILE_BYTES": 4096})
    monkeypatch.setenv("LIBRARY", str(folder))
    SPACE.write_text(
        f"""op = "port"\nsoc = "ascend910b4"
workloads = [
    {{ shape = [1000], dtype = "float32" }},
    {{ shape = [1024, 1024], dtype = "float16" }},
]
[constants.MIN_ELEMENTS_PER_CORE]\nvalues = [1024]\n{TWIN}
[constants.TILE_BYTES]\nvalues = [1024, 2048, 3072, 4096, 6144, 8192, 16384]\n{TWIN}
"""
    )


def drift(*socs):
    return DriftCheck(load_space(SPACE, socs)).at_some_values()


def test_a_faithful_port_gets_no_warning_and_its_gain_is_written(port):
    assert drift().status == "none"
    verdict = tune(SPACE, apply=True, allow_modelled=True)
    assert (verdict.chosen["TILE_BYTES"], verdict.warnings) == (16384, ())
    assert "TILE_BYTES = 16384;" in LERP_TILING.read_text()


def test_drift_is_a_warning_of_the_run_and_its_modelled_gain_is_not_written(port):
    replace_text(TILING, *SMALLER_TILE)
    before = snapshot("port", "ops")
    done = cli("tune", SPACE, "--workers=0", "--apply", "--allow-modelled", "--json")
    [answer] = json_lines(done.stdout)
    told = (
        "the port has drifted from its C++ in ops/lerp_clamp: on shape=1000 dtype=float32, "
        "tile_elements is 256 in the port and 512 in the C++"
    )
    assert answer["verdict"] == "improved" and told in answer["withheld"]
    assert sum(warning.startswith(f"lerp: {told}") for warning in answer["warnings"]) == 1
    assert told in cli("apply", "--run", answer["run"], status=2).stderr
    assert snapshot("port", "ops") == before


def test_a_record_made_without_the_cpp_is_not_written_into_it_later(port, monkeypatch):
    replace_text(TILING, *SMALLER_TILE)
    with monkeypatch.context() as unset:
        unset.delenv("LIBRARY")
        assert drift() is None
        assert tune(SPACE, apply=True).verdict == "improved"
    assert "note: the port has drifted" in cli("check", SPACE).stdout
    assert "has drifted" in cli("apply", SPACE, "--allow-modelled", status=2).stderr
    assert "TILE_BYTES = 4096;" in LERP_TILING.read_text()


def test_the_doctor_warns_of_drift_and_keeps_the_plans_out_of_its_report(port, doctor):
    replace_text(TILING, *SMALLER_TILE)
    finding = doctor(SPACE, "--report", "sent.json")["lerp port"]
    assert finding["status"] == "warning" and "tile_elements is 256" in finding["detail"]
    report = Path("sent.json").read_text()
    assert '"warning"' in report and "tile_elements" not in report


def test_drift_under_the_chosen_values_alone_is_found(port):
    replace_text(TILING, "TILE_BYTES // size", "(TILE_BYTES + 512 * (TILE_BYTES > 9000)) // size")
    check = DriftCheck(load_space(SPACE))
    assert check.at([(1024, 8192)]).status == "none"
    assert "with TILE_BYTES=16384, tile_elements is 8448" in check.at([(1024, 16384)]).text


def test_drift_at_unlisted_sizes_alone_is_found(port):
    replace_text(TILING, "// share), 1)", "// share), 1) + (2000 < count < 5000)")
    assert "shape=3100 dtype=float32 on ascend910b4, cores is 5 in the port and 4" in drift().text


def test_a_constant_with_no_twin_is_not_taken_for_drift(port):
    SPACE.write_text(SPACE.read_text().removesuffix(f"{TWIN}\n"))
    assert drift().status == "none"


def test_a_field_that_the_operator_lacks_needs_the_hook(port):
    for file in (TILING, SPACE):
        replace_text(file, "dtype", "kind")
    assert drift().status == "unmatched" and "for the field kind; `operator_work" in drift().text
    hook = "\ndef operator_workload(w):\n    return {'shape': w.shape, 'dtype': w.kind}\n"
    KERNEL.write_text(KERNEL.read_text() + hook)
    assert drift().status == "none"
    replace_text(KERNEL, "w.kind", "w.sort")
    assert "kernel.py:14: AttributeError" in drift().text


def test_an_input_that_only_the_cpp_refuses_is_drift(port):
    hook = """
def operator_workload(w):
    end = w.shape if w.dtype == "float32" else [1]
    return {"inputs": [{"shape": w.shape, "dtype": w.dtype}, {"shape": end}]}
"""
    KERNEL.write_text(KERNEL.read_text() + hook)
    assert "dtype=float16, the port gives a plan, and the C++ refuses" in drift().text


def test_a_chip_that_the_cpp_is_not_registered_for_is_named(port):
    assert "not for ascend950pr_9589" in drift("ascend910b4", "ascend950pr_9589").text


@pytest.mark.parametrize("fault", ["source", "compiler"])
def test_cpp_that_cannot_be_built_is_no_error(port, monkeypatch, fault):
    if fault == "source":
        LERP_TILING.write_text("#error unfinished\n" + LERP_TILING.read_text())
    else:
        monkeypatch.setenv("CXX", "no-such-compiler")
    [answer] = json_lines(cli("tune", SPACE, "--workers=0", "--json").stdout)
    assert (answer["verdict"], answer["warnings"]) == ("improved", [])


def test_fields_are_matched_by_name_and_compared_as_the_cpp_holds_them():
    port = {"ub_factor": 8, "table": [1, 2], "scale": 0.1, "mode": "fast", "cores": 3, "own": 1}
    cpp = {"base": {"ubFactor": 9}, "table": [1, 2, 0], "scale": 0.10000000149, "mode": 1}
    found = {pair.name: pair.differs for pair in pairs(port, cpp | {"block_dim": 3})}
    assert found == {"ub_factor": True, "table": False, "scale": False, "cores": False}
    # Mixed kernels start more cores than blocks.
    assert pairs({"cores": 6, "block_dim": 3}, {"block_dim": 3}) == [("block_dim", 3, 3)]


def test_a_workloads_fields_reach_the_inputs_and_attributes_of_their_names():
    x = Parameter("x", "required", ("float16", "float32"), ())
    rest = Parameter("rowIds", "required", ("int32",), ()), x._replace(name="b", kind="optional")
    definition = Definition("Op", (Attribute("keepDims", "bool", False),), {})

    def given(**fields):
        return operator_workload(fields, {"fast": False}, definition, Config((x, *rest), (), {}))

    half = {"dtype": "float16"}
    assert given(n=7, fast=False, **half) == {"shape": (7,), "attrs": {}, **half}
    assert given(shape=(4, 2), row_ids_shape=(3,), keep_dims=True, **half) == {
        "inputs": [{"shape": (4, 2), **half}, {"shape": (3,)}, {}],
        "attrs": {"keepDims": True},
    }
    for unknown in ({"n": 7}, {"n": 7, "fast": True, **half}, {"rows": 2, "columns": 3, **half}):
        with pytest.raises(InputError):
            given(**unknown)
