import json
from pathlib import Path

import pandas as pd
import pytest

import tuner
from tests.support import replace_text, samples_of, table_space, tune
from tuner.store.runs import RunFolder

pytestmark = pytest.mark.usefixtures("table")


def test_a_runs_folder_holds_everything_about_it():
    space = table_space([100, 50, -1, 200])
    verdict = tune(seed=7, sampler="grid")
    origin = json.loads((verdict.run / "run.json").read_text())
    assert (origin["format"], origin["settings"]["seed"]) == (1, 7)
    assert (verdict.run / "space.toml").read_text() == space.read_text()

    trials = pd.read_csv(verdict.run / "trials.csv")
    assert list(trials["CHOICE"]) == [0, 1, 2, 3]
    assert list(trials["status"]) == ["ok", "ok", "failed", "outside_guard"]
    assert list(trials["speedup"].dropna()) == [1, 2, 0.5]

    samples = samples_of(verdict)
    assert [each["stage"] for each in samples] == ["search"] * 3 + ["confirmation"] * 2
    assert {each["evidence"] for each in samples} == set(trials["evidence"]) == {"modelled"}
    assert samples[-1]["samples_us"] == [verdict.comparisons[0].chosen_us]

    stored = RunFolder(verdict.run).verdict()
    assert (stored.chosen, stored.speedup, stored.run) == (verdict.chosen, 2, verdict.run)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "its format is 2, and this version reads 1"),
        ('"chosen"', '"choice"', "chosen: missing"),
        ('"CHOICE": 1', '"CHOICE": null', "chosen.CHOICE: should be a number, true, false or"),
        ('"space"', '<<<<<<< HEAD\n"space"', "not valid JSON: Expecting property name"),
    ],
)
def test_a_damaged_record_is_refused_by_name(old, new, cause):
    table_space([100, 50])
    tune(apply=True)
    replace_text("results/table/accepted.json", old, new)
    for job in (tune, tuner.apply):
        with pytest.raises(tuner.InputError) as error:
            job()
        assert f"results/table/accepted.json: {cause}" in str(error.value)


def test_a_record_saved_on_windows_reads_the_same():
    table_space([100, 50])
    tune(apply=True)
    file = Path("results/table/accepted.json")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert tuner.apply() == []


def test_only_a_finished_run_can_be_applied():
    table_space([100, 50])
    run = tune().run
    (run / "verdict.json").unlink()
    with pytest.raises(tuner.InputError, match="did not reach a verdict"):
        tuner.apply(run=run)
    with pytest.raises(tuner.InputError, match="not a run's folder"):
        tuner.apply(run="ops")
