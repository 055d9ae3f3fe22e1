"""The builds that were compared, and what each constant adds, in every format."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.report.page.morning import without_pictures
from tests.support import replay_space, tune
from tuner.report.fields import verdict_json
from tuner.report.markdown import night_markdown
from tuner.report.night import NightResult
from tuner.report.summary import verdict_text
from tuner.report.text import confidence_text
from tuner.store.history import Night
from tuner.store.results import StoredSpace, read_run
from tuner.store.verdicts import encode_verdict, read_verdict


@pytest.fixture
def run(folder):
    run = read_run(tune(replay_space([[10], [5]], noise=0.01, samples=40)).run)
    return replace(run, verdict=replace(run.verdict, evidence="measured", builds=0))


def outputs(run, **changes):
    """Of the verdict as it is read back: the JSON, the summary, the card and the Markdown."""
    (file := Path(run.verdict.run, "verdict.json")).write_bytes(
        encode_verdict(replace(run.verdict, **changes))
    )
    verdict = read_verdict(file)
    page = without_pictures(StoredSpace("x", replace(run, verdict=verdict), [], None))
    entry = NightResult("x", Night("", "improved", current_us={"n=0": 10.0}), verdict)
    return (
        json.loads(json.dumps(verdict_json(verdict))),
        " ".join(verdict_text(verdict).split()),
        page.card("improved", "x"),
        night_markdown("2026-01-01T01:00:00+00:00", [entry], []),
    )


def test_each_constant_says_what_it_adds(run):
    chosen = {"A": 2, "B": 4, "C": 1}
    new = {
        "speedup": 1.5,
        "builds": 3,
        "contributions": {"A": 1.25, "B": None},
        "put_back": {"C": 8},
    }
    fields, summary, card, markdown = outputs(
        run, current=dict.fromkeys(chosen, 1), chosen=chosen, best=chosen | {"C": 8}, **new
    )
    assert {name: fields[name] for name in new} == new
    assert (
        "A 1 -> 2 (contributes 1.250x, 55% of the gain) B 1 -> 4 (cannot be put back alone)"
        in summary
    )
    assert "C 1, unchanged (the search's 8 was not shown to add anything)" in summary
    assert (
        "A 1 → 2 (contributes 1.250x, 55% of the gain) B 1 → 4 (cannot be put back alone)" in card
    )
    assert "C stays 1: the search's 8 was not shown to add anything" in card
    assert "| `A` | 1 | **2** (contributes 1.250x, 55% of the gain) |\n" in markdown
    assert "| `C` | 1 | 1 (the search's 8 was not shown to add anything) |\n" in markdown
    assert "measurements, 3 builds of each side" in summary
    assert all("over 3 independent builds of each side" in text for text in (card, markdown))


def test_a_lone_change_has_all_of_the_gain(run):
    fields, *texts = outputs(run, contributions={"X": 2.0}, speedup=2.0)
    assert fields["contributions"] == {"X": 2.0}
    assert all("contributes 2.000x, all of the gain" in text for text in texts)
    assert not any("of each side" in text for text in texts)


def test_one_build_is_explained(run):
    assert "as both run the same code" in confidence_text(replace(run.verdict, builds=1))
