"""Where a run's output names its workloads, one process times them all."""

import json
from pathlib import Path

import pytest

from tests.backends.command.project import (
    command_line,
    notes,
    noting,
    samples,
    space,
    timings,
    tuned,
    write,
)
from tuner.backends.protocol import BuildRequest
from tuner.space.workloads import size_in

PATTERN = r"^(?P<workload>\S+) (?P<time_us>\d+)$"
# Tile 3 is the fastest, but only as it drops a case.
CASES = """t=$(cat built)
echo copy/64 $((6000 / t))
[ $t = 3 ] || echo copy/4096 $((60000 / t))
echo idle
"""
# As hyperfine prints the commands that it is given, each with its last word for a time.
COMMANDS = """for c; do echo "{\\"command\\": \\"$c\\", \\"times\\": [${c##* }]}"; done; echo ]"""


def named(values=(1, 2, 3), **more):
    pattern = r"^(?P<workload>\S+)( (?P<time_us>\d+))?$"
    space(values, run=f"{noting('run')}; sh cases.sh", pattern=pattern, **more)
    write({"cases.sh": CASES})


def test_with_none_listed_all_count_and_none_may_vanish():
    named()
    verdict = tuned()
    assert (verdict.verdict, verdict.chosen) == ("improved", {"TILE": 2})
    assert "its output has no case 'copy/4096'" in verdict.failures[0]["cause"]
    assert "left out, and not guarded: idle: it has no time" in verdict.warnings[0]
    workloads = json.loads(Path(verdict.run, "run.json").read_text())["subject"]["workloads"]
    assert [(w["label"], w["size"]) for w in workloads] == [("copy/64", 64), ("copy/4096", 4096)]
    lines = [*samples(verdict, "search"), *samples(verdict, "confirmation")]
    assert len(notes()) <= 1 + len(lines)

    assert tuned("--resume").run == verdict.run
    assert (
        "the verdict holds" in command_line("apply", "--run", verdict.run, "--workers", 0).stderr
    )
    assert "#define TILE 2" in Path("tree/tile.h").read_text()
    command_line("check", "tile.toml")


def test_a_run_with_other_cases_is_not_resumed(monkeypatch):
    space(run=f"echo $(cat '{Path.cwd()}/case') 100", pattern=PATTERN)
    Path("case").write_text("a")
    first = tuned()
    Path("case").write_text("b")
    second = tuned("--resume")
    assert second.run != first.run and "the list of cases changed" in second.stderr


def test_a_first_run_that_fails_shows_why():
    space(run="echo no input; exit 3", pattern=PATTERN)
    assert "the current constants fail: crash: exit status 3: no input" in tuned(status=1).error


def test_listed_workloads_share_one_process_and_get_no_warning_for_it(caplog):
    named(top={"workloads": [{"name": "copy/4096"}, {"name": "copy/64"}]})
    [timing] = timings(Path("tile.toml"), BuildRequest((2,)))
    assert (timing.samples_us, timing.others[1].samples_us) == ((30_000,), (3000,))
    assert notes() == ["run"] and not caplog.text


def test_a_command_that_takes_the_name_runs_once_for_each():
    top = {"workloads": [{"name": "a"}, {"name": "b"}]}
    file = space(top=top, run="echo {name}x 1; echo {name} 2", pattern=PATTERN)
    [timing] = timings(file, BuildRequest((1,)))
    assert (timing.samples_us, timing.others) == ((2,), {})


def test_a_workload_with_no_name_needs_the_only_case():
    space(top={"workloads": [{"n": 8}]}, run="echo f/{n} 1; echo f/{n}0 2", pattern=PATTERN)
    assert "the cases 'f/8', 'f/80'; give each workload a `name`" in tuned(status=1).error


@pytest.mark.parametrize("name", [None, "wait $PWD 2", "wait $PWD {T}"])
def test_a_command_is_the_same_workload_whatever_value_and_folder_it_holds(name):
    top = {"constants": {"T": {"values": [1, 2], "current": 2}}}
    top |= {"workloads": [{"name": name}, {"name": "other 2"}]} if name else {}
    run = """sh commands.sh "wait $PWD {T}" 'other 2'"""
    space(top=top, build=None, run=run, output="hyperfine")
    write({"commands.sh": COMMANDS})
    verdict = tuned()
    assert (verdict.chosen, verdict.speedup) == ({"T": 1}, pytest.approx(2**0.5))


def test_a_size_is_an_argument_and_no_setting_of_the_tool():
    sizes = {
        "f/n:8/threads:2": 8,
        "f/threads:2": None,
        "t[f32-40]": 40,
        "f<4>/16": 16,
        "z -1": None,
    }
    assert {name: size_in(name) for name in sizes} == sizes
