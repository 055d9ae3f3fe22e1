"""A port that states its chips, on machines and SoCs of those and of others."""

import json
from pathlib import Path

import pytest

import tuner
from tests.support import cli, json_lines, replace_text, snapshot, tune
from tests.toolchain import stand_ins

pytestmark = pytest.mark.usefixtures("folder")

A2, A5 = "ascend910b4", "ascend950pr_9589"
NOT_THERE = f"op is registered for ascend910b, not for {A5}"
RUN = """awk '$1 == "CHOICE" { print "time_us=" ($3 ? 50.01 : 100.01) }' tiling.py"""


def space(soc=None, chips='("ascend910b",)', slow_on="False", npu=""):
    """CHOICE = 1 is the faster, on a device and on the model, but where `slow_on` holds."""
    Path("op").mkdir()
    Path("op/tiling.py").write_text(
        f"""from typing import NamedTuple
CHOICE = 0
class Workload(NamedTuple):
    n: int
class Platform(NamedTuple):
    vector_cores: int
class Plan(NamedTuple):
    calls: int
def plan(workload, platform):
    return Plan((2000 if {slow_on} else 500) if CHOICE else 1000)
"""
    )
    Path("op/kernel.py").write_text(
        f"from tuner import Work\nINTERFACE = 1\nCHIPS = {chips}\n"
        "def unsafe(*_): return None\n"
        "def work(plan, *_): return Work(cores=1, vector_calls=plan.calls)\n"
    )
    Path("c.toml").write_text(
        f'op = "op"\nbackend = "model"\n{f"soc = {json.dumps(soc)}" if soc else ""}\n'
        "workloads = [{ n = 1 }]\nconstants.CHOICE.values = [0, 1]\n"
        f'[command]\nsource = "op"\nrun = {json.dumps(RUN)}\n[npu]\ntimer = "program"\n{npu}\n'
    )
    return Path("c.toml")


def test_with_no_soc_it_is_tuned_for_all_its_chips():
    assert tune(space()).socs == ("ascend910b1", A2)


def test_a_gain_on_the_listed_soc_must_not_cost_its_chips_others():
    verdict = tune(space(A2, slow_on="platform.vector_cores == 48"))
    assert verdict.verdict == "kept" and "on ascend910b1" in verdict.reason


def test_the_model_answers_for_another_chip_and_that_gain_is_not_written():
    file, before = space(A2), snapshot("op")
    done = cli("tune", file, "--soc", A5, "--apply", "--workers=0", "--json")
    [answer] = json_lines(done.stdout)
    assert NOT_THERE in answer["warnings"][0] and NOT_THERE in answer["withheld"]
    assert snapshot("op") == before
    assert NOT_THERE in cli("plan", "./op", "n=1", "--soc", A5).stderr


def test_no_command_takes_a_device_of_another_chip(monkeypatch):
    stand_ins.install(monkeypatch, soc=A5)
    file = space(A2)
    for more in ([], ["--soc", A5]):
        assert NOT_THERE in cli("tune", file, "--backend=npu", *more, status=2).stderr


def test_of_two_chips_its_own_is_taken_though_the_other_is_commoner(monkeypatch):
    stand_ins.install(monkeypatch, soc=[A5, "ascend910b2"], devices=3)
    assert tune(space(A2), backend="npu").socs == ("ascend910b2",)


@pytest.mark.parametrize(
    ("slow_on", "outcome"),
    [("False", "improved"), ("platform.vector_cores == 48", "kept"), ("True", "improved")],
)
def test_the_model_guards_the_listed_socs_that_a_machine_lacks(monkeypatch, slow_on, outcome):
    """Where it is wrong about the measured SoC too, the device overrules it."""
    stand_ins.install(monkeypatch, soc=A2)
    file = space([A2, "ascend910b2"], "()", slow_on, "require_all_socs = false")
    verdict = tune(file, backend="npu")
    assert (verdict.verdict, verdict.socs) == (outcome, (A2,))
    assert f"measures {A2}, and leaves ascend910b2 unmeasured" in verdict.warnings[0]
    replace_text(file, "require_all_socs = false", "")
    with pytest.raises(tuner.TunerError, match="no usable device is ascend910b2"):
        tune(file, backend="npu")


@pytest.mark.parametrize(
    ("chips", "cause"),
    [("[910]", "CHIPS must be names such as"), (repr(A2), "is a SoC; name its chip, ascend910b")],
)
def test_chips_that_are_no_chips_are_refused(chips, cause):
    with pytest.raises(tuner.InputError, match=cause):
        tune(space(chips=chips))
