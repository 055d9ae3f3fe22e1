"""One scheduler serves `tune` and `nightly`."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import pytest

import tuner
from tests.backends.command import project
from tests.backends.command.project import FASTER, command_line, notes, noting
from tests.session.nightly.nights import night, recorded, summary
from tests.support import DATA, cli, json_lines, python, replace_text, samples_of, trials_of, tune
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space
from tuner.store.locks import lock_devices, try_lock

pytestmark = pytest.mark.usefixtures("folder")
COMMANDS = pytest.mark.parametrize("command", ["tune", "nightly"])


def modelled(name, costs=(100, 50), code="", op=None):
    """A space on a table op, whose module runs `code`."""
    if not (folder := Path("ops", op or name)).exists():
        shutil.copytree(DATA / "table_op", folder)
        replace_text(folder / "tiling.py", "SPARE = 5", code)
    Path("search_spaces").mkdir(exist_ok=True)
    Path(f"search_spaces/{name}.toml").write_text(
        f'op = "../{folder}"\nsoc = "host-1"\nworkloads = [{{ costs = {list(costs)} }}]\n'
        f"constants.CHOICE = {{ low = 0, high = {len(costs) - 1} }}\n"
    )


def answers(*arguments, status=0):
    done = command_line(*arguments, "--json", status=status)
    return {answer["space"]: answer for answer in json_lines(done.stdout)}


@COMMANDS
@pytest.mark.parametrize("code", ["__import__('os').abort()", "while True: pass"])
def test_an_op_that_crashes_or_hangs_as_it_loads_stops_no_other(monkeypatch, command, code):
    monkeypatch.setattr("tuner.session.settings._MIN_OP_SECONDS", 0.5)
    monkeypatch.setattr("tuner.session.settings._OP_SHARE", 0)
    modelled("a_bad", code=code)
    modelled("good")
    found = answers(command, "--time=600", "--apply", status=1)
    assert found["good"]["changes"] and "ops/a_bad" in found["a_bad"]["error"]


@COMMANDS
def test_a_fault_of_our_own_or_an_overrun_costs_one_space(monkeypatch, command):
    def show(bar, name, *_):
        while name == "b":
            pass
        return name == "a" and 1 / 0

    monkeypatch.setattr("tuner.cli.progress.ProgressBar.show", show)
    monkeypatch.setattr("tuner.session.job._MIN_GRACE_SECONDS", 1)
    monkeypatch.setattr(
        "tuner.session.scheduler.share", lambda _, own, others: 0 if others else 60
    )
    for name in "abc":
        modelled(name)
    found = answers(command, "--time=600", status=1)
    assert "ZeroDivisionError" in found["a"]["error"] and "it was stopped" in found["b"]["error"]
    assert found["c"]["verdict"] == "improved"


def test_a_space_that_failed_goes_last_until_it_changes():
    recorded("a", [10, 5])
    recorded("b", [10, 5, 7])
    Path("a.csv").unlink()
    assert [[*night(status=1)] for _ in range(3)] == [["a", "b"], ["b", "a"], ["b", "a"]]
    recorded("a", [10, 5, 6, 7])
    assert [*night()] == ["a", "b"]


def test_a_space_that_killed_the_night_goes_last():
    project.space(run="kill -KILL $PPID")
    recorded("good", [10, 5, 7])
    flags = "nightly", "tile.toml", "good", "--json"
    assert cli(*flags, status=-9).stdout == ""
    assert [answer["space"] for answer in json_lines(cli(*flags, status=-9).stdout)] == ["good"]


def test_a_space_whose_other_candidates_all_fail_needs_attention():
    modelled("a", (100, 0, 0))
    assert "## Needs attention\n\n- `a` has nothing to compare" in summary(night()["a"])


@pytest.mark.parametrize("flags", [[], ["--measurements=1"]], ids=["decided", "undecided"])
def test_spaces_that_got_no_time_take_turns(monkeypatch, flags):
    def all_to_the_first(seconds, own, others):
        return seconds if len(others) == 2 else 0

    monkeypatch.setattr("tuner.session.scheduler.share", all_to_the_first)
    for size, name in enumerate("abc", start=2):
        recorded(name, [10, *[5] * size])
    assert [next(iter(night("--time=600", *flags))) for _ in range(3)] == ["a", "b", "c"]


@COMMANDS
def test_a_space_is_loaded_as_often_however_many_there_are(folder, command):
    def runs_of_one_op(count):
        for name in ("ops", "results", "search_spaces"):
            shutil.rmtree(name, ignore_errors=True)
        Path("runs").write_text("")
        for number in range(count):
            modelled(f"s{number}", code=f"open({str(folder / 'runs')!r}, 'a').write('{number} ')")
        assert all(answer["changes"] for answer in answers(command, "--apply").values())
        return Path("runs").read_text().split().count("0")

    assert runs_of_one_op(2) == runs_of_one_op(6)


def test_two_commands_never_time_on_one_device_at_once(folder):
    for name in "ab":
        # The first to measure goes on only once the other has had to wait.
        wait = f"for _ in $(seq 300); do [ -e '{folder}/go' ] && break; sleep 0.1; done"
        project.space(run=f"{noting(name)}; {wait}; {FASTER}").rename(f"{name}.toml")
    command = [sys.executable, "-m", "tuner", "tune", "b.toml", "--results=elsewhere"]
    with ThreadPoolExecutor() as threads:
        first = threads.submit(cli, "tune", "a.toml")
        while not Path("notes").exists():
            assert not first.done()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
            warning = second.stderr.readline()
            Path("go").touch()
            second.communicate()
    assert warning.startswith("warning: b: waiting") and "device 0" in warning
    assert second.returncode == first.result().returncode == 0
    assert [name for name, _ in groupby(notes())] == ["a", "b"]


@COMMANDS
@pytest.mark.slow
def test_a_device_that_stays_busy_fails_only_the_spaces_that_need_it(command):
    project.space(run=noting("ran"))
    modelled("free")
    with lock_devices(["0"]):
        found = answers(command, "tile.toml", "free", "--time=4", status=1)
    assert "device 0" in found["tile"]["error"] and not Path("notes").exists()
    assert found["free"]["verdict"] == "improved"


def test_the_npus_that_another_command_holds_are_left_to_it(monkeypatch):
    stand_ins.install(monkeypatch, devices=2, busy=[0])
    with lock_devices(["0"]):
        verdict = tune(file := npu_space(timer="program"))
        assert {line["device"] for line in samples_of(verdict)} == {"1"}
        with lock_devices(["1"]), pytest.raises(tuner.TunerError, match="the time ran out while"):
            tune(file, time=1)


def test_tune_keeps_out_of_a_nights_way_and_leaves_no_lock_of_its_own():
    recorded("a", [10, 5])
    assert [tune("a").run] == [*Path("results/a").iterdir()]
    with try_lock(Path("results"), "a", measuring=False):
        assert "another job" in answers("tune", "--time=1", status=1)["a"]["error"]


@pytest.mark.parametrize("renamed", [False, True])
def test_a_warm_start_takes_the_latest_runs_whatever_their_files_times(renamed):
    runs = []
    for best in range(1, 6):
        recorded("a", [1 if x == best else 10 for x in range(50)])
        runs.append(tune("a").run)
    if renamed:
        runs[0] = runs[0].rename(runs[0].with_name("the first"))
    for age, run in enumerate(runs):
        for file in (run, *run.iterdir()):
            os.utime(file, (1e9 - age, 1e9 - age))
    assert [row["X"] for row in trials_of(tune("a", trials=4, warm_start=True))] == [*"0543"]


@pytest.mark.parametrize(
    "said",
    ["No space left in UB", "No space left on device", "killed by SIGKILL", "quota exceeded"],
)
def test_a_candidates_own_words_do_not_make_its_failure_the_machines(said):
    project.space(
        run=f"{noting('ran')}; [ $(cat built) = 1 ] || {{ echo {said}; exit 1; }}; {FASTER}"
    )
    first, count = project.tuned(), len(notes())
    assert first.verdict == "kept" and said in first.failures[0]["cause"]
    assert project.tuned("--resume").run == first.run
    Path(first.run, "verdict.json").unlink()
    [failure] = project.tuned("--resume").failures
    assert said in failure["cause"] and len(notes()) == count


def test_a_curve_that_cannot_be_drawn_costs_no_verdict(monkeypatch, caplog):
    monkeypatch.setattr("tuner.session.job.draw_curve", lambda verdict: Path("/").write_text(""))
    modelled("a")
    assert tune("a", apply=True).verdict == "improved" and Path("results/a/accepted.json").exists()
    assert "the curve was not drawn" in caplog.text


def test_once_the_time_is_up_only_the_last_spaces_get_a_curve(monkeypatch, drawing):
    monkeypatch.setattr("tuner.session.scheduler._MAX_LATE_CURVES", 1)
    modelled("a")
    modelled("b")
    assert [verdict.curve.exists() for verdict in tuner.tune(time=1e-6)] == [False, True]


@pytest.mark.slow
def test_a_large_job_on_the_model_starts_ray_unasked():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("Ray never pays on one core")
    for name in "ab":
        modelled(name)
        with Path(f"search_spaces/{name}.toml").open("a") as space:
            space.write("constants.SPARE = { low = 0, high = 9999 }\n")
        replace_text(f"ops/{name}/tiling.py", "CHOICE = 0", "CHOICE = 0\nSPARE = 0")
    # What Ray must save is a tenth of the usual, and so is the job.
    program = """import sys, tuner, tuner.session.workers as workers
workers._RAY_SECONDS /= 10
tuner.tune(trials=150)
print('ray' in sys.modules)"""
    assert python(program) == "True\n"


def test_small_jobs_do_not_wait_for_ray():
    for name in "abc":
        modelled(name)
    assert python("import sys, tuner; tuner.tune(); print('ray' in sys.modules)") == "False\n"


@pytest.mark.slow
def test_actors_keep_the_order_the_warnings_and_shared_files():
    modelled("a", [100] * 2000)
    modelled("b", code="if CHOICE: __import__('os').abort()")
    modelled("c", (100, 50, 70))
    modelled("d", (100, 50, 20), op="c")
    replace_text("search_spaces/b.toml", "{ costs", "{ unread = 1, costs")
    done = cli("tune", "--apply", "--json", "--workers=2")
    a, b, c, d = json_lines(done.stdout)
    assert [answer["space"] for answer in (a, b, c, d)] == [*"abcd"]
    assert b["failures"][0]["kind"] == "crash" and "does not read unread" in done.stderr
    assert (c["chosen"], d["current"], d["chosen"]) == (
        {"CHOICE": 1},
        {"CHOICE": 1},
        {"CHOICE": 2},
    )
    assert all(Path(answer["curve"]).exists() for answer in (a, b, c, d))
