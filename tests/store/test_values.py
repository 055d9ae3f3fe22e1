"""A value keeps its exact kind through every stored file."""

import csv
import random
from pathlib import Path

import pytest

from tuner.errors import InputError
from tuner.records import Score, Trial
from tuner.store.trials import read_trials, write_trials

CHOICES = ["1", "1.0", "true", "-O2", "=x", "+1", "@a", "", "NA", "'a'", " a ", 'say "a", b;=c']
COLUMNS = {
    "FILL": [1.0, -0.5, 1e-5, 0.1 + 0.2, 1.234, 3e30],
    "TILE": [1, -1, 2**70 + 1],
    "FETCH": [True, False],
    "MODE": CHOICES,
}


def stored(candidates, keys=COLUMNS):
    write_trials(Path(), [*keys], [Trial(c, Score(1.0, 1.0, 1.0)) for c in candidates], "measured")
    return [
        row.candidate for row in read_trials(Path(), dict(zip(keys, candidates[0], strict=True)))
    ]


def test_trials_keep_every_kind_and_any_text(folder):
    rng = random.Random(0)
    pieces = [*"-=+@'\";,|\t\r\n\\ nx0\u00a0é", "trial", r"\x20"]
    texts = CHOICES + ["".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(300)]
    candidates = [(*(rng.choice(COLUMNS[k]) for k in [*COLUMNS][:3]), text) for text in texts]
    assert repr(stored(candidates)) == repr(candidates)
    with Path("trials.csv").open(newline="") as stream:
        assert not any(row["MODE"].startswith(tuple("-=+@")) for row in csv.DictReader(stream))


def test_floats_are_read_though_a_formatter_made_an_integer_of_the_current_one(folder):
    stored([(1.0,), (0.5,)], ["A"])
    assert [row.candidate for row in read_trials(Path(), {"A": 1})] == [(1.0,), (0.5,)]


@pytest.mark.parametrize(
    ("value", "cause"),
    [(7, "is not a number"), (0.5, "is not a number"), (True, "is neither true nor false")],
)
def test_a_damaged_cell_is_refused_with_its_place(folder, value, cause):
    stored([("x",)], ["A"])
    with pytest.raises(InputError, match=f"trials.csv:2: A: 'x' {cause}"):
        read_trials(Path(), {"A": value})
