"""Floats, bools, choices and values with no name, from the search to `check`."""

import json
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import command_line, space, tuned, write
from tests.git import commit
from tests.session.nightly.nights import merge, night
from tests.support import json_lines, replace_text, tune

TILING = Path("ops/table/tiling.py")
PORT = """import enum
from typing import NamedTuple

class Mode(enum.Enum):
    SAFE = 2
    FAST = 1

FILL = 0.5
FETCH = False
MODE = Mode.SAFE
ORDER = "rows"

class Workload(NamedTuple):
    n: int

class Platform(NamedTuple):
    cpus: int = 1

class Plan(NamedTuple):
    cost: int

def plan(workload, platform):
    cost = workload.n / FILL * MODE.value * (1 if FETCH else 2) * (1 if ORDER == "cols" else 2)
    return Plan(int(cost + workload.n // min(workload.n, 4)))
"""
PORT_SPACE = """op = "../ops/table"
soc = "host-1"
workloads = [{ n = 1200 }]
constants.FILL.values = [0.5, 0.75]
constants.FETCH.values = [false, true]
constants.MODE.values = ["Mode.SAFE", "Mode.FAST"]
constants.ORDER.values = ["rows", "cols"]
constants.ROWS = { file = "../ops/table/tiling.py", at = "min(workload.n, {})", values = [4, 8] }
"""
BEST = {"FILL": 0.75, "FETCH": True, "MODE": "Mode.FAST", "ORDER": "cols", "ROWS": 8}


@pytest.fixture
def port(table):
    TILING.write_text(PORT)
    Path("search_spaces/table.toml").write_text(PORT_SPACE)


def test_a_port_is_tuned_checked_and_restored(port):
    assert tune(apply=True).chosen == BEST
    written = TILING.read_text()
    assert written == (
        PORT.replace("= 0.5", "= 0.75")
        .replace("= False", "= True")
        .replace("= Mode.SAFE", "= Mode.FAST")
        .replace('= "rows"', '= "cols"')
        .replace("n, 4)", "n, 8)")
    )
    assert "accepted: true" in command_line("list").stdout
    command_line("check")
    TILING.write_text(PORT)
    report = command_line("check", status=1).stdout
    assert "FETCH is false, and its record has true" in report and "changed" not in report
    assert len(tuner.apply()) == 5 and TILING.read_text() == written


def test_one_plan_takes_values_of_every_kind(port):
    flags = [f"--set={name}={value}" for name, value in BEST.items()]
    assert json.loads(command_line("plan", "table", "--json", *flags).stdout)["cost"] == 1750
    Path("search_spaces/table.toml").unlink()
    named = {name: value for name, value in BEST.items() if name != "ROWS"}
    assert tuner.plan("table", {"n": 1200}, soc="host-1", constants=named).fields["cost"] == 1900
    for wrong, cause in [({"FILL": "x"}, "a number"), ({"FETCH": 2}, "true or false")]:
        with pytest.raises(tuner.InputError, match=f"should be {cause}"):
            tuner.plan("table", {"n": 1200}, soc="host-1", constants=wrong)


def test_a_profile_is_imported_with_the_values_of_its_build(port):
    Path("p.csv").write_text("Op Name,Task Duration(us)\nTable,5\nTable,5\n")
    flags = ["--op=table", "--kernel=Table", "--field=n=1200", "--timings", "--json"]
    flags += ["--set=FILL=0.75", "--set=ORDER=cols"]
    [row] = json_lines(command_line("import", "p.csv", *flags).stdout)
    assert (row["FILL"], row["FETCH"], row["ORDER"], row["ROWS"]) == (0.75, False, "cols", 4)


def test_calibration_plans_each_row_with_its_values(port):
    Path("t.csv").write_text(
        f"{','.join(BEST)},n,cost,time_us\n0.75,true,Mode.FAST,cols,8,1200,1,5\n"
    )
    done = command_line("calibrate", "t.csv", "--op=table", "--soc=ascend910b4", status=2)
    assert "the op plans cost 1750" in done.stderr


TABLE = '{"1": {"block": 16, "order": "rows"}, "8": {"block": 16}}\n'
CONSTANTS = {
    "BLOCK": {"file": "tree/t.json", "at": '"8": {"block": {}}', "values": [16, 32, 64]},
    "ORDER": {"file": "tree/t.json", "at": '"order": "{}"', "values": ["rows", "cols"]},
}
RUN = (
    "grep -q 64 t.json; echo check=$?; t=100; "
    "for good in 32 cols; do grep -q $good t.json && t=$((t - 30)); done; echo time_us=$t"
)


def test_a_night_patches_any_text_file_and_remembers_what_was_wrong(folder):
    write({"t.json": TABLE})
    file = space(top={"constants": CONSTANTS}, build=None, run=RUN)
    commit()
    merge(night(file)["tile"])
    assert Path("tree/t.json").read_text() == TABLE.replace("rows", "cols").replace("16}", "32}")
    command_line("check", file)
    again = tuned()
    assert again.verdict == "kept" and "BLOCK=64 ORDER=" in again.stderr
    replace_text("tree/t.json", "16", "8")
    assert "t.json: its code changed" in command_line("check", file, status=1).stdout
