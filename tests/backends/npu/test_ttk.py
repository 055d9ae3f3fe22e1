"""The test kit as the launcher, with its stand-in and a library that holds LerpClamp."""

import json
import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from pathlib import Path

import pytest

from tests.support import cli, replace_text
from tests.toolchain import kit
from tuner.backends.npu.ttk.cases import Case, row_of
from tuner.backends.protocol import BackendOptions, BuildRequest, Host
from tuner.backends.registry import create_backend
from tuner.errors import TunerError
from tuner.plan.ascendc.records import (
    Attribute,
    Call,
    Config,
    Definition,
    Parameter,
    Platform,
    Tensor,
)
from tuner.records import Device, Timing
from tuner.session.left_out import leave_out
from tuner.space.load import load_space
from tuner.store import documents
from tuner.store.discoveries import Discovery, discovery_file

OP = Path("library/blend/lerp_clamp")
SPACE = f"""op = "{OP}"
soc = "ascend910b4"
workloads = [
  {{ shape = [1000], dtype = "float16" }},
  {{ shape = [400000], dtype = "float32" }},
  {{ shape = [300, 3000], dtype = "float32", holdout = true }},
]
constants.TILE_BYTES.values = [4096, 8192, 16384]
"""


@pytest.fixture(autouse=True)
def _library(folder, monkeypatch):
    monkeypatch.delenv("ASCEND_RT_VISIBLE_DEVICES", raising=False)
    for name, value in kit.lay_out(folder).items():
        monkeypatch.setenv(name, value)
    Path("lerp.toml").write_text(SPACE)


@contextmanager
def measuring(more=""):
    """Gives a function from TILE_BYTES to the outcome of building and measuring it."""
    Path("lerp.toml").write_text(Path("lerp.toml").read_text() + more)
    options = BackendOptions(devices=(Device("3", "ascend910b4"),))
    backend = create_backend(load_space(Path("lerp.toml")), "npu", options)
    assert backend.l2 == "copied"
    (scratch := Path("scratch").resolve()).mkdir()
    backend.pack(scratch)
    backend.set_up(Host(scratch, os.environ, "ascend910b4"))

    def measure(value):
        built = backend.build(request := BuildRequest((value,)))
        return backend.measure(built, request, 0, "3") if hasattr(built, "tree") else built

    yield measure


def with_reference():
    (OP / "tests/assets").mkdir(parents=True)
    (OP / "tests/assets/golden.py").write_text('__golden__ = {"kernel": {"lerp_clamp": "f"}}\n')


def mark_as_discovered():
    (record := discovery_file(Path(), "lerp")).parent.mkdir()
    record.write_bytes(documents.encode(Discovery("lerp", str(OP), "device_only")))


def test_one_call_gives_each_workload_a_time_and_a_plan(folder):
    with_reference()
    with measuring() as measure:
        now, new = measure(4096), measure(16384)
    assert now.others.keys() == new.others.keys() == {1, 2}
    assert now.plan == new.plan and now.others[1].plan != new.others[1].plan
    assert new.others[1].samples_us[0] < 0.9 * now.others[1].samples_us[0]
    assert now.warning is new.warning is None
    first, second = kit.calls(folder)
    assert (first["device"], first["dump"], second["dump"]) == ("3", "in,out", "")
    assert not [*Path("kit/msprof/op").iterdir()]


@pytest.mark.parametrize(
    ("fault", "has_reference", "kind", "cause"),
    [
        ("wrong", True, "wrong", "12.5% against the reference result"),
        ("wrong", False, "wrong", "output 0 differs by more than 0.0001 from that of the current"),
        ("overrun", True, "wrong", "outside its tensors"),
        ("trap", False, "crash", "NO_OUTPUT"),
        ("died", True, "crash", "PROFILE_CRASH: Crashed at profiling stage"),
        ("skipped", True, "bad_time", "skipped it"),
        ("missing", True, "bad_time", "no row"),
    ],
)
def test_one_bad_row_fails_the_candidate(monkeypatch, fault, has_reference, kind, cause):
    if has_reference:
        with_reference()
    monkeypatch.setenv("STAND_IN_TTK_FAULT", f"TILE_BYTES > 4096 and len(shape) > 1 and {fault!r}")
    with measuring() as measure:
        assert isinstance(measure(4096), Timing)
        failure = measure(8192)
    assert failure.kind == kind and cause in failure.cause
    assert failure.cause.startswith("shape=300,3000") and "bin_perf_us" in failure.output


def test_with_no_reference_rounding_passes_and_unchecked_outputs_are_told(monkeypatch):
    with_reference()
    monkeypatch.setenv(
        "STAND_IN_TTK_FAULT", "{8192: 'rounding', 16384: 'no dump'}.get(TILE_BYTES)"
    )
    with measuring("[npu]\ngolden = false") as measure:
        early, _, rounded, undumped = map(measure, (8192, 4096, 8192, 16384))
    assert rounded.warning is None
    assert "went unchecked" in early.warning and "went unchecked" in undumped.warning


def test_a_kit_that_lacks_some_flags_is_called_without_them(folder, monkeypatch):
    Path("python").write_text(
        '#!/bin/sh\ncase "$*" in *--dump*) echo "ttk: error: unrecognized arguments: '
        '--dump in,out" >&2; exit 2 ;; esac\nexec python3 "$@"\n'
    )
    Path("python").chmod(0o755)
    monkeypatch.setenv("TUNER_TTK_PYTHON", str(folder / "python"))
    with measuring() as measure:
        timing = measure(4096)
    assert isinstance(timing, Timing) and "went unchecked" in timing.warning
    assert timing.output.splitlines()[1].endswith("output_shapes,output_dtypes,attributes")


@pytest.mark.parametrize(
    ("fault", "is_generated", "left_out"),
    [
        ("shape == (1000,) and 'skipped'", True, ["shape=1000 dtype=float16"]),
        ("shape == (1000,) and 'skipped'", False, []),
        ("shape == (1000,) and 'overrun'", True, []),
        ("shape != (1000,) and 'missing'", True, []),
    ],
)
def test_only_a_few_generated_workloads_are_left_out(monkeypatch, fault, is_generated, left_out):
    monkeypatch.setenv("STAND_IN_TTK_FAULT", fault)
    with measuring() as measure:
        failure = measure(4096)
    space = replace(load_space(Path("lerp.toml")), generates_workloads=is_generated)
    assert [workload.label for workload in leave_out(space, failure)] == left_out


def test_a_build_must_install_the_operator_into_its_prefix(monkeypatch, folder):
    monkeypatch.setenv("ASCEND_OPP_PATH", str(folder / "opp"))
    monkeypatch.setenv(
        "TUNER_BUILD",
        'case $(grep "TILE_BYTES =" "$TUNER_OP"/op_host/*tiling.cpp) in *4096*) ;; '
        "*8192*) TUNER_CHIP=ascend950 sh build.sh ;; "
        '*) ASCEND_CUSTOM_OPP_PATH="$ASCEND_OPP_PATH" sh build.sh ;; esac',
    )
    with measuring() as measure:
        assert "left TUNER_PREFIX empty" in measure(4096).cause
        assert "no LerpClamp for ascend910b4, so the built-in" in measure(8192).cause
        with pytest.raises(TunerError, match="others use it"):
            measure(16384)


def test_the_copy_has_what_a_build_needs_and_no_more():
    for name in (".git/HEAD", "third_party/json/.git/HEAD", "out/CMakeCache.txt", "build/go.sh"):
        Path("library", name).parent.mkdir(parents=True)
        Path("library", name).touch()
    with measuring() as measure:
        assert isinstance(measure(4096), Timing)
    copied = {path.name for path in Path("scratch/snapshot/library").iterdir()}
    assert {"third_party", "build"} <= copied and not {".git", "out"} & copied


def test_other_operators_are_built_and_timed_too(folder):
    shutil.copytree(OP, other := OP.with_name("fade"))
    (other / "info.json").write_text((OP / "info.json").read_text().replace("lerp_clamp", "fade"))
    for file in (other / "info.json", *other.glob("op_*/*")):
        file.write_text(file.read_text().replace("LerpClamp", "Fade"))
    workload = f'{{ _op = "{other}", shape = [64], dtype = "float32" }}'
    replace_text("lerp.toml", "true },", f"true }}, {workload}")
    with measuring() as measure:
        assert len(measure(4096).others) == 3
    assert kit.calls(folder)[0]["cases"][-1]["op_name"] == "fade"


def test_a_case_has_a_place_for_every_parameter():
    kinds = {"xs": "dynamic", "bias": "optional", "pads": "required", "scale": "required"}
    inputs = tuple(Parameter(name, kind, ("float16",), ("ND",)) for name, kind in kinds.items())
    attributes = Attribute("axes", "list_int", None), Attribute("top", "float", None)
    config = Config(inputs, inputs[:1], {})
    listed, pads = (Tensor((0, 4), "float16", "NCHW"),), Tensor((2, 1), "int64", values=(1, 2))
    given = listed, (), (pads,), (Tensor((), "float32"),)
    call = Call(Platform("c", "a2", 1, 1, 1, 1), given, (listed,), ((1,), inf), False)
    case = Case(Definition("PadV2", attributes, {"c": config}), call)
    row = row_of(case, "n", case.default_name, {0: Path("甲"), 2: Path("b"), 3: Path("c")})
    assert row.pop("op_name") == "pad_v2" and all(map(str.isascii, row.values()))
    assert [eval(cell) for cell in [*row.values()][1:]] == [
        (((0, 4),), None, (2, 1), ()),
        (("float16",), "float16", "int64", "float32"),
        (("NCHW",), "ND", "ND", "ND"),
        (((0, 4),),),
        (("float16",),),
        (("NCHW",),),
        {"axes": [1], "top": inf, "pads": [[1], [2]]},
        ("甲", None, "b", "c"),
    ]


def test_the_doctors_report_has_the_kits_tables_without_the_operators_name(monkeypatch):
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", "not json")  # to spare its start
    printed = cli("doctor", "lerp.toml", "--report", status=1).stdout
    assert "ok       test kit" in printed and "within a run" not in printed
    text = Path("tuner-report.json").read_text()
    run = json.loads(text)["run"]
    assert run["samples_us"] and run["device_plan"] and run["host_plan"]["tiling_data"]
    assert "bin_perf_us" in text and "lerp" not in text.lower() and "blend" not in text


def test_what_is_missing_is_named(monkeypatch):
    monkeypatch.delenv("TUNER_BUILD")
    assert "or set TUNER_BUILD" in cli("tune", "lerp.toml", "--backend=npu", status=2).stderr
    Path("lerp.toml").write_text(f'{SPACE}[command]\nbuild = "make"\n[npu]\nlauncher = "ttk"')
    assert "needs a `run`" in cli("tune", "lerp.toml", "--backend=command", status=2).stderr
    shutil.rmtree("kit/ttk")
    assert "does not find the test kit" in cli("tune", "lerp.toml", status=1).stderr


@pytest.mark.slow
def test_a_night_on_two_socs_makes_one_call_for_each(folder, monkeypatch):
    monkeypatch.setenv("STAND_IN_SOC", "ascend910b3,ascend910b4")
    monkeypatch.setenv("STAND_IN_DEVICES", "2")
    fault = "'died' if shape == (7,) else TILE_BYTES == 16384 and 'wrong'"
    monkeypatch.setenv("STAND_IN_TTK_FAULT", fault)
    mark_as_discovered()
    replace_text("lerp.toml", "= [\n", '= [{ shape = [7], dtype = "float16" },\n')
    replace_text("lerp.toml", '"ascend910b4"', '["ascend910b3", "ascend910b4"]')
    night = json.loads(cli("nightly", "lerp.toml", "--backend=npu", "--json").stdout)
    assert (night["verdict"], night["evidence"]) == ("improved", "measured")
    assert night["chosen"] == {"TILE_BYTES": 8192}
    assert not any("unchecked" in warning for warning in night["warnings"])
    assert any("left out" in warning and "shape=7 " in warning for warning in night["warnings"])
    calls = kit.calls(folder)
    for device in "01":  # each meets the bad workload twice, and runs no other SoC's instead
        sizes = [len(call["cases"]) for call in calls if call["device"] == device]
        assert sizes[:3] == [4, 4, 3]
    calls = [call for call in calls if len(call["cases"]) < 4]
    assert {call["device"] for call in calls} == {"0", "1"}
    assert {len(call["cases"]) for call in calls[:6]} == {3}
    monkeypatch.delenv("TUNER_BUILD")
    cli("apply", "--run", night["run"], "--allow-untimed")
    assert "TILE_BYTES = 8192" in (OP / "op_host/lerp_clamp_tiling.cpp").read_text()


def test_a_night_skips_a_discovered_operator_of_other_chips(monkeypatch):
    monkeypatch.setenv("STAND_IN_SOC", "ascend310p3")
    mark_as_discovered()
    night = cli("nightly", "lerp.toml", "--backend=npu", "--workers=0", "--json").stdout
    assert "ascend310p3" in json.loads(night)["skipped"]
