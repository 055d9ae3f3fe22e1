"""One space over several operators, and workloads that are for some SoCs only."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import tuner
from tests.support import ROOT, cli, replace_text, tune
from tuner.backends.model import model_key, models_of
from tuner.errors import InputError
from tuner.plan.planner import Planner
from tuner.plan.shared import SharedPlanner
from tuner.records import Failure
from tuner.space.fit import fit
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("folder")

SHARED = Path("lib/common/share.h")
SMALL = '{ shape = [30000], dtype = "float32" }'
OF_FADE = '{ _op = "../lib/fade", shape = [30000], dtype = "float32", holdout = true }'


def lay_out(*workloads, top='soc = "ascend910b4"', share="SHARE", tile="4096", chip="910b"):
    """LerpClamp and a copy, Fade, take their least share from one header."""
    SHARED.parent.mkdir(parents=True, exist_ok=True)
    SHARED.write_text("#pragma once\nconstexpr long SHARE = 16384;\n")
    for name, least, tile_bytes in (("lerp_clamp", "SHARE", "4096"), ("fade", share, tile)):
        shutil.copytree(ROOT / "ops/lerp_clamp", f"lib/{name}", dirs_exist_ok=True)
        tuner.set_constants(f"lib/{name}/op_kernel/lerp_clamp_tiling_data.h", {"BUFFER_NUM": 2})
        tiling = Path(f"lib/{name}/op_host/lerp_clamp_tiling.cpp")
        text = tiling.read_text().replace(
            "elements, MIN_ELEMENTS_PER_CORE)", f"elements, {least})"
        )
        if tile_bytes != "4096":
            text = text.replace("(TILE_BYTES /", f"(({tile_bytes}) /")
        tiling.write_text('#include "common/share.h"\n' + text)
    for file in Path("lib/fade/op_host").iterdir():
        file.write_text(file.read_text().replace("(LerpClamp)", "(Fade)"))
    definition = Path("lib/fade/op_host/lerp_clamp_def.cpp")
    text = definition.read_text().replace("LerpClamp", "Fade")
    definition.write_text(text.replace('"ascend910b"', f'"ascend{chip}"'))
    kernel = Path("lib/fade/op_kernel/lerp_clamp.cpp").rename("lib/fade/op_kernel/fade.cpp")
    replace_text(kernel, "void lerp_clamp(", "void fade(")
    return space_of(*workloads, top=top)


def space_of(*workloads, top=""):
    file = Path("search_spaces/share.toml")
    file.parent.mkdir(exist_ok=True)
    file.write_text(
        f'op = "../lib/lerp_clamp"\n{top}\nworkloads = [{", ".join(workloads)}]\n'
        "constants.SHARE.values = [1024, 16384]\n"
        "verdict.max_slowdown = 0.25\n"  # the smaller share loses at some unlisted sizes
    )
    return file


@pytest.mark.slow
def test_a_shared_constant_is_tuned_once_written_and_checked_on_every_operator():
    lay_out(SMALL, OF_FADE)
    verdict = tune("share", apply=True, allow_modelled=True)
    assert verdict.verdict == "improved" and "SHARE = 1024" in SHARED.read_text()
    assert [c.workload.label.split()[0] for c in verdict.comparisons] == ["LerpClamp", "Fade"]
    assert all(c.chosen_us < c.current_us for c in verdict.comparisons)
    cli("check", "share")
    replace_text("lib/fade/op_host/lerp_clamp_tiling.cpp", "least, line}", "least, 2 * line}")
    assert "lib/fade/op_host" in cli("check", "share", status=1).stdout


@pytest.mark.slow
def test_a_gain_that_slows_another_operator_is_refused():
    lay_out(SMALL, OF_FADE, share="17408 - SHARE")
    assert tune("share").verdict != "improved"
    space_of(SMALL, top='soc = "ascend910b4"')
    assert tune("share").verdict == "improved"


@pytest.mark.slow
def test_a_back_end_for_one_operator_says_so_and_still_needs_safe_plans_of_the_others():
    large = OF_FADE.replace("30000", "3000000")
    space = load_space(lay_out(large, SMALL, tile="(SHARE < 2048 ? 65536 : 4096)"))
    space = pickle.loads(pickle.dumps(fit(space, "replay", builds=False)))
    assert [w.other_op for w in (*space.workloads, *space.unmeasured)] == [None, "../lib/fade"]
    assert "those of Fade are planned and not measured" in space.warnings[-1]
    assert len(space.plans((16384,))) == 1
    unsafe = space.plans((1024,))
    assert isinstance(unsafe, Failure) and unsafe.kind == "unsafe" and "Fade" in unsafe.cause

    timed = space.op.with_timeout(every := space.unmeasured + space.workloads)
    batch = [dict.fromkeys(space.op_sites, value) for value in (1024, 4096, 16384)]
    assert timed.plan_batch(batch, every) == [timed.plans(values, every) for values in batch]


def test_each_operator_runs_on_its_own_chips_with_its_own_calibration():
    again = OF_FADE.replace("../lib/fade", "../lib/../lib/fade/").replace("30000", "7")
    own = SMALL.replace("{", '{ _op = "../lib/lerp_clamp", _socs = "Ascend910B",')
    space = load_space(lay_out(own, OF_FADE, again, top="", chip="950"))
    assert {(w.other_op, w.soc[6:10]) for w in space.workloads} == {
        (None, "910b"),
        ("../lib/fade", "910_"),
        ("../lib/fade", "950p"),
    }

    calibration = json.loads((ROOT / "calibrations/a2.json").read_text())
    terms = {name: 2 * value for name, value in calibration["general"]["terms"].items()}
    calibration["kernels"] = {"Fade": {**calibration["general"], "terms": terms}}
    Path("calibrations").mkdir(exist_ok=True)
    Path("calibrations/a2.json").write_text(json.dumps(calibration))
    models = models_of(space)
    fitted = {
        w.soc[6:10] for w in space.workloads if models[model_key(models, w)].fit.terms == terms
    }
    assert fitted == {"910_"}


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ('_op = "../nowhere"', r"workloads\[#1\]._op: nowhere: no such folder"),
        ('_op = "../lib/common"', r"workloads\[#1\]._op: lib/common: it has no op_host/"),
        ('_socs = ["ascend901b1"]', r"workloads\[#1\]._socs: .*ascend901b1"),
        ('_socs = ["ascend950"]', "workloads: none is for ascend910b4"),
        ("_socs = []", r"workloads\[#1\]._socs: "),
    ],
)
def test_a_bad_key_is_named(key, message):
    with pytest.raises(InputError, match=message):
        load_space(lay_out(SMALL.replace("{", f"{{ {key},")))


def test_a_workload_for_none_of_the_socs_gets_a_warning():
    space = load_space(lay_out(SMALL, SMALL.replace("{", '{ _socs = ["ascend910b1"],')))
    assert len(space.workloads) == 1 and "[#2]: it is not for ascend910b4" in space.warnings[0]


def test_every_question_to_a_planner_is_passed_on():
    by_the_others = {"literals", "site_of", "kernel_key", "own", "tiling", "tilings"}
    from_attributes = {"chips", "socs", "unknown_chips", "unregistered", "is_compiled"}
    public = {name for name in vars(Planner) if name[0] != "_"} - from_attributes
    assert public - by_the_others <= set(vars(SharedPlanner))
