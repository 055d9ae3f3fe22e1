"""A stored rule, with the source that it was written into, and a refined calibration."""

import shutil
from pathlib import Path

import tuner
from tests.support import DATA, cli, snapshot, tune
from tuner.socs import platform_of
from tuner.store.calibrations import calibrated
from tuner.store.refinements import read_refinement
from tuner.store.runs import RunFolder

RULE = {"TILE": "8 up to 100, 32 up to 10000, else 64"}


def test_a_rule_opens_in_its_run_its_record_and_its_source(folder):
    shutil.copytree(DATA / "format_1_rules", folder, dirs_exist_ok=True)
    [run] = Path("results/rules").glob("2*")
    verdict = RunFolder(run).verdict()
    assert (verdict.chosen, [p.up_to for p in verdict.rule.pieces]) == (RULE, [100, 10000, None])
    assert RULE["TILE"] in {*tuner.load_runs(table="samples").TILE}
    assert "rules: ok" in cli("check", "rules.toml").stdout

    written = snapshot(".")
    again = tune("rules.toml", apply=True)
    assert (again.verdict, again.current) == ("kept", RULE)
    assert all(file.read_bytes() == written[file] for file in map(Path, ("k.py", "k.cpp")))


def test_a_refined_calibration_opens():
    start = calibrated("ascend910b4", platform_of("ascend910b4"), "Sdot")
    stored = read_refinement(DATA / "refinement_format_1.json", start)
    assert len(stored.timings) == stored.fitted == 12
    assert stored.cores == (2, 10, 40)
