"""What every back end must do, and what the layers above do with any back end."""

import os
import pickle
from pathlib import Path
from typing import get_args

import pytest

import tuner
from tests.backends.scripted import ScriptedBackend
from tests.support import TABLE_TILING, samples_of, table_space, trials_of, tune
from tuner.backends.protocol import BackendOptions, BuildRequest, Host
from tuner.backends.registry import BACKENDS, create_backend
from tuner.records import Device, Evidence, Failure
from tuner.space.load import load_space

NAMES = [*BACKENDS, "scripted"]
COMMAND = r"""[command]
build = "sed -n 's/^CHOICE = //p' tiling.py > choice"
run = "echo time_us=$(echo {costs} | cut -d, -f$(($(cat choice) + 1)))"
[npu]
timer = "program"
"""


@pytest.fixture(autouse=True)
def plugged_in(table, monkeypatch):
    monkeypatch.setitem(BACKENDS, "scripted", ScriptedBackend)


@pytest.mark.parametrize("name", NAMES)
def test_a_build_serves_every_workload_and_outlives_another(name, tmp_path_factory):
    rows = '0,"100,50",100\n1,"100,50",50\n0,"10,30",10\n1,"10,30",30\n'
    Path("times.csv").write_text(f"CHOICE,costs,time_us\n{rows}")
    file = table_space([100, 50], [10, 30], top='replay = "../times.csv"', tables=COMMAND)
    backend = create_backend(load_space(file), name, BackendOptions(devices=(Device("0"),)))
    backend.pack(packed := tmp_path_factory.mktemp("packed"))
    assert pickle.loads(pickle.dumps(backend)).devices() == backend.devices()
    backend.set_up(Host(packed, os.environ))
    device = next((each.id for each in backend.devices()), None)
    builds = {order: backend.build(order) for order in (BuildRequest((0,)), BuildRequest((1,)))}
    old, new = (
        [backend.measure(build, order, w, device) for w in (0, 1)]
        for order, build in builds.items()
    )
    ratios = [b.samples_us[0] / a.samples_us[0] for a, b in zip(old, new, strict=True)]
    assert ratios == pytest.approx([0.5, 3])
    assert backend.covers((0,)) and backend.covers((1,))
    assert backend.listed() is None or sorted(backend.listed()) == [(0,), (1,)]
    assert backend.name == name
    [(request, build), _] = builds.items()
    together = backend.measure_many(build, request, [0, 1], device)
    assert [timing.samples_us for timing in together] == [timing.samples_us for timing in old]
    assert backend.evidence in get_args(Evidence)
    if backend.exact:
        order = BuildRequest((0,))
        assert backend.measure(builds[order], order, 0, device) == old[0]
    for build in builds.values():
        backend.discard(build)


def test_the_model_returns_a_candidates_trouble():
    with TABLE_TILING.open("a") as stream:
        stream.write("SHARE = 6 // (CHOICE - 2)\n")
    space = load_space(table_space([100, 0, 1]))
    backend = create_backend(space, "model")
    refused = backend.measure(backend.build(BuildRequest((1,))), BuildRequest((1,)), 0, None)
    assert refused == Failure("refused", "no such choice")
    crashed = backend.measure(None, BuildRequest((2,)), 0, None)
    assert crashed.kind == "crash" and "tiling.py:25: ZeroDivisionError" in crashed.cause


def test_the_model_refuses_a_constant_that_it_cannot_vary():
    Path("other.py").write_text("FAR = 1")
    table_space([100], tables='[constants.FAR]\nvalues = [1, 2]\nfile = "../other.py"')
    with pytest.raises(tuner.InputError, match=r"constants\.FAR: the cost model cannot vary it"):
        tune()


def test_each_kind_of_failure_costs_its_candidate_alone():
    table_space([100, 50], [10, 10], top="memo = false", tables="[constants.SPARE]\nlow=0\nhigh=5")
    verdict = tune(backend="scripted")
    assert (verdict.verdict, verdict.evidence) == ("improved", "measured")
    assert verdict.chosen == {"CHOICE": 1, "SPARE": 5}
    assert verdict.comparisons[0].chosen_us == 50  # the median, which the outlier does not move
    kinds = {row["SPARE"]: row["cause"].split(":")[0] for row in trials_of(verdict)}
    assert kinds == dict(
        zip("012345", ["build", "timeout", "bad_time", "bad_time", "wrong", ""], strict=True)
    )
    assert ("it does not compile", 2) in [(each.cause, each.trials) for each in verdict.failures]
    assert {"kind": "timeout", "cause": "it hangs"} in [
        s.get("failure") for s in samples_of(verdict)
    ]
    assert not list(Path("builds").iterdir())


def test_a_failed_build_does_not_fail_others_with_the_same_plan():
    table_space([100, 100, 100, 50], tables="[constants.SPARE]\nvalues = [0, 5]")
    assert tune(backend="scripted", sampler="grid").chosen == {"CHOICE": 3, "SPARE": 5}


def test_a_finalist_is_built_afresh_even_if_the_memo_spared_its_build():
    tuner.set_constants(TABLE_TILING, {"SPARE": -9})
    table_space([100, 50], tables="[constants.SPARE]\nvalues = [-99, 0]")
    verdict = tune(backend="scripted", sampler="grid")
    assert verdict.best == {"CHOICE": 1, "SPARE": 0}
    assert (verdict.chosen, verdict.put_back) == ({"CHOICE": 1, "SPARE": -9}, {"SPARE": -99})
