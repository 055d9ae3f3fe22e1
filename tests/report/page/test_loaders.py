import csv
import io
import re
import shutil

import optuna
import pandas as pd
import pytest
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import TrialState
from optuna.visualization import matplotlib as plots

import tuner
from tests.report.page.morning import copy, space
from tests.support import ROOT, samples_of
from tuner.records import Failure, Pruned, Score, Trial
from tuner.store.trials import write_trials


def test_the_trials_of_a_run_a_space_or_everything(results):
    verdict = space(results, "tile").run.verdict
    one = tuner.load_runs(verdict.run)
    assert len(one) == verdict.trials and set(one.run) == {verdict.run.name}
    assert one.status.value_counts().to_dict() == {"ok": 9, "failed": 3}
    assert set(one["constant.status"]) == {1, 2, 4}
    assert one.X[one.speedup.idxmax()] == 3
    for names in (["tile"], [results / "tile"], ["search_spaces/tile.toml", verdict.run]):
        pd.testing.assert_frame_equal(tuner.load_runs(*names, results=results), one)

    every = tuner.load_runs(results)
    pd.testing.assert_frame_equal(tuner.load_runs(results=results), every)
    sdot = every[every.space == "sdot"]
    assert every.space.nunique() == 6 and set(sdot.evidence) == {"modelled"}
    assert sdot.X.isna().all() and every.X.dtype == "Int64"
    assert every.started.max() - every.started.min() > pd.Timedelta(days=11)


def test_samples_also_of_a_run_that_was_cut_short(results, folder):
    run = space(results, "tile").run
    logged = samples_of(run.verdict)
    (copy(run, "tile") / "verdict.json").unlink()
    samples = tuner.load_runs(table="samples")
    assert list(samples.time_us.dropna()) == [t for s in logged for t in s.get("samples_us", [])]
    assert samples.cause.count() == samples.time_us.isna().sum() > 0
    assert set(samples.workload) == {"n=0", "n=1", "n=2"}
    assert set(samples.stage) == {"search", "confirmation"}
    assert tuner.load_runs().empty and "speedup" in tuner.load_runs()


def test_nights(results):
    nights = tuner.load_runs("slower", "broken", table="nights", results=results)
    assert list(nights.space) == ["slower"] * 5 + ["broken"]
    assert list(nights.step.dropna()) == [1.25, 1.25]
    assert nights.current_us[0] == pytest.approx(100)
    assert nights.error[5] == "x.toml: no such file" and pd.isna(nights.speedup[5])
    assert len(tuner.load_runs(space(results, "slower").run.verdict.run, table="nights")) == 1


def test_the_manual_lists_every_column(results):
    manual = (ROOT / "docs/python.md").read_text()
    for table in ("trials", "samples", "nights"):
        [row] = re.findall(rf'(?m)^\| `"{table}"`.*', manual)
        loaded = tuner.load_runs("slower", table=table, results=results)
        own = {*loaded} - {"space", "run", "started", "X", "status", "constant.status"}
        assert own and own <= set(re.findall(r"`(\w+)`", row))


def test_bad_names_and_damaged_runs(results, folder, caplog):
    with pytest.raises(tuner.InputError, match="results: it holds no run"):
        tuner.load_runs()
    with pytest.raises(tuner.InputError, match="did you mean 'tile'"):
        tuner.load_runs("tiel", results=results)
    with pytest.raises(tuner.InputError, match="did you mean 'samples'"):
        tuner.load_runs(results, table="sample")
    with pytest.raises(tuner.InputError, match="several spaces"):
        tuner.load_study(results)
    with pytest.raises(tuner.InputError, match="no run with a verdict"):
        tuner.load_study("broken", results=results)

    shutil.copytree(results / "noisy", "results/noisy")
    damaged = copy(space(results, "tile").run, "tile")
    (damaged / "trials.csv").write_text("trial,Y\n0,1\n")
    assert set(tuner.load_runs().space) == {"noisy"} and "trials.csv" in caplog.text
    with pytest.raises(tuner.InputError, match="its columns are not those of the run"):
        tuner.load_runs(damaged)


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_studys_best_is_inside_the_guard_and_optuna_can_plot_it(results):
    study, trials = tuner.load_study("sdot", results=results), tuner.load_runs(results / "sdot")
    assert study.best_value == trials.speedup[trials.status == "ok"].max() < trials.speedup.max()
    assert study.user_attrs["evidence"] == "modelled"
    table = study.trials_dataframe()
    assert list(table.params_DEFAULT_CUBE_NUM) == list(trials.DEFAULT_CUBE_NUM)
    [chosen] = [each.params for each in study.trials if each.user_attrs["chosen"]]
    assert chosen == study.user_attrs["chosen"] != study.best_params
    axes = plots.plot_optimization_history(study)
    assert sum(len(each.get_offsets()) for each in axes.collections) == len(trials)


@pytest.mark.parametrize(
    ("current", "distribution"),
    [
        (0, IntDistribution(0, 3)),
        (7, IntDistribution(0, 7)),
        (2**64 - 1, CategoricalDistribution([1, 2, 3, 2**64 - 1])),
    ],
)
def test_a_study_holds_every_kind_of_trial(results, folder, current, distribution):
    values = {"status": 3, "X": current}
    run = copy(space(results, "tile").run, "tile", current=values)
    trials = [
        Trial((3, current), Score(1, 1, 0.9)),
        Trial((1, 1), Failure("crash", "signal 11")),
        Trial((1, 2), Pruned(1, 1.5, True)),
        Trial((2, 2), Pruned(1, None, False)),
        Trial((4, 3), Score(2, 1.5, 1.4)),
    ]
    write_trials(run, [*values], trials, "replayed")
    verbosity, study = optuna.logging.get_verbosity(), tuner.load_study(run)
    states = [TrialState[s] for s in ("COMPLETE", "FAIL", "PRUNED", "PRUNED", "COMPLETE")]
    assert [each.state for each in study.trials] == states
    assert study.best_params == values and study.best_trial.user_attrs["current"]
    assert study.best_trial.distributions == {
        "status": CategoricalDistribution([1, 2, 3, 4]),
        "X": distribution,
    }
    assert study.trials[1].user_attrs["cause"] == "crash: signal 11"
    assert optuna.logging.get_verbosity() == verbosity
    assert tuner.load_runs(run).X[0] == current


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_reads_as_a_formula_and_pandas_gets_the_text_back(results, folder, delimiter):
    starts = [
        "",
        "\r",
        "\n",
        "\t",
        ";",
        ';"',
        ",",
        '",',
        "\0",
        "\udc80",
        "; ",
        "\\",
        "\\n",
        "\\x41",
    ]
    causes = [f"{start}{sign}SUM(A1) 算子" for start in starts for sign in "=+-@"]
    causes += ["", "ends in a space ", "C:\\new\\", "NA", "x" * 200_000]
    trials = [Trial((1, n), Failure("crash", cause)) for n, cause in enumerate(causes)]
    run = copy(space(results, "tile").run, "tile")
    write_trials(run, ["status", "X"], trials, "measured")
    text = (run / "trials.csv").read_bytes().decode()
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    assert len(rows) == 1 + len(causes)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
    assert list(tuner.load_runs(run).cause) == [f"crash: {each}"[:30_000] for each in causes]
