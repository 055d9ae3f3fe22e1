import json
import random
from dataclasses import replace
from math import inf
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import command_line, space, tuned
from tests.report.pictures.drawn import figure, stored
from tests.support import table_space, tune
from tuner.report.fields import verdict_json
from tuner.report.metrics import change_text, loss_text
from tuner.report.summary import verdict_text
from tuner.verdict.workloads import MetricChange


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        (3.2e9, 3.2e9 + 1, "3,200,000,000 → 3,200,000,001"),
        (2.0813, 2.08131, "2.0813 → 2.08131"),
        (0, -1e-9, "0 → -1e-09"),
        (4096, 4096, "4,096"),
        (1e30, 123456.7, "1e+30 → 123,457"),
    ],
)
def test_a_figure_of_any_size_reads_well(before, after, text):
    assert change_text(before, after) == text


def test_two_figures_never_read_alike():
    rng = random.Random(0)
    for _ in range(500):
        before = rng.uniform(-1, 1) * 10.0 ** rng.randint(-20, 20)
        old, new = change_text(before, before * (1 + 2.0 ** -rng.randint(1, 51))).split(" → ")
        assert old != new and float(old.replace(",", "")) == pytest.approx(before, rel=1e-4)


def test_a_loss_in_words():
    words = ["unchanged", "19.0% worse", "under 0.1% better", "worse"]
    assert [*map(loss_text, (0, 0.19, -1e-6, inf))] == words


def test_a_metric_of_a_modelled_run_is_planned_and_may_start_at_zero(table):
    table_space([100, 50, 200], tables='[metrics.cost]\nbetter = "lower"')
    verdict = tune()
    assert "100 -> 50 planned, 50.0% better" in verdict_text(verdict)
    [axes] = figure(stored(Path("results"), "table"), "tradeoff").axes
    assert "planned cost" in axes.get_xlabel()
    row = replace(verdict.comparisons[0], metrics={"cost": MetricChange(0, -1)})
    text = json.dumps(verdict_json(replace(verdict, comparisons=(row,))), allow_nan=False)
    assert json.loads(text)["metrics"][0]["loss"] is None


def test_a_space_without_metrics_has_no_tradeoff(table):
    table_space([100, 50])
    assert verdict_json(tune())["metrics"] == []
    done = command_line("plot", "--kind", "tradeoff", status=2)
    assert "no tradeoff picture of table: the space has no metrics" in done.stderr


def test_one_run_of_all_workloads_is_one_measurement_with_each_ones_metric(folder):
    space(
        top={"metrics": {"size": {"better": "lower"}}},
        run="echo a $((6001 / $(cat built))) 7; echo b $((9003 / $(cat built))) 0.5",
        pattern=r"(?P<workload>\w) (?P<time_us>\d+) (?P<size>\S+)",
    )
    verdict = tuned()
    samples = tuner.load_runs(table="samples")
    assert samples.measurement.max() + 1 == len(samples) / 2
    assert {*samples.groupby("measurement")["size"].agg(tuple)} == {(7, 0.5)}
    assert [row["metrics"]["size"]["after"] for row in verdict.workloads] == [7, 0.5]
