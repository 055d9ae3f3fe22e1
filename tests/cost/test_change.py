"""The sentence on what changed in a kernel's work."""

import pytest

from tuner import socs
from tuner.cost.change import work_change
from tuner.records import Work
from tuner.store.calibrations import calibrated

MODELLED = "; by the cost model, that matters most"


@pytest.fixture
def model(folder):
    return calibrated("ascend910b4", socs.platform_of("ascend910b4"), "any")


def spread(cores, size, **others):
    return Work(cores, cores, size, size // cores, **others)


def test_the_model_picks_the_change_that_matters_and_says_so(model):
    few = work_change(spread(40, 4000), spread(6, 4000), 0.7, model)
    assert few == f"starts 6 cores rather than 40{MODELLED}"
    many = work_change(spread(1, 2**24), spread(8, 2**24), 0.2, model)
    assert many.startswith(
        "starts 8 cores rather than 1, and moves 2,097,152 bytes on its busiest"
    )
    before, after = spread(8, 4000, transfers=9000), spread(8, 8000, transfers=1)
    text = f"makes 1 transfer on its busiest core rather than 9,000{MODELLED}"
    assert work_change(before, after, 0.5, model) == text


def test_a_gain_that_the_model_lacks_is_given_no_cause(model):
    before, after = spread(6, 4000), spread(40, 4000)
    assert work_change(before, after, 0.7, None) == "starts 40 cores rather than 6"
    assert work_change(before, after, 0.7, model).endswith("does not explain the gain")
    assert work_change(before, before, 0.7, model) is None
