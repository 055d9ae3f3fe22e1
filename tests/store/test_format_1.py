"""A workspace that an earlier release stored opens whole."""

import json
import shutil
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import command_line
from tests.support import DATA, json_lines
from tuner.cost.calibration import Calibration
from tuner.store import documents
from tuner.store.accepted import Accepted
from tuner.store.environment import Environment
from tuner.store.resume import Superseded, Unfinished
from tuner.store.runs import RunInfo, WarningsSoFar
from tuner.store.summary import SearchSummary
from tuner.store.verdicts import encode_verdict, read_verdict
from tuner.verdict import Verdict

FINISHED, CUT_SHORT = "results/tile/20261227-113201-0749", "results/tile/20261227-113227-7333"
KINDS = {
    "results/*/accepted.json": Accepted,
    "results/*/*/run.json": RunInfo,
    "results/*/*/grounds.json": Environment,
    "results/*/*/survey.json": SearchSummary,
    "results/*/*/warnings.json": WarningsSoFar,
    "results/*/*/verdict.json": Verdict,
    "results/.night-*.json": Unfinished,
    "results/*/.superseded-*.json": Superseded,
    "calibrations/*.json": Calibration,
}


@pytest.fixture(autouse=True)
def _stored(folder):
    shutil.copytree(DATA / "format_1", folder, dirs_exist_ok=True)


def holds(now, stored):
    """A later release may add fields."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], each) for key, each in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


@pytest.mark.parametrize("pattern", KINDS)
def test_no_field_is_lost(pattern):
    files = [*Path().glob(pattern)]
    assert files
    for file in files:
        if KINDS[pattern] is Verdict:
            now = json.loads(encode_verdict(read_verdict(file)))
        else:
            now = json.loads(documents.encode(documents.read(file, KINDS[pattern])))
        assert holds(now | {"format": 1}, json.loads(file.read_text())), file


def test_its_edit_is_completed_and_its_records_still_hold():
    assert "completed an edit that was cut short: src/kernel.h" in command_line("check").stderr
    tuner.set_constants("ops/table/tiling.py", {"CHOICE": 2})
    assert [(each.name, each.new) for each in tuner.apply()] == [("CHOICE", 1)]
    assert tuner.apply(run=FINISHED) == []


def test_its_runs_and_nights_are_read(caplog):
    trials = tuner.load_runs(FINISHED).set_index("TILE")
    assert trials.status.to_dict() == {1: "ok", 2: "ok", 3: "failed", 4: "ok"}
    assert tuner.load_study(FINISHED).best_params == {"TILE": 4}
    assert tuner.load_runs(CUT_SHORT, table="samples").time_us.iloc[0] == 1500
    assert len(json.loads(command_line("export", CUT_SHORT).stdout)["results"]) > 1
    nights = tuner.load_runs(table="nights")
    assert [*zip(nights.space, nights.verdict, strict=True)] == [
        ("table", "improved"),
        ("table", "kept"),
        ("tile", "improved"),
    ]
    assert json_lines(command_line("report", "--json").stdout)[0]["spaces"] == ["table", "tile"]
    assert not caplog.text.count("left out")


def test_its_night_can_be_resumed():
    """It ran on another machine, so its times are not used."""
    done = command_line("nightly", "--resume", "--workers=0", "--json")
    assert f"the times of {CUT_SHORT} are not used: " in done.stderr
    assert {Path(each["summary"]).parent.name for each in json_lines(done.stdout)} == {
        "20261227-113225-505b"
    }
