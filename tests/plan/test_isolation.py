"""Whatever an op's code does, it costs one candidate, or at most its own space."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import tuner
from tests.support import TABLE_TILING, cli, json_lines, replace_text, table_space, trials_of, tune
from tuner.plan import process, timeout

pytestmark = pytest.mark.usefixtures("table")
KERNEL = Path("ops/table/kernel.py")
FAULTS = {
    "loop": ("while True: pass", "timeout"),
    "loop in C": ("sum(range(10**18))", "timeout"),
    "sleep": ("__import__('time').sleep(1000)", "timeout"),
    "segfault": ("__import__('ctypes').string_at(0)", "crash"),
    "exit": ("__import__('os')._exit(0)", "crash"),
    "interrupt": ("raise KeyboardInterrupt", "crash"),
}


@pytest.fixture(autouse=True)
def _short_limits(monkeypatch, request):
    if "patient" not in request.fixturenames:
        monkeypatch.setattr(timeout, "_FIRST_SECONDS", 0.3)
        monkeypatch.setattr(timeout, "_MIN_SECONDS", 0.3)
    monkeypatch.setattr(process, "_IDLE_SECONDS", 2)


@pytest.fixture
def patient():
    """The limits are those that users get."""


def assert_ends(pid):
    with suppress(psutil.NoSuchProcess):
        _, alive = psutil.wait_procs([psutil.Process(pid)], timeout=3)
        assert not alive or alive[0].status() == psutil.STATUS_ZOMBIE


def in_plan(code, condition="CHOICE == 1"):
    replace_text(
        TABLE_TILING, "    if workload", f"    if {condition}:\n        {code}\n    if workload"
    )


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_one_candidates_plan_costs_that_candidate(fault):
    code, kind = FAULTS[fault]
    in_plan(code)
    table_space([100, 10, 50])
    verdict = tune()
    assert verdict.chosen == {"CHOICE": 2}
    assert [(group.kind, group.values) for group in verdict.failures] == [(kind, {"CHOICE": 1})]


@pytest.mark.parametrize("fault", ["loop", "segfault"])
@pytest.mark.parametrize("where", ["module", "work"])
def test_so_does_one_in_its_module_or_its_work(where, fault):
    code, kind = FAULTS[fault]
    if where == "module":
        replace_text(TABLE_TILING, "SPARE = 5", f"if CHOICE == 1:\n    {code}")
    else:
        replace_text(
            KERNEL, "    return Work", f"    if plan.cost == 10:\n        {code}\n    return Work"
        )
    table_space([100, 10, 50])
    verdict = tune()
    assert verdict.chosen == {"CHOICE": 2} and [group.kind for group in verdict.failures] == [kind]


@pytest.mark.parametrize("fault", ["loop", "segfault", "interrupt"])
def test_a_fault_spares_the_candidates_that_were_planned_with_it(fault):
    code, kind = FAULTS[fault]
    in_plan(code, "CHOICE == 160")  # by then, trials come in batches
    table_space([100] * 161 + [50] + [100] * 8)
    verdict = tune(sampler="grid")
    assert (verdict.chosen, verdict.trials) == ({"CHOICE": 161}, 170)
    assert [(group.kind, group.values) for group in verdict.failures] == [(kind, {"CHOICE": 160})]


@pytest.mark.parametrize("sampler", ["gp", "grid"])
def test_thousands_of_candidates_that_loop_end_with_the_time(sampler):
    in_plan("while True: pass", "CHOICE > 1")
    table_space([100, 50, *[1] * 3000])
    verdict = tune(time=2, sampler=sampler)
    assert 2 < verdict.trials < 50
    assert {row["cause"].split(":")[0] for row in trials_of(verdict)} == {"", "timeout"}


@pytest.mark.slow
def test_a_candidate_that_is_only_slow_to_plan_can_win(patient):
    in_plan("start = time.process_time()\n        while time.process_time() < start + 1.2: pass")
    replace_text(TABLE_TILING, "SPARE = 5", "import time")
    table_space([100, 10, 50])
    assert tune().chosen == {"CHOICE": 1}


def test_the_limit_halves_with_each_candidate_that_loops(monkeypatch):
    monkeypatch.setattr(timeout, "_FIRST_SECONDS", 0.8)
    monkeypatch.setattr(timeout, "_FACTOR", 1)
    in_plan("while True: pass", "CHOICE")
    table_space([1] * 4)
    assert [row["cause"].split()[-2] for row in trials_of(tune())[1:]] == ["0.8", "0.4", "0.3"]


def test_an_op_that_is_slow_past_its_time_is_stopped(monkeypatch):
    monkeypatch.setattr(timeout, "_MAX_OVERTIME_SECONDS", 0.1)
    in_plan("__import__('time').sleep(0.3)", "True")
    table_space([100, 50])
    with pytest.raises(tuner.TunerError, match="the time ran out while its op was planning"):
        tune(time=0.1)


def test_what_a_stopped_candidate_started_ends_with_it():
    in_plan("__import__('os').system('echo $$ > pid; exec sleep 1000')")
    table_space([100, 10])
    assert tune().failures[0].kind == "timeout"
    assert_ends(int(Path("pid").read_text()))


def test_other_commands_name_an_op_that_crashes_as_it_loads():
    replace_text(TABLE_TILING, "SPARE = 5", FAULTS["segfault"][0])
    table_space([1, 2])
    for command in ("list", "check", "tune"):
        [answer] = json_lines(cli(command, "--json", status=1).stdout)
        assert "ops/table: " in answer["error"] and "SIGSEGV" in answer["error"]
    with pytest.raises(tuner.TunerError, match="SIGSEGV"):
        tuner.plan("table", {"costs": [1]}, soc="host")


def test_an_ops_own_classes_work_in_workloads_and_plans():
    own = (
        "import enum\nMode = enum.Enum('Mode', {'ON': 'on'})\nclass Box(NamedTuple):\n    n: int\n"
    )
    replace_text(TABLE_TILING, "class Workload", f"{own}class Workload")
    replace_text(TABLE_TILING, "tuple[int, ...]\n", "tuple[int, ...]\n    box: Box\n")
    replace_text(TABLE_TILING, "cost: int\n", "cost: int\n    more: object\n")
    made = "Plan(workload.costs[CHOICE] + workload.box.n, (Box(1), Mode.ON))"
    replace_text(TABLE_TILING, "Plan(workload.costs[CHOICE])", made)
    replace_text(table_space([100, 50, 50]), "{ costs", "{ box = [100], costs")
    verdict = tune()
    assert (verdict.speedup, verdict.measurements) == (pytest.approx(200 / 150), 2)
    assert verdict.comparisons[0].plan == {"cost": 150, "more": [[1], "on"]}


def test_an_op_sees_the_callers_folder_variables_and_path(monkeypatch):
    assert tuner.plan("table", {"costs": [1]}, soc="host").fields == {"cost": 1}
    Path("library").mkdir()
    Path("library/of_the_user.py").write_text("N = 100\n")
    Path("n.txt").write_text("20")
    monkeypatch.syspath_prepend("library")
    monkeypatch.setenv("N", "3")
    total = "__import__('of_the_user').N + int(open('n.txt').read()) + int(os.environ['N'])"
    replace_text(TABLE_TILING, "SPARE = 5", "import os")
    replace_text(TABLE_TILING, "Plan(workload.costs[CHOICE])", f"Plan({total})")
    assert tuner.plan("table", {"costs": [1]}, soc="host").fields == {"cost": 123}


def test_an_op_that_loops_ends_with_a_command_that_is_killed():
    in_plan(
        "open('pid', 'w').write(f'{__import__(\"os\").getpid()}\\n'); sum(range(10**18))", "True"
    )
    command = [sys.executable, "-m", "tuner", "plan", "table", "costs=1", "--soc=host"]
    with subprocess.Popen(command) as parent:
        while not (Path("pid").exists() and Path("pid").read_text()):
            assert parent.poll() is None
            time.sleep(0.02)
        parent.kill()
    assert_ends(int(Path("pid").read_text()))
