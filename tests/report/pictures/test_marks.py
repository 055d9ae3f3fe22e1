"""The marks stand where the stored figures say."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from tests.report.pictures.drawn import ODD_NAME, figure, points, stored
from tests.support import replay_space, tune
from tuner.records import Failure
from tuner.report.style import BLACK, BLUE, GREEN, PURPLE, SKY, styled
from tuner.store.runs import RunFolder


@pytest.fixture
def grid(runs):
    return stored(runs, ODD_NAME)


def notes(drawn):
    return " ".join(each.get_text() for each in drawn.texts)


def test_the_curve_has_a_line_for_each_dtype_over_a_log_scale(grid):
    times, speedups = figure(grid, "curve").axes
    assert times.get_xscale() == speedups.get_xscale() == "log"
    assert len({each.get_color() for each in times.lines}) == 4
    assert {*points(times, mfc="none")} == {(10**n, 100) for n in range(4)}
    assert {*points(speedups, linestyle="None")} == {(10**n, 1.25) for n in range(4)}


def test_the_curves_interval_is_the_verdicts(runs):
    space = stored(runs, "one")
    [comparison] = space.run.verdict.comparisons
    ys = [y for _, y in points(figure(space, "curve").axes[1], solid_capstyle="butt")]
    assert (min(ys), max(ys)) == comparison.interval


def test_a_constant_has_current_chosen_and_the_invalid_range_marked(grid):
    axes = figure(grid, "constants").axes[0]
    assert {x for x, _ in points(axes, color=BLACK, linestyle="--")} == {1}
    assert {x for x, _ in points(axes, color=GREEN)} == {2}
    assert np.allclose(points(axes, color=SKY), [(1, 1), (2, 1.25)])
    [hatched] = [each for each in axes.collections if each.get_hatch()]
    assert {*hatched.get_paths()[0].vertices[:, 0]} == {3.5, 4.5}


def test_the_heat_map_tells_a_trial_with_no_score_from_an_invalid_cell(grid):
    drawn = figure(grid, "pair")
    axes = drawn.axes[0]
    scores, unscored = (each.get_array() for each in axes.collections)
    assert np.allclose(np.exp(scores[:, :2]), [[1, 100 / 80], [100 / 101, 100 / 81]])
    assert scores.mask[:, 2].all() and unscored.mask[:, 2].tolist() == [False, True]
    assert points(axes, marker="*") == [(1, 0)]
    assert {"tried, but no score", "invalid"} <= {e.get_text() for e in drawn.legends[0].texts}


def test_progress_ends_in_the_verdict_and_not_in_the_searchs_best(runs):
    space = stored(runs, "sdot")
    verdict, axes = space.run.verdict, figure(space, "progress").axes[0]
    assert points(axes, marker="o") == [*space.run.survey.progress]
    assert points(axes, marker="D") == [(verdict.measurements, verdict.speedup)]
    assert verdict.speedup < space.run.survey.progress[-1][1]


def test_headroom_shows_the_workload_that_wants_another_value(grid):
    first, *_, last = rows = grid.run.survey.headroom
    assert first.values == grid.run.verdict.chosen
    survey = replace(
        grid.run.survey, headroom=(*rows[:-1], replace(last, values={"X": 3, "Y": 1}, best_us=50))
    )
    drawn = figure(replace(grid, run=replace(grid.run, survey=survey)), "headroom")
    speedups, values = drawn.axes
    assert sorted(points(speedups, mfc="none")) == [(1, 1.25), (10, 1.25), (100, 1.25), (1000, 2)]
    assert sorted(points(values, mfc="none")) == [(1, 2), (10, 2), (100, 2), (1000, 3)]
    assert "2.000x with X=3, against 1.250x" in notes(drawn)


def test_two_timings_of_the_shared_choice_are_no_headroom(runs):
    space = stored(runs, "one")
    [row], speedup = space.run.survey.headroom, space.run.verdict.speedup
    assert row.current_us / row.best_us != pytest.approx(speedup)
    [axes] = figure(space, "headroom").axes
    assert [y for _, y in points(axes, mfc="none")] == [pytest.approx(speedup)]


def test_history_keeps_modelled_times_apart_from_measured_ones(runs):
    times, speedups = figure(stored(runs, "noisy"), "history").axes
    assert {round(y) for _, y in points(times, color=PURPLE)} == {70}
    assert {round(y) for _, y in points(times, color=BLUE)} == {100, 125}
    assert {x for x, _ in points(times, linestyle="--")} == {30 * 7}
    assert points(speedups, mfc="white") == [(2 * 7, 1.1)]


@pytest.mark.parametrize("kind", ["curve", "constants", "pair", "progress", "headroom"])
def test_a_failed_test_is_told_and_long_text_stays_in_the_picture(grid, kind):
    failure, long = Failure("wrong", "2 of 9 fail"), "W" * 300
    verdict = replace(grid.run.verdict, space=long, test_failure=failure)
    drawn = figure(replace(grid, run=replace(grid.run, verdict=verdict)), kind)
    assert "FAILS the space's test" in notes(drawn)
    with styled():
        renderer = FigureCanvasAgg(drawn).get_renderer()
        boxes = [each.get_window_extent(renderer) for each in (*drawn.texts, *drawn.legends)]
    assert all(drawn.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not [box for box in boxes if box.count_overlaps(boxes) > 1]


def test_a_steady_effect_near_the_noise_is_not_called_none(folder, monkeypatch):
    monkeypatch.setattr("tuner.run.tune.draw_curve", lambda verdict: None)
    times = [[100 if x < 3 else 97] * 16 for x in range(6)]
    verdict = tune(replay_space(times, noise=0.02, samples=4))
    assert RunFolder(verdict.run).survey().axes["X"].no_difference is None
