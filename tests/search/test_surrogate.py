import numpy as np
import pytest

from tuner.search.gaussian_process import Columns, GaussianProcess, Observed, expected_improvement

POINTS = np.random.default_rng(0).uniform(-1, 1, (160, 4))


def posterior(values, anchored=None, noise=0.0, count=60, scales=((1, 1),)):
    columns = Columns(np.full(4, 0.5), np.full(4, True), anchored, scales)
    observed = Observed(POINTS[:count], values[:count], noise**2 * np.eye(count))
    return GaussianProcess(columns).learn(observed, count)


@pytest.mark.parametrize("scales", [((1, 1),), ((0.7, 0.25), (0.3, 1))])
@pytest.mark.parametrize("anchored", [None, np.array([True, True, False, False])])
def test_it_learns_which_column_matters_and_knows_its_own_error(anchored, scales):
    values = np.sin(4 * POINTS[:, 0])
    means, variances = posterior(values, anchored, scales=scales).predict(POINTS)
    errors = means - values
    assert np.abs(errors[:60]).max() < 1e-3
    assert np.sqrt(np.mean(errors[60:] ** 2)) < 0.1  # without the fit it is over 0.25
    assert np.mean(np.abs(errors[60:]) < 2 * np.sqrt(variances[60:])) > 0.9


def test_an_anchor_is_zero_wherever_its_other_columns_are():
    fitted = posterior(POINTS[:, 0] + 3, np.array([True, True, False, False]))
    means, _ = fitted.predict(np.array([[0, 0, 0.3, -0.9], [0.5, 0, 0.3, -0.9]]))
    assert means[0] == pytest.approx(0, abs=1e-9) and means[1] > 1


def test_known_noise_is_smoothed_away():
    noisy = POINTS[:, 0] + np.random.default_rng(1).normal(0, 0.5, 160)
    means, _ = posterior(noisy, noise=0.5, count=160).predict(POINTS)
    assert np.std(means - POINTS[:, 0]) < 0.25


def test_expected_gain():
    gains = expected_improvement(np.array([0, 2, -2, -99.0]), np.array([1, 0, 0, 1.0]))
    assert gains == pytest.approx([0.39894, 2, 0, 0], abs=1e-5)
