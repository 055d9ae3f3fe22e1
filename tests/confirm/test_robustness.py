import json
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tuner
from tests.support import cli, replace_text, trade_space, tune
from tuner import Work
from tuner.confirm.uncertainty import PlausibleModels, WorkloadChange
from tuner.cost.model import time_us
from tuner.cost.terms import Terms
from tuner.socs import platform_of
from tuner.store.calibrations import calibrated

# At the usual 0.11 us a barrier this is far quicker, and at 0.4 far slower.
SAFE, BOLD, NOW = "transfers=1800", "transfers=1000 barriers=300", "transfers=2000"


def test_a_gain_that_every_calibration_shows_is_reported_with_its_range(folder):
    trade_space([NOW, SAFE])
    verdict = tune("trade")
    low, high = verdict.interval
    assert verdict.verdict == "improved"
    assert 1.01 < low < verdict.speedup < high < 2000 / 1800
    assert verdict.comparisons[0].interval == pytest.approx((low, high))
    assert (verdict.hangs_on, verdict.doubt.unmeasured) == ("transfer_cycles", False)


def test_giving_up_a_buffer_must_pay_over_the_whole_range_of_the_stall(folder):
    one_buffer = "core_bytes=1 single_buffered_bytes=1 transfers="
    trade_space([NOW, f"{one_buffer}600"])
    verdict = tune("trade")
    assert (verdict.verdict, verdict.hangs_on) == ("kept", "stall_cycles")
    trade_space([NOW, f"{one_buffer}100"])
    assert tune("trade").verdict == "improved"


def test_a_gain_that_rests_on_an_unmeasured_term_changes_nothing(folder):
    trade_space([NOW, BOLD])
    done = cli("tune", "trade", "--workers=0", "--apply", "--json")
    verdict = json.loads(done.stdout)
    assert (verdict["verdict"], verdict["changes"]) == ("kept", [])
    assert verdict["hangs_on"] == "barrier_us"
    assert "(barrier_us), which has never been measured" in verdict["reason"]
    [finalist] = verdict["finalists"]
    assert finalist["interval"][0] < 1 < 1.2 < finalist["speedup"]


def test_a_replay_of_the_models_times_is_doubted_too(folder):
    trade_space([NOW, BOLD, SAFE])
    modelled = tune("trade")
    cli("export", modelled.run, "--out", "t4.json")
    replayed = tune("trade", replay="t4.json")
    assert replayed.chosen == modelled.chosen == {"CHOICE": 2}
    assert replayed.interval == modelled.interval


def test_the_guard_is_held_under_doubt_even_where_the_gain_is_sure(folder):
    trade_space([NOW, "transfers=100"], held_out=[[NOW, "transfers=1900 barriers=40"]])
    verdict = tune("trade")
    assert verdict.verdict == "kept"
    assert verdict.finalists[0].interval[0] > 2
    assert "on a plausible calibration breaks the guard on works=" in verdict.reason


def test_the_best_sound_candidate_wins_however_many_bolder_ones_there_are(folder):
    bold = [f"transfers={1000 + n} barriers=300" for n in range(6)]
    trade_space([NOW, *bold, "transfers=1900", SAFE])
    verdict = tune("trade")
    assert (verdict.verdict, verdict.chosen, verdict.best) == ("improved", *[{"CHOICE": 8}] * 2)
    assert verdict.set_aside.values == {"CHOICE": 1}
    text = cli("tune", "trade", "--workers=0").stdout
    assert "riskier candidate" in text and "plausible calibrations" in text


def test_plans_with_one_refuted_work_take_one_finalists_place(folder):
    alike = [f"transfers=5000{' ' * n}" for n in range(4)]
    searched = [NOW, *(f"transfers={1000 + n}" for n in range(4)), SAFE]
    trade_space(searched, held_out=[[NOW, *alike, NOW]])
    verdict = tune("trade")
    assert [each.values["CHOICE"] for each in verdict.finalists] == [1, 5]
    assert verdict.verdict == "improved"


def test_small_doubtful_losses_do_not_add_up(folder):
    slower = ["transfers=2000", "transfers=2000 barriers=3", "transfers=2000 barriers=6"]
    faster = [NOW, "transfers=1000", "transfers=500"]
    trade_space(slower, faster)
    assert tune("trade", apply=True).chosen == {"CHOICE": 1}
    assert tune("trade").verdict == "kept"
    Path("results/trade/accepted.json").unlink()
    assert tune("trade").chosen == {"CHOICE": 2}


def test_timings_of_the_term_settle_the_doubt(folder):
    """The device is made up: its barriers cost 0.05 us, and its transfers 0.06."""
    rows = ["works,CHOICE,time_us"]
    for transfers, barriers in product((10, 300, 3000), (0, 30, 300, 3000)):
        work = f"transfers={transfers} barriers={barriers}"
        rows.append(f"{work},0,{2.5 + 0.06 * transfers + 0.05 * barriers}")
    Path("times.csv").write_text("\n".join(rows))
    trade_space([NOW, BOLD])
    cli("calibrate", "times.csv", "--soc", "ascend910b4")
    verdict = tune("trade")
    assert verdict.verdict == "improved"
    assert verdict.speedup == pytest.approx((2.5 + 120) / (2.5 + 60 + 15), rel=0.02)
    assert verdict.calibrations[0].file == "calibrations/ascend910b4.json"

    replace_text("search_spaces/trade.toml", "ascend910b4", "ascend910b3")
    assert tune("trade").verdict == "kept"


def test_a_verdict_from_another_calibration_is_not_applied(folder):
    trade_space([NOW, SAFE])
    verdict = tune("trade")
    Path("times.csv").write_text(f"works,CHOICE,time_us\n{NOW},0,300\n")
    cli("calibrate", "times.csv", "--soc", "ascend910b4")
    with pytest.raises(tuner.InputError, match="has changed with the op or the calibration"):
        tuner.apply(run=verdict.run)


COUNTS = st.sampled_from([0, 0, 1, 30, 1000])
WORKS = st.builds(
    lambda cores, a, b, c: Work(cores, transfers=a, barriers=b, gm_atomics=c),
    st.integers(1, 40),
    COUNTS,
    COUNTS,
    COUNTS,
)


@settings(max_examples=25)
@given(pairs=st.lists(st.tuples(WORKS, WORKS), min_size=1, max_size=3))
def test_the_range_is_that_of_every_fit_at_every_end_of_the_ranges(pairs):
    model = calibrated("ascend910b4", platform_of("ascend910b4"), "none")
    ranged, speedups = ["barrier_us", "gm_atomic_us"], []
    for fit in (model.fit.terms, *model.fit.plausible.values()):
        ends = product(*(model.fit.ranges[name] for name in ranged))
        for moved in ({}, *(dict(zip(ranged, each, strict=True)) for each in ends)):
            terms = Terms(**{**fit, **moved})
            times = [[time_us(work, model.chip, terms) for work in pair] for pair in pairs]
            speedups.append(geometric_mean(now / new for now, new in times))
    weighed = PlausibleModels({"a": model}, 0.01, 0.03).assess(
        [WorkloadChange("a", 1, a, a, b) for a, b in pairs]
    )
    assert weighed.speedup == pytest.approx(speedups[0])
    assert weighed.interval == pytest.approx((min(speedups), max(speedups)))


@pytest.mark.parametrize("lone_tile", [False, True])
def test_a_second_buffer_gains_nothing_where_a_core_has_one_tile(lone_tile):
    model = calibrated("ascend910b4", platform_of("ascend910b4"), "none")
    two = Work(cores=1, bytes=65536, core_bytes=65536, transfers=2, light_elements=50000)
    one = two._replace(single_buffered_bytes=65536)
    change = WorkloadChange("a", 1, one, one, two, lone_tile)
    weighed = PlausibleModels({"a": model}, 0.01, 0.03).assess([change])
    assert weighed.speedup > 1.02
    assert (weighed.robust, weighed.interval[0] == 1) == (not lone_tile, lone_tile)
