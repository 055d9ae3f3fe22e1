"""A rule as current and as chosen, in every report, picture and export."""

import json
from dataclasses import replace

import pytest

import tuner
from tests.report.test_contributions import outputs
from tests.support import replay_space, tune
from tuner.records import Score, Trial
from tuner.report.export import export
from tuner.report.pictures.gallery import canvas_of
from tuner.store.results import StoredSpace, read_run
from tuner.store.trials import read_trials, write_trials

OLD, NEW = "1 up to 0, else 0", "1 up to 1, else 2"


@pytest.fixture
def run(folder):
    """A stored run whose current values and whose winner are rules."""
    times = [[10, 10, 10, 10], [5, 5, 20, 20], [10, 10, 8, 8]]
    run = read_run(tune(replay_space(times)).run)
    plain = [Trial(row.candidate, Score(row.speedup or 0.5, 1, 1)) for row in run.trials]
    write_trials(run.verdict.run, ["X"], [Trial((OLD,), Score(1, 1, 1)), *plain], "replayed")
    rows = [
        replace(r, chosen_us=us)
        for r, us in zip(run.verdict.comparisons, (5, 5, 8, 8), strict=True)
    ]
    changes = {"current": {"X": OLD}, "chosen": {"X": NEW}, "best": {"X": NEW}, "by": "n"}
    outputs(run, **changes, comparisons=rows, suggested_rule=None)
    return read_run(run.verdict.run)


def test_every_text_gives_the_pieces(run):
    _, summary, card, markdown = outputs(run)
    assert f"X ({OLD}) -> ({NEW})" in summary and f"X ({OLD}) → ({NEW})" in card
    assert "n up to 1 X=1 2.000x replayed, over 2 workloads n above 1 X=2 1.250x" in summary
    assert "n above 1: X=2 (1.250x replayed, over 2 workloads)" in card
    assert "| n up to 1 | `X=1` | 2.000x replayed, over 2 workloads |" in markdown
    assert "| improved (a rule by n, in 2 pieces) |" in markdown


def test_plain_trials_stay_numbers_beside_a_rule(run):
    values = [row.candidate[0] for row in read_trials(run.verdict.run, {"X": OLD})]
    assert values[0] == OLD and sorted(values[1:]) == [0, 1, 2]
    assert list(tuner.load_runs(run.verdict.run)["X"]) == values
    first, *rest = tuner.load_study(run.verdict.run).trials
    assert first.user_attrs["rules"] == {"X": OLD} and [t.params["X"] for t in rest] == values[1:]


def test_the_pictures_mark_the_thresholds_and_the_values(run):
    def upright(kind):
        lines = canvas_of(StoredSpace("x", run, [], None), kind).figure.axes[0].lines
        return [
            x[0] for line in lines if list(line.get_ydata()) == [0, 1] for x in [line.get_xdata()]
        ]

    assert upright("curve") == [1]
    assert upright("constants") == [1, 2, 1, 0]
    assert upright("headroom") == upright("progress") == []


def test_an_export_gives_a_rules_times_to_the_values_that_ran(run):
    file = run.verdict.run / "samples.jsonl"
    first = json.loads(file.read_text().splitlines()[0])
    line = first | {"candidate": {"X": "7 up to 1, else 9"}, "workload": 3}
    file.write_text(f"{file.read_text()}{json.dumps(line)}\n")
    results = export(run.verdict.run)["results"]
    assert results[-1]["configuration"] == {"X": 9, "n": 3}
