"""Kills, signals and full disks, on the real command."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.backends.command.project import FASTER, HEADER, notes, noting, space, tuned
from tests.support import ROOT, cli

TUNER = str(Path(sys.executable).with_name("tuner"))


@pytest.mark.slow
def test_kills_at_seeded_moments_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.kills", "--kills=2", "--one-job", "--seed=5"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "2 kills" in done.stdout and "1 left an edit half done" in done.stdout


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_cleanly_and_says_how_to_resume(folder, monkeypatch, sent):
    monkeypatch.setenv("TMPDIR", str(folder))
    stop = f"[ $(wc -l < '{folder}/notes') != 3 ] || {{ kill -{sent.value} $PPID; sleep 100; }}"
    space(run=f"{noting('run')}; {stop}; {FASTER}")
    if signal.getsignal(sent) == signal.SIG_IGN:
        pytest.skip(f"{sent.name} is ignored here")
    said = cli("tune", "tile.toml", "--results", "my runs", status=128 + sent).stderr
    assert said.endswith("To go on: tuner tune tile.toml --results 'my runs' --resume\n")
    assert not [*folder.glob("tuner-*")]
    again = tuned("--results", "my runs", "--resume")
    assert (again.verdict, again.reused, again.failures) == ("improved", 2, [])
    assert len(notes()) == again.measurements + again.confirmation_measurements + 1


def on_small_disk(script):
    """Runs it with `results` as a real file system of 256 KiB."""
    Path("results").mkdir()
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=256k small results"
    if subprocess.run(["sh", "-c", shlex.join([*mounted, mount])], capture_output=True).returncode:
        pytest.skip("this user cannot mount a file system of its own")
    script = f"{mount}\n{script}".replace("TUNE", f"{shlex.quote(TUNER)} tune tile.toml")
    done = subprocess.run([*mounted, script], capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done


@pytest.mark.slow
def test_a_full_disk_and_a_read_only_one_lose_no_sample(folder):
    fill = f"[ $(wc -l < '{folder}/notes') != 3 ] || cat /dev/zero > '{folder}/results/x'"
    space(run=f"{noting('run')}; {fill}; {FASTER}")
    done = on_small_disk(
        """TUNE --apply || echo status $?
        cat results/*/*/samples.jsonl > before
        mount -o remount,ro results
        TUNE --resume || echo status $?
        mount -o remount,rw results
        rm results/x
        TUNE --resume
        cp notes resumed
        TUNE --apply --resume
        cat results/*/*/samples.jsonl > after"""
    )
    full = "samples.jsonl: cannot be written: No space left on device; once it can, --resume goes"
    assert (
        full in done.stderr
        and full.replace("No space left on device", "Read-only file system") in done.stderr
    )
    assert done.stdout.startswith("status 1\nstatus 1\ntile: improved")
    whole = Path("before").read_text().rpartition("\n")[0]
    assert whole.count("\n") > 3 and Path("after").read_text().startswith(whole)
    assert Path("resumed").read_text().count("\n") <= Path("after").read_text().count("\n") + 2
    assert Path("tree/tile.h").read_text() == HEADER.replace("TILE 1", "TILE 2")


def test_a_disk_that_fills_under_the_copies_is_blamed_on_no_candidate(folder):
    space(run=f"[ $(cat built) = 1 ] || cat /dev/zero > big && {FASTER}")
    done = on_small_disk("TMPDIR=$PWD/results TUNE --results runs || echo status $?")
    assert done.stdout == "status 1\n" and "results: the disk is full" in done.stderr
    assert "failure" not in next(folder.glob("runs/*/*/samples.jsonl")).read_text()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_results_that_cannot_be_printed_get_one_message(folder):
    space()
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [TUNER, "scan", "tree"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1
    assert done.stderr == "tuner: standard output cannot be written: No space left on device\n"
