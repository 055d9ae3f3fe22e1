"""Each picture's data say what the stored run says."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from tests.report.pictures.drawn import ODD_NAME, figure, stored
from tests.support import replay_space, tune
from tuner.records import Failure
from tuner.report.pictures.constants import constants_data
from tuner.report.pictures.curve import curve_data
from tuner.report.pictures.headroom import headroom_data
from tuner.report.pictures.heat_map import heat_map_data
from tuner.report.pictures.history import history_data
from tuner.report.pictures.progress import progress_data
from tuner.report.pictures.style import styled
from tuner.store.runs import RunFolder


@pytest.fixture
def grid(runs):
    return stored(runs, ODD_NAME)


def notes(drawn):
    return " ".join(text.get_text() for text in drawn.texts)


def test_the_curve_has_a_series_for_each_dtype_over_a_log_scale(grid):
    data = curve_data(grid.run.verdict)
    assert sorted(series.members for series in data.sizes.series) == [[0], [1], [2], [3]]
    assert data.sizes.places.tolist() == [1, 10, 100, 1000]
    assert {*data.current_us} == {100} and {*data.speedups} == {1.25}
    assert {axes.get_xscale() for axes in figure(grid, "curve").axes} == {"log"}


def test_the_curves_interval_is_the_verdicts(runs):
    verdict = stored(runs, "one").run.verdict
    assert curve_data(verdict).intervals == [verdict.comparisons[0].interval]


def test_a_constant_has_its_best_scores_and_its_invalid_range(grid):
    panel = constants_data(grid.run).panels[0]
    assert np.allclose(panel.points["best"], [(1, 2), (1, 1.25)])
    assert panel.spans == [("invalid", 4, 4)]


def test_the_heat_map_tells_a_trial_with_no_score_from_an_invalid_cell(grid):
    data = heat_map_data(grid.run, ("X", "Y"))
    best = data.best.reshape(data.shape)
    assert np.allclose(best[:, :2], [[1, 100 / 80], [100 / 101, 100 / 81]])
    assert np.isnan(best[:, 2]).all()
    assert data.unscored.reshape(data.shape)[:, 2].tolist() == [True, False]
    assert data.tried.reshape(data.shape)[:, 2].tolist() == [True, False]


def test_progress_ends_in_the_verdict_and_not_in_the_searchs_best(runs):
    run = stored(runs, "sdot").run
    data = progress_data(run)
    assert (*zip(data.measurements, data.scores, strict=True),) == run.summary.progress
    assert (data.end, data.speedup) == (run.verdict.measurements, run.verdict.speedup)
    assert data.speedup < data.scores[-1]


def test_headroom_shows_the_workload_that_wants_another_value(grid):
    *rows, last = grid.run.summary.headroom
    last = replace(last, values={"X": 3, "Y": 1}, best_us=50)
    run = replace(grid.run, summary=replace(grid.run.summary, headroom=(*rows, last)))
    data = headroom_data(run)
    assert data.alone.tolist() == [1.25, 1.25, 1.25, 2] and data.constants == ["X"]
    assert [values["X"] for values in data.best_values] == [2, 2, 2, 3]
    assert "2.000x with X=3, against 1.250x" in notes(figure(replace(grid, run=run), "headroom"))


def test_two_timings_of_the_chosen_values_are_no_headroom(runs):
    run = stored(runs, "one").run
    [row], data = run.summary.headroom, headroom_data(run)
    assert row.current_us / row.best_us != pytest.approx(run.verdict.speedup)
    assert data.alone == pytest.approx([run.verdict.speedup]) and not data.constants


def test_history_keeps_modelled_times_apart_from_measured_ones(runs):
    data = history_data(stored(runs, "noisy").nights)
    times = [{round(data.mean_us[n]) for n in stretch} for stretch in data.stretches]
    assert times == [{70}, {100, 125}]
    assert [*data.steps] == [30 * 7]
    assert np.flatnonzero(data.model_only).tolist() == [2]


@pytest.mark.parametrize("kind", ["curve", "constants", "pair", "progress", "headroom"])
def test_a_failed_test_is_told_and_long_text_stays_in_the_picture(grid, kind):
    failure, long = Failure("wrong", "2 of 9 fail"), "W" * 300
    verdict = replace(grid.run.verdict, space=long, test_failure=failure)
    drawn = figure(replace(grid, run=replace(grid.run, verdict=verdict)), kind)
    assert "FAILS the space's test" in notes(drawn)
    with styled():
        renderer = FigureCanvasAgg(drawn).get_renderer()
        boxes = [artist.get_window_extent(renderer) for artist in (*drawn.texts, *drawn.legends)]
    assert all(drawn.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not [box for box in boxes if box.count_overlaps(boxes) > 1]


def test_a_steady_effect_near_the_noise_is_not_called_none(folder):
    times = [[100 if x < 3 else 97] * 16 for x in range(6)]
    verdict = tune(replay_space(times, noise=0.02, samples=4))
    assert RunFolder(verdict.run).summary().axes["X"].no_difference is None
