"""Real Ray, always in a process of its own."""

import contextlib
import ipaddress
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.support import ROOT, cli, json_lines, python, replace_text, table_space

TUNE = [sys.executable, "-m", "tuner", "tune"]


def assert_all_end(processes):
    _, alive = psutil.wait_procs(processes, timeout=10)
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]


def actors_of(driver):
    while driver.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = driver.children(recursive=True)
            actors = [each for each in family if "ray::_TaskActor" in " ".join(each.cmdline())]
            if actors and list(Path("results").glob("*/*/samples.jsonl")):
                return actors, family
        time.sleep(0.1)
    pytest.fail("the run ended before any actor was seen")


def lengthen_the_search():
    """So that it is still going when the test steps in."""
    replace_text("search_spaces/apply_ftrl.toml", "step = 128", "step = 32")


def test_ray_stays_on_loopback_and_leaves_nothing_behind(workspace, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")  # it would fail to join this
    monkeypatch.setenv("TMPDIR", str(workspace))  # too long for Ray's sockets
    monkeypatch.delenv("RAY_worker_niceness")
    addresses, family, settings = set(), set(), {}
    with psutil.Popen([*TUNE, "sdot", "--workers=2"], stdout=subprocess.DEVNULL) as driver:
        while driver.poll() is None:
            with contextlib.suppress(psutil.Error):
                family.update(driver.children(recursive=True))
            for process in (driver, *family):
                with contextlib.suppress(psutil.Error):
                    for link in process.net_connections():
                        addresses.update(end.ip for end in (link.laddr, link.raddr) if end)
                    if process.name() == "raylet":
                        settings |= process.environ()
            time.sleep(0.05)
    assert driver.returncode == 0
    assert addresses
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)
    assert (settings["RAY_AUTH_MODE"], settings["RAY_USAGE_STATS_ENABLED"]) == ("token", "0")
    assert settings["RAY_worker_niceness"] == "0"
    assert settings["HOME"] == settings["RAY_TMPDIR"]
    assert not Path(settings["HOME"]).exists()
    assert_all_end(family)


def test_a_ray_that_is_not_known_to_stay_on_loopback_is_not_started(folder):
    Path("ray.py").write_text("__version__ = '2.9.3'\ndef is_initialized(): return False\n")
    done = subprocess.run([*TUNE[:-1], "doctor"], capture_output=True, text=True)
    assert "Ray 2.9.3 is not known to stay on loopback" in done.stdout


@pytest.mark.parametrize(
    "budget",
    [
        ["--trials=40", "--measurements=300"],
        pytest.param(["--sampler=random", "--measurements=2000"], marks=pytest.mark.slow),
    ],
    ids=["learning", "fixed order"],
)
def test_a_seed_gives_one_run_for_any_number_of_workers(workspace, budget):
    def run(workers):
        flags = [*budget, "--seed=3", "--json"]
        answers = json_lines(
            cli("tune", "apply_ftrl", "mul_add", "--workers", workers, *flags).stdout
        )
        folders = [Path(answer.pop("run")) for answer in answers if answer.pop("curve")]
        files = [each / name for each in folders for name in ("trials.csv", "samples.jsonl")]
        return answers, [file.read_text() for file in files]

    assert run(0) == run(3)


def test_without_workers_ray_is_never_imported(workspace):
    program = "import sys, tuner; tuner.tune('sdot', workers=0); print('ray' in sys.modules)"
    assert python(program) == "False\n"


@pytest.mark.slow
def test_a_script_can_tune_twice_and_each_device_has_one_worker(table, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    table_space(list(range(100, 60, -1)))
    program = """
import json, os, tuner
from tests.backends.scripted import ScriptedBackend
from tests.support import samples_of
from tuner.backends.registry import BACKENDS

BACKENDS["scripted"] = ScriptedBackend
before = dict(os.environ)
for workers in (1, 3):
    [verdict] = tuner.tune(backend="scripted", workers=workers)
    print(json.dumps([verdict.chosen, sorted({each["device"] for each in samples_of(verdict)})]))
assert os.environ["HOME"] == before["HOME"] and "RAY_AUTH_TOKEN" not in os.environ
"""
    assert json_lines(python(program)) == [
        [{"CHOICE": 39}, ["npu0"]],
        [{"CHOICE": 39}, ["npu0", "npu1"]],
    ]


def test_a_ray_that_was_imported_unguarded_is_not_started(workspace):
    program = """
import ray, tuner
try:
    tuner.tune("sdot", workers=1)
except tuner.TunerError as error:
    print(error, ray.is_initialized())
"""
    assert python(program).endswith("pass workers=0 False\n")


@pytest.mark.slow
def test_a_dead_worker_gets_a_message_and_changes_nothing(workspace):
    lengthen_the_search()
    command = [*TUNE, "apply_ftrl", "--workers=1", "--apply", "--json"]
    with psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as driver:
        actors, family = actors_of(driver)
        actors[0].kill()
        out, err = driver.communicate()
    assert (driver.returncode, list(json.loads(out))) == (1, ["space", "error", "warnings"])
    assert "worker died" in err and "Traceback" not in err
    assert_all_end(family)


@pytest.mark.parametrize(
    "sent", [pytest.param(signal.SIGINT, marks=pytest.mark.slow), signal.SIGTERM, signal.SIGKILL]
)
@pytest.mark.slow
def test_a_driver_that_is_stopped_leaves_no_process(workspace, sent):
    lengthen_the_search()
    before = Path("ops/apply_ftrl/tiling.py").read_bytes()
    with psutil.Popen(
        [*TUNE, "apply_ftrl", "--workers=1", "--apply"],
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        # A background job starts with Ctrl-C ignored, and its children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as driver:
        _, family = actors_of(driver)
        (os.killpg if sent == signal.SIGINT else os.kill)(driver.pid, sent)
        _, err = driver.communicate()
    if sent != signal.SIGKILL:
        assert driver.returncode == 128 + sent
        assert err.endswith("tuner tune apply_ftrl --workers=1 --apply --resume\n"), err
        assert "Traceback" not in err and "SIGTERM" not in err
    assert Path("ops/apply_ftrl/tiling.py").read_bytes() == before
    assert_all_end(family)


def test_a_ray_that_cannot_start_gets_a_message(workspace, monkeypatch):
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", "not json")
    assert "Ray did not start" in cli("tune", "sdot", "--workers=1", status=1).stderr
