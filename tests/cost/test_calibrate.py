import math
import random

import pytest

from tuner import Work
from tuner.cost.accuracy import Predicted, accuracy_of, predicted
from tuner.cost.calibrate import Calibrator, own_fit
from tuner.cost.calibration import Calibration, uncalibrated
from tuner.cost.model import time_us
from tuner.cost.terms import Terms, chip_of
from tuner.cost.timed import Calls, ElementwiseKernel, Timed, work_of

CHIP = chip_of({"vector_cores": 40})
START = uncalibrated("a2")
TRUTH = START.general.terms | {"core_cycles": 200, "transfer_cycles": 60, "gm_share": 0.5}


def timings_of(project, truth=TRUTH, sizes=(2**10, 2**14, 2**18, 2**22, 2**26), noise=0.01):
    rng, timings = random.Random(project), []
    for size in sizes:
        for cores, tile in ((1, 256), (1, 8192), (8, 1024), (40, 256), (40, 8192)):
            kernel = ElementwiseKernel(size, "float32", 12 * size, 4 * size, Calls(2), cores, tile)
            work = work_of(kernel, 40)
            us = time_us(work, CHIP, Terms(**truth)) * math.exp(rng.gauss(0, noise))
            sweep = f"{project} {size}"
            timings.append(
                Timed(work, CHIP, us, None, "a2", project, "K", project, 0, size, sweep)
            )
    return timings


def modelled(predictions, keep):
    return [prediction.modelled_us for prediction in predictions if keep(prediction.timed)]


def slowed(timings, where):
    return [
        timed._replace(time_us=3 * timed.time_us) if where(timed) else timed for timed in timings
    ]


def test_the_fit_finds_the_terms_behind_the_timings():
    calibrator = Calibrator([t for name in "abcd" for t in timings_of(name)], {"a2": START})
    terms = calibrator.general("a2").terms
    for name in ("core_cycles", "transfer_cycles", "gm_share"):
        assert terms[name] == pytest.approx(TRUTH[name], rel=0.2)
    accuracy = accuracy_of(calibrator.held_out())
    assert accuracy.errors["isolated"].median < 0.06
    assert accuracy.picks.within_5_percent == accuracy.picks.sweeps == 20


def test_a_project_with_many_timings_outweighs_no_other():
    odd = timings_of("odd", TRUTH | {"core_cycles": 600}, sizes=range(2**10, 2**15, 2**10))
    timings = [*odd, *(t for name in "abc" for t in timings_of(name))]
    assert Calibrator(timings, {"a2": START}).general("a2").terms["core_cycles"] < 300


def test_a_held_out_project_cannot_move_its_own_predictions():
    def of_a(timed):
        return timed.project == "a"

    timings = [t for name in "abc" for t in timings_of(name)]
    honest = Calibrator(timings, {"a2": START})
    spoilt = Calibrator(slowed(timings, of_a), {"a2": START})
    assert modelled(spoilt.held_out(), of_a) == modelled(honest.held_out(), of_a)
    assert modelled(spoilt.held_out(), bool) != modelled(honest.held_out(), bool)

    # Nor can it through a start that has seen it.
    start = Calibration("a2", spoilt.general("a2"))
    again = Calibrator(timings_of("a"), {"a2": start})
    expected = modelled(honest.held_out(), of_a)
    assert modelled(again.held_out(), of_a) == pytest.approx(expected, rel=1e-3)


def test_a_held_out_size_cannot_move_its_own_predictions():
    def held(timed):
        return (timed.project, timed.size) == ("a", 2**14)

    timings = [*timings_of("a"), *timings_of("b"), *timings_of("c", sizes=[2**12])]
    honest = Calibrator(timings, {"a2": START}).given_other_sizes()
    spoilt = Calibrator(slowed(timings, held), {"a2": START}).given_other_sizes()
    assert modelled(spoilt, held) == modelled(honest, held) != []
    assert {prediction.timed.project for prediction in honest} == {"a", "b"}


def test_kernels_in_a_model_are_predicted_but_not_fitted():
    alone = timings_of("a")
    traced = [
        timed._replace(kind="in_model", sweep=None) for timed in slowed(timings_of("b"), bool)
    ]
    both = Calibrator(alone + traced, {"a2": START})
    assert both.general("a2") == Calibrator(alone, {"a2": START}).general("a2")
    assert accuracy_of(both.held_out()).errors["in_model"].median == pytest.approx(2 / 3, abs=0.08)


def test_an_outlier_does_not_bend_a_kernels_own_terms():
    timings = timings_of("a")
    spoilt = slowed(timings, lambda timed: timed is timings[7])
    terms = own_fit(spoilt, START.general).terms
    assert accuracy_of(predicted(timings, terms)).errors["isolated"].worst < 0.06


def test_a_range_narrows_only_for_a_term_that_was_timed():
    def timed(barriers):
        work = Work(cores=1, barriers=barriers)
        us = time_us(work, CHIP, Terms(**TRUTH | {"barrier_us": 0.05}))
        return Timed(work, CHIP, us, None, "a2", "a", "K", "a", 0, barriers)

    ranges = Calibrator([*map(timed, range(0, 2000, 100))], {"a2": START}).general("a2").ranges
    low, high = ranges["barrier_us"]
    assert low < 0.05 < high < 3 * low
    assert ranges["sync_us"] == START.general.ranges["sync_us"]


def test_a_pick_among_ties_is_the_worst_of_them():
    [timed, *_] = timings_of("a")
    points = [(10, 5.0), (11, 4.0), (12, 4.0), (30, 9.0)]
    picks = accuracy_of([Predicted(timed._replace(time_us=a), b) for a, b in points]).picks
    assert (picks.sweeps, picks.within_5_percent) == (1, 0)
    assert picks.worst_loss == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("blocks", "tile", "tiles"),
    [(48, 4096, 6), (44, 4096, 6), (52, 4096, 9), (96, 8192, 3), (1024, 2**20, 1)],
)
def test_the_busiest_core_gets_the_tiles_of_all_its_blocks(blocks, tile, tiles):
    work = work_of(ElementwiseKernel(2**20, "float32", 2**23, 2**22, Calls(1), blocks, tile), 48)
    assert (work.cores, work.blocks) == (min(blocks, 48), blocks)
    assert (work.transfers, work.core_bytes) == (2 * tiles, 8 * tiles * tile)
