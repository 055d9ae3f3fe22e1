"""A stored run and record with every kind of value and a metric open whole, and read well."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import command_line
from tests.report.page.morning import without_pictures
from tests.report.pictures.drawn import figure, stored, texts
from tests.support import DATA, replace_text, tune
from tuner.report.fields import verdict_json
from tuner.report.markdown import night_markdown
from tuner.report.night import NightResult
from tuner.report.pictures.tradeoff import tradeoff_data
from tuner.report.summary import verdict_text
from tuner.store import documents
from tuner.store.accepted import Accepted
from tuner.store.history import Night
from tuner.store.summary import SearchSummary
from tuner.store.verdicts import encode_verdict, read_verdict
from tuner.verdict.writeback import LeftBehind

CURRENT = {"FILL": 0.5, "FETCH": False, "OPT": "-O2", "TILE": 1}
CHOSEN = {"FILL": 1.0, "FETCH": True, "OPT": "1", "TILE": 1}


@pytest.fixture(autouse=True)
def space(folder):
    shutil.copytree(DATA / "format_1_kinds", folder, dirs_exist_ok=True)
    return stored(Path("results"), "kinds")


@pytest.fixture
def verdict(space):
    return space.run.verdict


def every_text(space, verdict):
    """The terminal's, the pull request's and the page's."""
    night = Night("2026-01-01T00:00:00+00:00", verdict.verdict, current_us={"n=1": 1})
    page = without_pictures(replace(space, run=replace(space.run, verdict=verdict)))
    return (
        verdict_text(verdict).replace("->", "→"),
        night_markdown(night.started, [NightResult("kinds", night, verdict)], []),
        page.text(),
    )


def test_no_value_changes_its_kind(space, verdict):
    for values in (verdict.chosen, space.accepted.chosen):
        assert repr(dict(values)) == repr(CHOSEN)
    assert repr(dict(space.accepted.original)) == repr(CURRENT)
    assert repr(space.run.trials[-1].candidate) == repr(tuple(CHOSEN.values()))
    assert repr(space.run.summary.axes["FETCH"].unordered) == "(False, True)"
    Path("again.json").write_bytes(encode_verdict(verdict))
    assert repr(replace(read_verdict(Path("again.json")), run=verdict.run)) == repr(verdict)


def test_the_record_is_applied_again():
    written = Path("k.py").read_text()
    tuner.set_constants("k.py", CURRENT)
    assert [change.name for change in tuner.apply("kinds.toml")] == ["FILL", "FETCH", "OPT"]
    assert Path("k.py").read_text() == written


@pytest.mark.parametrize(
    ("name", "kind", "old", "new", "cause"),
    [
        ("accepted", Accepted, '"OPT": "1"', '"OPT": []', "chosen.OPT: should be a number, true"),
        ("*/survey", SearchSummary, '"high": 2,', '"high": 9,', "axes.OPT: its range and spans"),
    ],
)
def test_a_damaged_value_is_refused_by_its_key(name, kind, old, new, cause):
    [file] = Path("results/kinds").glob(f"{name}.json")
    replace_text(file, old, new)
    with pytest.raises(tuner.InputError, match=f"^{file}: {cause}"):
        documents.read(file, kind)


def test_frames_have_each_kind_and_the_metric():
    trials, samples = tuner.load_runs(), tuner.load_runs(table="samples")
    assert [*map(str, trials[[*CHOSEN]].dtypes)] == ["Float64", "boolean", "string", "Int64"]
    assert [*trials.OPT] == ["-O2", "-O2", "$x$", "1"]
    assert [*trials.memory_loss.round(3)] == [0, 0, 1.018, 0.009]
    assert {*samples[samples.OPT == "1"].memory} == {2.88e9, 2.1}


def test_an_export_replays_to_the_same_values_and_metrics(verdict):
    command_line("export", verdict.run, "--out", "t4.json")
    tuner.set_constants("k.py", CURRENT)
    again = tune("kinds.toml", replay="t4.json", results="other")
    assert repr(dict(again.chosen)) == repr(CHOSEN) and again.workloads == verdict.workloads


def test_json_has_the_worst_workload_of_a_metric(verdict):
    fields = json.loads(json.dumps(verdict_json(verdict)))
    limit = {"name": "memory", "better": "lower", "max_loss": 0.02, "workload": "n=2"}
    figures = {"before": 2.0813, "after": 2.1, "loss": pytest.approx(0.009, abs=1e-4)}
    assert fields["metrics"] == [limit | figures]
    assert fields["workloads"][0]["metrics"] == {"memory": {"before": 3.2e9, "after": 2.88e9}}


def test_every_report_has_the_metric_before_and_after(space, verdict):
    terminal, *tabled = every_text(space, verdict)
    for text in terminal, *tabled:
        assert "2.0813 → 2.1 replayed, 0.9% worse" in text and "at most 2% worse" in text
        assert "false" in text and "False" not in text.replace("FETCH = False", "")
    assert all("3,200,000,000 → 2,880,000,000 (10.0% better)" in text for text in tabled)


def test_a_metric_of_the_plan_does_not_look_measured(space, verdict):
    planned = tuple(replace(row, plan={"memory": 1}) for row in verdict.comparisons)
    for text in every_text(space, replace(verdict, comparisons=planned, evidence="measured")):
        assert "2.0813 → 2.1 planned" in text


def test_a_value_that_no_patch_sets_is_told_beside_the_speedup(space, verdict):
    behind = (LeftBehind("kinds.toml", "FETCH", True, "it has no file"),)
    assert all("by hand" in t for t in every_text(space, replace(verdict, left_behind=behind)))
    assert not any("by hand" in text for text in every_text(space, verdict))


def test_choices_have_their_own_labels_and_floats_their_places(space):
    panels = {axes.get_xlabel(): axes for axes in figure(space, "constants").axes}
    labels = {name: [t.get_text() for t in a.get_xticklabels()] for name, a in panels.items()}
    assert (labels["OPT"], labels["FETCH"]) == (["-O2", "1", "$x$"], ["false", "true"])
    assert [*panels["FILL"].get_xticks()] == [0.5, 1] and labels["FILL"] == ["0.5", "1"]


def test_the_tradeoff_has_each_trial_and_is_drawn_with_the_others(space):
    [panel] = tradeoff_data(space.run)
    points = {mark: [*zip(*xy, strict=True)] for mark, xy in panel.points.items()}
    assert points["within the limits"][-1] == (panel.chosen_loss, 1.25)
    assert points["pruned early, over a limit"] == [(pytest.approx(1.018, abs=1e-3), 2)]
    command_line("plot", "--pair", "OPT,FETCH", "--format", "svg", "--out", "plots")
    assert {"$x$", "true"} <= {*texts("plots/kinds-pair.svg")}
    assert {"chosen", "speedup (unconfirmed)"} <= {*texts("plots/kinds-tradeoff.svg")}
