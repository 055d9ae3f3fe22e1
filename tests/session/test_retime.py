"""A verdict on an earlier process's times is written only if new times bear it out."""

import json
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import (
    BUILD,
    HEADER,
    command_line,
    notes,
    noting,
    space,
    tuned,
)
from tests.session.nightly.nights import night, recorded
from tests.support import snapshot
from tuner.store.locks import lock_devices

PATCHED = HEADER.replace("1", "2")


@pytest.fixture(autouse=True)
def flags(folder):
    """The larger tile wins until this file, which lies outside the tree, holds `*`."""
    (file := folder / "flags.txt").write_text("/")
    run = f"{noting('$(cat built)')}; echo time_us=$((6000 $(cat '{file}') $(cat built)))"
    space(build=f"[ ! -e '{folder}/no-compiler' ] && {BUILD}", run=run)
    return file


def header():
    return Path("tree/tile.h").read_text()


def test_a_stored_verdict_is_timed_again_and_its_run_stays_as_it_was():
    run = tuned().run
    before, count = snapshot(run), len(notes())
    done = command_line("apply", "--run", run, "--json", "--workers", 0)
    assert "timed again, the verdict holds: 2.000x" in done.stderr
    assert json.loads(done.stdout)["timed_again"]["speedup"] == pytest.approx(2)
    assert (header(), set(notes()[count:]), snapshot(run)) == (PATCHED, {"1", "2"}, before)


def test_apply_refuses_a_verdict_that_does_not_hold(flags):
    run = tuned().run
    flags.write_text("*")
    assert "of 2.000x does not hold" in command_line("apply", "--run", run, status=2).stderr
    with pytest.raises(tuner.InputError, match="does not hold"):
        tuner.apply(run=run)
    assert header() == HEADER and not Path("results/tile/accepted.json").exists()


@pytest.mark.parametrize("finished", [True, False])
def test_a_resumed_verdict_that_does_not_hold_is_tuned_afresh(flags, finished):
    first = tuned()
    if not finished:
        Path(first.run, "verdict.json").unlink()
    flags.write_text("*")
    again = tuned("--resume", "--apply")
    assert (again.verdict, again.reused, header()) == ("kept", 0, HEADER)
    assert again.run != first.run and "does not hold" in again.stderr
    assert tuned("--resume", "--apply").run == again.run


@pytest.mark.parametrize("sign", "/*")
def test_a_resumed_night_offers_only_a_patch_that_holds(flags, monkeypatch, sign):
    def interrupt(bar, name, *_):
        if name == "later":
            raise KeyboardInterrupt

    recorded("later", [10, 5, 7])
    with monkeypatch.context() as patch:
        patch.setattr("tuner.cli.progress.ProgressBar.show", interrupt)
        first = night("tile.toml", "later", status=130)["tile"]
    file, count = Path(first["patches"][0]["file"]), len(notes())
    assert "+#define TILE 2" in file.read_text()
    flags.write_text(sign)
    again = night("tile.toml", "later", "--resume")["tile"]
    assert set(notes()[count:]) == {"1", "2"}
    assert again["verdict"] == ("improved" if sign == "/" else "kept")
    assert ("+#define TILE 2" in file.read_text()) == (sign == "/")


def test_without_a_toolchain_only_a_flag_writes_it():
    run = tuned().run
    Path("no-compiler").touch()
    assert "--allow-untimed" in command_line("apply", "--run", run, status=2).stderr
    assert header() == HEADER
    assert "without being timed" in command_line("apply", "--run", run, "--allow-untimed").stderr
    assert header() == PATCHED


def test_a_run_from_a_cluster_is_not_timed_on_this_machine():
    info = Path(tuned().run, "run.json")
    info.write_text(info.read_text().replace('"address": null', '"address": "head:6379"'))
    count = len(notes())
    assert "give --address" in command_line("apply", "--run", info.parent, status=2).stderr
    assert len(notes()) == count


def test_timing_again_waits_for_the_device_and_keeps_to_its_time():
    run, count = tuned().run, len(notes())
    with lock_devices(["0"]):
        said = command_line("apply", "--run", run, "--time", 0.3, status=2).stderr
    assert "the time ran out while another tuner command is measuring" in said
    assert (
        "the time ran out" in command_line("apply", "--run", run, "--time", 1e-3, status=2).stderr
    )
    assert (header(), len(notes())) == (HEADER, count)


def test_what_writes_no_stored_gain_times_nothing():
    first = tuned("--apply")
    assert "timed again" not in first.stderr
    kept, count = tuned(), len(notes())
    for run in (first.run, kept.run):
        command_line("apply", "--run", run)
    Path("tree/tile.h").write_text(HEADER)
    assert "+#define TILE 2" in command_line("apply", "--run", first.run, "--dry-run").stdout
    command_line("apply", "tile.toml")
    assert (kept.verdict, header(), len(notes())) == ("kept", PATCHED, count)
