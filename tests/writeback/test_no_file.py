"""Constants that only the commands take: they are reported, and not written."""

import json
from pathlib import Path

import pytest

from tests.backends.command.project import READ_TILE, command_line, notes, noting, space, tuned
from tests.git import commit
from tests.session.nightly.nights import merge, night, summary
from tests.support import replace_text, table_space, tune

pytestmark = pytest.mark.usefixtures("folder")

SPACE, HEADER = Path("tile.toml"), Path("tree/tile.h")
RECORD = Path("results/tile/accepted.json")
OPT = {"values": ["-O2", "-O3"], "current": "-O2"}
TILE = {"file": "tree/tile.h", "values": [1, 2]}
BUILD = f"echo $({READ_TILE}){{OPT}} > built"
# The larger tile alone is a loss.
RUN = (
    "case $(cat built) in 2-O3) t=50;; 1-O3) t=80;; 2-*) t=130;; *) t=100;; esac; echo time_us=$t"
)
NEEDS = "the verdict holds only with OPT=-O3"


def mixed(top=(), **command):
    constants = {"constants": {"TILE": TILE, "OPT": OPT}}
    return space(top=constants | dict(top), **{"build": BUILD, "run": RUN} | command)


def set_current(old, new):
    replace_text(SPACE, f'current = "{old}"', f'current = "{new}"')


def checked(status=0):
    return command_line("check", SPACE, status=status).stdout


def test_the_files_are_written_and_the_user_is_told_the_rest():
    before = mixed().read_text()
    verdict = tuned("--apply")
    assert (verdict.chosen, verdict.speedup) == ({"TILE": 2, "OPT": "-O3"}, pytest.approx(2))
    assert "TILE 2" in HEADER.read_text() and SPACE.read_text() == before
    assert [(left["name"], left["value"]) for left in verdict.left_behind] == [("OPT", "-O3")]
    assert any(NEEDS in warning for warning in verdict.warnings)
    assert "OPT is -O2, and its record has -O3; the speedup holds only once" in checked()
    for arguments in ([SPACE], ["--run", verdict.run]):
        again = command_line("apply", *arguments)
        assert "OPT=-O3" in again.stdout and NEEDS in again.stderr and "timed" not in again.stderr

    set_current("-O2", "-O3")
    assert "OPT" not in checked()
    assert tuned("--apply").verdict == "kept"
    assert json.loads(RECORD.read_text())["original"] == {"TILE": 1, "OPT": "-O2"}
    set_current("-O3", "-O1")
    assert "OPT is -O1, and its record has -O3" in checked(status=1)
    tuned("--apply")
    assert "OPT is -O1" in checked()


def test_a_space_of_only_such_constants_gets_a_record_once_it_is_timed_again():
    mixed(top={"constants": {"OPT": OPT}})
    verdict = tuned()
    assert any(NEEDS in warning for warning in verdict.warnings)
    set_current("-O2", "-O1")
    refused = command_line("apply", "--run", verdict.run, status=2)
    assert "the `current` of OPT changed from -O2 to -O1" in refused.stderr
    set_current("-O1", "-O2")
    assert "timed again, the verdict holds" in command_line("apply", "--run", verdict.run).stderr
    assert json.loads(RECORD.read_text())["chosen"] == {"OPT": "-O3"} and "ok" in checked()


def test_each_night_says_what_is_still_to_be_set():
    mixed()
    commit()
    merge(first := night(SPACE)["tile"])
    assert NEEDS in summary(first).replace("\\", "") and "TILE 2" in HEADER.read_text()
    second = night(SPACE)["tile"]
    assert second["current"] == {"TILE": 2, "OPT": "-O2"} and not second["patches"]
    assert any("this run compares with OPT=-O2" in warning for warning in second["warnings"])
    set_current("-O2", "-O3")
    third = night(SPACE)["tile"]
    assert (third["verdict"], third["warnings"], third["patches"]) == ("kept", [], [])


def test_the_spaces_test_of_a_replayed_verdict_gets_the_chosen_value():
    Path("times.csv").write_text("TILE,OPT,time_us\n1,-O2,100\n2,-O3,50\n")
    mixed(top={"replay": "times.csv", "backend": "replay"}, test=noting("$(cat built)"))
    assert tuned("--apply").test == "passed" and notes() == ["2-O3"]


def test_beside_an_op_equal_plans_are_timed_apart(table):
    tables = """[constants.OPT]
        values = ["-O2", "-O3"]
        current = "-O2"
        [command]
        run = "[ {OPT} = -O3 ] && echo time_us=50 || echo time_us=100"
        """
    table_space([100], tables=tables)
    assert tune().chosen == {"CHOICE": 0, "OPT": "-O3"}


def test_one_that_no_command_takes_is_not_searched():
    mixed(build=BUILD.replace("{OPT}", "-O2"))
    verdict = tuned()
    assert verdict.trials == 2 and "neither `build` nor `run` takes {OPT}" in verdict.stderr
    mixed(top={"constants": {"OPT": OPT}}, build=BUILD.replace("OPT", "OTP"))
    assert "is {OTP} meant for it?" in command_line("tune", SPACE, status=2).stderr
