import pytest

from tuner.cost.terms import TERM_DESCRIPTIONS, Terms
from tuner.report.text import ratio_text


@pytest.mark.parametrize(
    ("ratio", "words"),
    [
        (1, "unchanged"),
        (1.055, "5.5% slower"),
        (1.0001, "under 0.1% slower"),
        (0.8, "1.25x faster"),
        (0.25, "4.00x faster"),
    ],
)
def test_a_ratio_of_times_reads_as_faster_or_slower(ratio, words):
    assert ratio_text(ratio) == words


def test_every_term_of_the_cost_model_has_a_description():
    assert set(TERM_DESCRIPTIONS) == set(Terms._fields)
