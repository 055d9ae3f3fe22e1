import json
from pathlib import Path

import pytest

from tests.support import cli, trade_space, tune

SOCS = ["ascend910b4", "ascend910b2"]


def test_each_socs_own_best_is_what_it_would_choose_alone(workspace):
    socs = [*SOCS, "ascend950pr_9589"]
    together = tune("sdot", soc=socs)
    assert [each.soc for each in together.own_bests] == socs
    for each in together.own_bests:
        alone = tune("sdot", soc=each.soc)
        assert (each.values, each.speedup) == (alone.chosen, pytest.approx(alone.speedup))
    assert max(each.cost for each in together.own_bests) > 0.01
    assert alone.own_bests == ()


def test_a_candidate_that_is_unsafe_on_one_soc_can_be_anothers_best(folder):
    works = ["transfers=2000", "transfers=1500", "cores=48 transfers=500"]
    trade_space(works, soc=SOCS)
    verdict = json.loads(cli("tune", "trade", "--workers=0", "--json").stdout)
    small, large = verdict["own_bests"]
    assert verdict["chosen"] == small["values"] == {"CHOICE": 1}
    assert (small["cost"], large["values"]) == (0, {"CHOICE": 2})
    assert large["cost"] == pytest.approx(large["speedup"] / large["shared_speedup"] - 1)
    assert large["cost"] > 1
    shared = (small["shared_speedup"] * large["shared_speedup"]) ** 0.5
    assert verdict["speedup"] == pytest.approx(shared)
    assert "cost of sharing" in cli("tune", "trade", "--workers=0").stdout


def test_one_soc_can_veto_and_the_searchs_own_figure_is_marked(folder):
    trade_space(["cores=1", "cores=2", "cores=3"], soc=SOCS)
    times = {"ascend910b4": [100, 50, 90], "ascend910b2": [100, 110, 95]}
    rows = [f"{soc},{n},{us}" for soc in SOCS for n, us in enumerate(times[soc])]
    Path("times.csv").write_text("\n".join(["soc,CHOICE,time_us", *rows]))
    verdict = tune("trade", replay="times.csv")
    fast, other = verdict.own_bests
    assert verdict.chosen == other.values == {"CHOICE": 2}
    assert (fast.values, fast.speedup, fast.confirmed) == ({"CHOICE": 1}, 2, False)
    assert (fast.cost, other.cost) == (pytest.approx(0.8), 0)
    assert (verdict.calibrations, verdict.doubt) == ((), None)
