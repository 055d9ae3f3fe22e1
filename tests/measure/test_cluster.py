"""`--address`, on a real cluster of several nodes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.measure.nodes import running
from tests.support import ROOT, cli, json_lines, python, replace_text, table_space
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space


@pytest.fixture(scope="module")
def cluster():
    with running() as nodes:
        yield nodes


@pytest.fixture
def nodes(cluster, folder, monkeypatch):
    for name, value in cluster.variables.items():
        monkeypatch.setenv(name, value)
    yield cluster
    cluster.clear()


def add(nodes, name, npus, variables=None, **stand_in):
    """A node with a disk of its own, and a toolchain that the driver lacks."""
    (disk := Path("disks", name).resolve()).mkdir(parents=True)
    toolchain = stand_ins.variables(**{"devices": npus} | stand_in)
    return nodes.add(npus, NODE=name, TMPDIR=disk, **toolchain | (variables or {}))


def samples_in(answer):
    return json_lines(Path(answer["run"], "samples.jsonl").read_text())


def test_a_cluster_with_no_npu_is_an_error(nodes):
    done = cli("tune", npu_space(), "--address", nodes.address, status=1)
    assert "the cluster has no NPU resource" in done.stderr


def test_another_version_than_the_clusters_is_one_message(nodes):
    code = "import ray; ray.__version__ = '2.48.0'; from tuner.cli.main import main; "
    code += f"raise SystemExit(main(['doctor', '--address', '{nodes.address}']))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    [line] = done.stdout.splitlines()
    assert "and this is Ray 2.48.0 on Python" in line and "install tuner with ray==" in line
    assert (done.returncode, done.stderr) == (1, "")


def test_an_address_where_nothing_answers_is_an_error(folder):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = cli("tune", npu_space(), "--address", address, status=1)
    assert f"{address}: no Ray cluster answers there" in done.stderr
    assert "HOST:PORT" in cli("tune", npu_space(), "--address", "head", status=2).stderr


@pytest.mark.slow
def test_the_tree_the_op_and_the_logs_travel_and_each_soc_keeps_its_workloads(
    nodes, table, monkeypatch
):
    add(
        nodes, "a", 2, {"ASCEND_RT_VISIBLE_DEVICES": "1,2"}, soc="ascend910b2", devices=3, busy=[1]
    )
    add(nodes, "b", 1, soc="ascend910b4")
    add(nodes, "c", 1, {"PATH": os.environ["PATH"]})
    Path("ops/shared").mkdir()
    Path("ops/shared/run.sh").write_text("""
        case $PWD:$0 in "$TMPDIR"/*:"$TMPDIR"/*) ;; *) exit 1 ;; esac
        [ "$WORD" = travels ] && [ -z "$SECRET$ASCEND_RT_VISIBLE_DEVICES" ] || exit 2
        choice=$(sed -n 's/.*CHOICE = \\(.*\\);/\\1/p' choice.h)
        [ $choice != 2 ] || { echo "error: said on a node"; exit 3; }
        echo "time_us=$((30 - 10 * choice)).01"
        echo "check=$NODE $TUNER_SOC $TUNER_DEVICE"
    """)
    Path("repo").mkdir()
    Path("repo/choice.h").write_text("constexpr int CHOICE = 0;")
    Path("repo/large").write_bytes(os.urandom(20 * 2**20))
    tables = """twins = [{ file = "../repo/choice.h" }]
        [platform]\ncpus = 1\n[npu]\ntimer = "program"\n[command]\nsource = "../repo"
        build = "test $(wc -c <large) = 20971520"
        run = 'WORD=$WORD sh "$TUNER_OP/../shared/run.sh"'"""
    file = table_space([3, 2, 1], tables=tables)
    replace_text(file, '"host-1"', '["ascend910b2", "ascend910b4"]')
    monkeypatch.setenv("WORD", "travels")
    monkeypatch.setenv("SECRET", "stays")

    done = cli("tune", file, "--backend=npu", "--address", nodes.address, "--json")
    [answer] = json_lines(done.stdout)
    assert answer["chosen"] == {"CHOICE": 1}
    assert {
        (each["workload"], each["check"]) for each in samples_in(answer) if "check" in each
    } == {
        (0, "a ascend910b2 2"),
        (1, "b ascend910b4 0"),
    }
    facts = json.loads(Path(answer["run"], "grounds.json").read_text())["facts"]
    assert {"the program msprof", "the variable WORD"} <= facts.keys()  # the driver has no msprof
    assert "said on a node" in Path(answer["failures"][0]["logs"][0]).read_text()
    assert ":1 is skipped: it is in use" in done.stderr
    assert ":0 is skipped: npu-smi is not on PATH" in done.stderr
    assert any(":1 is skipped: it is in use" in each for each in answer["warnings"])
    assert answer["machine"]["processor"] == facts["the processor"]
    assert answer["machine"]["load"] is None and answer["time_spent"]["parallel"]
    assert not list(Path("disks").glob("*/tuner-*"))


@pytest.mark.slow
def test_a_killed_worker_and_a_lost_node_cost_only_their_work_in_flight(nodes, folder):
    add(nodes, "a", 1)
    doomed = add(nodes, "b", 1)
    # The first run on each node waits to be killed.
    quirk = f"""if mkdir '{folder}'/held-$NODE 2>/dev/null; then
        echo $$ >'{folder}'/pid-$NODE; sleep 300; fi"""
    file = npu_space(quirk, values=(1, 2, 3), sizes=(1, 2))
    command = [sys.executable, "-m", "tuner", "tune", file, "--address", nodes.address, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as driver:
        held = [waiting(driver, Path(f"pid-{name}")) for name in "ab"]
        actor = next(each for each in held[0].parents() if "ray::" in " ".join(each.cmdline()))
        actor.send_signal(signal.SIGKILL)
        nodes.lose(doomed)
        out, err = driver.communicate()
    answer = json.loads(out)
    assert (answer.get("chosen"), answer.get("failures")) == ({"TILE": 2}, []), err
    assert not [each for each in samples_in(answer) if "failure" in each]
    assert "died, and its work is done again" in err and "its machine is lost" in err
    _, alive = psutil.wait_procs(held, timeout=10)
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]


def waiting(driver, file):
    while not (file.exists() and file.read_text()):
        assert driver.poll() is None, driver.stderr.read()
        time.sleep(0.1)
    return psutil.Process(int(file.read_text()))


@pytest.mark.slow
def test_the_command_back_end_needs_no_npu_smi_and_outlives_a_node_that_cannot_build(nodes):
    bare = {"PATH": os.environ["PATH"]}
    add(nodes, "a", 1, bare)
    add(nodes, "b", 1, bare)
    file = npu_space(build='[ "$NODE" = a ] || exit 1', values=(1, 2, 3), sizes=(1, 2))
    done = cli("tune", file, "--backend=command", "--address", nodes.address, "--json")
    [answer] = json_lines(done.stdout)
    assert (answer["chosen"], answer["failures"]) == ({"TILE": 2}, [])
    assert "is retired: it keeps failing on the current constants (build" in done.stderr


@pytest.mark.slow
def test_a_space_on_the_model_is_tuned_through_the_cluster(nodes, table):
    table_space([100, 50])
    [answer] = json_lines(cli("tune", "--address", nodes.address, "--apply", "--json").stdout)
    assert answer["changes"] and Path(answer["curve"]).exists()


def test_a_node_is_told_apart_by_any_file_of_the_package(folder):
    shutil.copytree(ROOT / "tuner", "tuner", ignore=shutil.ignore_patterns("__pycache__"))
    program = "from tuner.measure.ray.node import code_digest; print(code_digest())"
    before = python(program)
    replace_text("tuner/errors.py", "exit_status = 1", "exit_status = 3")
    assert python(program) != before


TASKS = """
import json, os, sys, time
from functools import partial
from pathlib import Path
from tuner.measure.executor import Executor

def task(name):
    node = os.environ.get("NODE")
    if name == "fatal" or (name == "once" and not Path("died").exists()):
        Path("died").touch() if name == "once" else None
        os.abort()
    if name == "large":
        task.kept = b"x" * 2**29
    if node == "doomed":
        Path("pid").write_text(str(os.getpid()))
        time.sleep(300)
    return node, os.getpid()

with Executor(sys.argv[1]) as executor:
    tasks = {name: partial(task, name) for name in sys.argv[3:]}
    done = executor.as_completed(tasks, None, Path(), [Path(sys.argv[2])])
    Path("answers").write_text(json.dumps(dict(done), default=str))
"""


@pytest.mark.slow
def test_tasks_outlive_a_dead_worker_and_a_lost_node_and_memory_is_given_back(nodes):
    nodes.add(0, cores=1, NODE="a")
    doomed = nodes.add(0, cores=1, NODE="doomed")
    names = "first", "second", "once", "fatal", "before", "large", "after"
    command = [sys.executable, "-c", TASKS, nodes.address, ".", *names]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as driver:
        waiting(driver, Path("pid"))
        nodes.lose(doomed)
        err = driver.communicate()[1]
    answers = json.loads(Path("answers").read_text())
    assert "worker died" in answers.pop("fatal") and "is lost" in err
    assert [node for node, _ in answers.values()] == ["a"] * 6
    assert answers["large"] != answers["after"]


@pytest.mark.slow
def test_a_night_spreads_over_the_nodes_that_share_its_files(nodes, table, folder):
    for name in "ab":
        nodes.add(0, cores=1, NODE=name)
    note = f"open({str(folder)!r} + '/on-' + __import__('os').environ.get('NODE', ''), 'w')"
    replace_text("ops/table/tiling.py", "SPARE = 5", note)
    shutil.copy(table_space([100, 50]), "search_spaces/other.toml")
    answers = json_lines(cli("nightly", "--address", nodes.address, "--json").stdout)
    assert [bool(answer["patches"]) for answer in answers] == [True, True]
    assert {file.name for file in Path().glob("on-?")} == {"on-a", "on-b"}

    # Each process sees other threads in this folder.
    command = [sys.executable, "-c", TASKS, nodes.address, "/proc/self/task", "one"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stderr.count("it does not share /proc/self/task") == 2
    assert json.loads(Path("answers").read_text())["one"][0] is None
