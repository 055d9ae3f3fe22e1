from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.git import git
from tests.session.nightly.nights import history, night, recorded, summary


@pytest.fixture
def cut_short(folder, monkeypatch):
    """Runs a night that is interrupted in its second space."""

    def interrupt(bar, name, *_):
        if name == "b":
            raise KeyboardInterrupt

    def run(*flags):
        with monkeypatch.context() as patch:
            patch.setattr("tuner.cli.progress.ProgressBar.show", interrupt)
            return night(*flags, status=130)["a"]

    recorded("a", [10, 5])
    recorded("b", [10, 5])
    return run


@pytest.mark.parametrize(
    ("flags", "later"), [((), ()), (("--apply", "--out=x"), ("--apply", "--out=x"))]
)
def test_a_night_goes_on_in_its_folder_and_counts_once(cut_short, flags, later):
    first = cut_short(*flags)
    patch = Path(first["patches"][0]["file"]).read_bytes()
    entries = night("--resume", *later)
    assert [entries["a"][k] for k in ("run", "summary")] == [first["run"], first["summary"]]
    assert entries["a"]["patches"] == first["patches"] and entries["b"]["reused"]
    assert Path(first["patches"][0]["file"]).read_bytes() == patch
    assert "`a.patch`" in summary(first) and "had not ended" not in summary(first)
    assert len(history("a")) == len(history("b")) == 1


def test_another_folder_gets_the_patches_that_were_applied(cut_short):
    patch = Path(cut_short("--apply", "--out=x")["patches"][0]["file"]).read_bytes()
    night("--resume", "--apply", "--out=y")
    assert Path("y/a.patch").read_bytes() == patch


@pytest.mark.parametrize(
    "stopped_in",
    [
        "tuner.session.nightly.add_night",
        "tuner.session.night.folder.add_left",
        "tuner.session.night.results.write_note",
    ],
)
def test_what_was_applied_gets_its_patch_wherever_the_night_stopped(
    folder, monkeypatch, stopped_in
):
    recorded("a", [10, 5])
    with monkeypatch.context() as patch:
        patch.setattr(stopped_in, Mock(side_effect=KeyboardInterrupt))
        night("--apply", status=130)
    entry = night("--apply", "--resume")["a"]
    assert Path("a.py").read_text() == "X = 1\n"
    assert [(change["old"], change["new"]) for change in entry["changes"]] == [(0, 1)]
    git("apply", "--reverse", entry["patches"][0]["file"])
    assert Path("a.py").read_text() == "X = 0\n" and not Path("results/a/accepted.json").exists()


def test_a_night_that_is_resumed_twice_elsewhere_still_has_the_patch(cut_short, monkeypatch):
    patch = Path(cut_short("--apply", "--out=x")["patches"][0]["file"]).read_bytes()
    with monkeypatch.context() as early:
        early.setattr("tuner.session.nightly.Executor", Mock(side_effect=KeyboardInterrupt))
        night("--resume", "--apply", "--out=y", status=130)
    night("--resume", "--apply", "--out=z")
    assert Path("z/a.patch").read_bytes() == patch


def test_a_patch_that_no_longer_holds_is_withdrawn(cut_short):
    patch = Path(cut_short()["patches"][0]["file"])
    recorded("a", [10, 20])
    entry = night("--resume")["a"]
    assert entry["verdict"] == "kept" and "X = 1" not in patch.read_text()


def test_a_space_that_has_broken_since_loses_its_patch(cut_short):
    patch = Path(cut_short()["patches"][0]["file"])
    Path("a.csv").unlink()
    assert night("--resume", status=1)["a"]["error"] and not patch.exists()


def test_after_a_whole_night_the_next_one_measures_for_itself(folder):
    recorded("a", [10, 5])
    first, second = night("--resume")["a"], night("--resume")["a"]
    assert second["run"] != first["run"] and not second["reused"] and len(history("a")) == 2
    assert not [*Path("results").glob(".night-*")]
