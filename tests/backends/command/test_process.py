"""No process of a command outlives it, or the tuner."""

import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.backends.command.project import needs, notes, noting, space, write
from tuner.backends.command.process import Limits, run_command

pytestmark = needs("timeout", "setsid")


def run(command, timeout=60, output_bytes=2**20):
    limits = Limits(timeout, math.inf, output_bytes)
    return run_command(command, Path.cwd(), os.environ, limits, read=True)


def family(*launchers):
    """A command whose grandchildren note their ids and hang. It goes on once all have."""
    write({"hang.sh": f"{noting('$$')}; exec sleep 100"}, ".")
    Path("notes").touch()
    started = "".join(f"({each} sh '{Path.cwd()}/hang.sh'; :) & " for each in launchers)
    return f"{started} until [ $(wc -l < '{Path.cwd()}/notes') = {len(launchers)} ]; do :; done"


def comes_true(condition):
    return any(condition() or time.sleep(0.02) for _ in range(1500))


def running():
    alive = []
    for pid in notes():
        with suppress(psutil.NoSuchProcess):
            alive += [pid] * (psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE)
    return alive


def test_a_time_out_ends_grandchildren_in_any_process_group(hang):
    ran = run(family("", "env -i", "timeout 100", "setsid") + f"; {hang}")
    assert ran.failure.kind == "timeout" and len(notes()) == 4
    assert comes_true(lambda: not running())


def test_a_command_that_ends_does_not_wait_for_its_children_or_leave_them():
    ran = run(family("") + "; echo done")
    assert (ran.failure, ran.stdout) == (None, b"done\n")
    assert comes_true(lambda: not running())


def test_a_flood_is_ended_and_its_log_stays_small():
    ran = run(family("timeout 100") + "; echo first; yes")
    assert ran.failure.kind == "flood" and "\nfirst\n" in ran.output and len(ran.output) < 2**18
    assert comes_true(lambda: not running())


def test_a_time_out_spares_the_processes_of_other_commands():
    assert not run(family("setsid")).failure
    try:
        assert run("sleep 100", timeout=0.05).failure.kind == "timeout"
        assert running() == notes()
    finally:
        psutil.Process(int(notes()[0])).kill()


@pytest.mark.parametrize("command", ["cat", "trap '' TERM; kill 0"])
def test_a_command_cannot_wait_for_input_or_signal_the_tuner(command):
    assert run(f"{command}; echo on").stdout == b"on\n"


def test_a_killed_tuner_leaves_no_command_running():
    file = space(run=family("", "timeout 100", "setsid") + "; wait")
    arguments = [sys.executable, "-m", "tuner", "tune", file, "--workers", "0"]
    with subprocess.Popen(arguments, env=os.environ | {"TMPDIR": str(Path.cwd())}) as tuner:
        try:
            assert comes_true(lambda: len(running()) == 3)
        finally:
            tuner.kill()
    assert comes_true(lambda: not running())
