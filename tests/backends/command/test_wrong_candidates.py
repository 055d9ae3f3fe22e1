"""A candidate that was wrong once is not chosen until its code changes."""

import json
import shutil
from pathlib import Path

import pytest

from tests.backends.command.project import FASTER, HEADER, command_line, space, tuned, write
from tests.support import DATA, table_space
from tuner.errors import InputError
from tuner.measure.executor import Executor
from tuner.measure.wrong import refuse_if_wrong
from tuner.records import Failure, Measurement, Timing
from tuner.session.load import load_problem
from tuner.session.settings import Settings
from tuner.store.wrong import read_wrong

MEMORY = Path("results/tile/wrong.json")
TREE = {
    "tile.h": HEADER,
    "kernel.cc": '#include "tile.h"\n#include "lib/sum.h"\nconstexpr int kOther = 1;\n',
    "lib/sum.h": "int sum();\n",
    "lib/sum.cc": "int sum() { return 1; }\n",
    "Makefile": "all:\n",
    "bench.sh": "true\n",
    "flags.txt": "-O2\n",
    "notes.txt": "",
    "out.txt": "",
    "other/sum.cc": "int unrelated();\n",
}


def flaky(fault="echo check=bad", values=(1, 2, 3), when="[ $(cat built) = 3 ]", **more):
    """TILE=3 is the fastest, and has a fault while the file `bad` is there."""
    if not Path("tree").exists():
        write(TREE)
        Path("bad").touch()
    bad = f"[ -e '{Path('bad').absolute()}' ] && {when}"
    run = f"sh bench.sh flags.txt >out.txt; {FASTER}; if {bad}; then {fault}; fi; echo check=ok"
    space(values, **{"run": run} | more)


def problem():
    return load_problem(Path("tile.toml"), Settings(), Executor())


def is_remembered(tile):
    return isinstance(problem().plans.get((tile,)), Failure)


def seen_once(*flags):
    verdict = tuned(*flags)
    Path("bad").unlink()
    return Path(verdict.run).name


@pytest.mark.parametrize("fault", ["echo check=bad", "exit 3"])
@pytest.mark.parametrize("stage", ["search", pytest.param("confirmation", marks=pytest.mark.slow)])
def test_it_is_never_chosen_and_is_named_with_its_run(fault, stage):
    # Confirmation builds in a new copy, so a second copy marks it.
    first = Path("first").absolute()
    later = f"{{ [ -e '{first}' ] || pwd >'{first}'; [ \"$(pwd)\" != \"$(cat '{first}')\" ]; }}"
    flaky(fault, when="[ $(cat built) = 3 ]" + f" && {later}" * (stage == "confirmation"))
    run = seen_once()
    assert f'"stage": "{stage}"' in next(
        line
        for line in Path("results/tile", run, "samples.jsonl").read_text().splitlines()
        if "failure" in line
    )
    verdict = tuned()
    assert verdict.chosen == {"TILE": 2}
    assert "TILE=3" in verdict.stderr and run in verdict.stderr
    assert run in verdict.failures[0]["cause"]


@pytest.mark.slow
def test_it_outlasts_a_write_back_new_ranges_other_files_and_pruning():
    flaky()
    run = seen_once("--apply")
    flaky(values=(2, 3))
    write({"notes.txt": "new", "out.txt": "new", "other/sum.cc": "int x();", "new.cc": ""})
    write({"kernel.cc": f"// A comment\n{TREE['kernel.cc']}"})
    for _ in range(2):
        night = command_line("nightly", "tile.toml", "--workers=0", "--keep=1", "--apply")
        assert run in night.stderr + night.stdout and "TILE 2" in Path("tree/tile.h").read_text()
        Path("results/tile/accepted.json").unlink(missing_ok=True)  # it would spare the run
    assert not Path("results/tile", run).exists()


def test_it_outlasts_a_value_that_another_space_tunes():
    flaky()
    seen_once()
    write({"other.toml": '[constants.kOther]\nfile = "tree/kernel.cc"\nvalues = [1, 2]'}, ".")
    write({"kernel.cc": TREE["kernel.cc"].replace("= 1", "= 2")})
    assert is_remembered(3)
    Path("other.toml").unlink()
    assert not is_remembered(3)


def test_a_run_that_is_cut_short_has_remembered_it(monkeypatch):
    flaky()
    with monkeypatch.context() as patch:
        patch.setattr("tuner.session.tune.confirm", lambda *_: 1 / 0)
        tuned(status=1)
    Path("bad").unlink()
    assert tuned("--resume").chosen == tuned().chosen == {"TILE": 2}


def test_it_is_forgotten_while_its_code_its_commands_or_the_tolerance_differ():
    flaky()
    seen_once()
    for name in TREE:
        write({name: f"{TREE[name]}true;\n"})
        assert is_remembered(3) == (name in ("notes.txt", "out.txt", "other/sum.cc")), name
        write({name: TREE[name]})
        assert is_remembered(3)
    for change in ({"fault": "echo check=worse"}, {"test": "true"}, {"tolerance": 0.1}):
        flaky(**change)
        assert not is_remembered(3)
    assert tuned().chosen == {"TILE": 3}


def test_a_failed_test_is_remembered():
    flaky(":", test=f"[ ! -e '{Path('bad').absolute()}' ]")
    run = seen_once()
    verdict = tuned()
    assert verdict.chosen == {"TILE": 2} and f"the space's test in run {run}" in verdict.stderr


def test_a_crash_from_outside_or_on_a_dead_device_is_not_remembered():
    flaky("kill -s TERM $$")
    assert tuned().chosen == {"TILE": 2} and not read_wrong(MEMORY)

    def after(*runs):
        MEMORY.unlink(missing_ok=True)
        wrong = problem().wrong
        for tile, outcome in runs:
            wrong.note(Measurement((tile,), 0, "0", outcome))
        return [tile for tile in (2, 3) if is_remembered(tile)]

    crash, sound = Failure("crash", "exit status 3", "run/logs/1.log"), Timing((1,))
    assert after((2, crash), (3, crash), (1, sound)) == [2, 3]
    assert after((2, crash), (3, crash)) == [2]
    assert after((2, crash), (3, crash), (1, crash)) == []


def test_a_candidate_that_prints_the_same_plan_goes_with_it():
    when = "echo plan=$(($(cat built) * 2 / 3)) && [ $(cat built) = 3 ]"
    flaky(run=(run := f"{FASTER}; {when} && [ -e '{Path('bad').absolute()}' ] && echo check=x; :"))
    seen_once()
    flaky(values=(1, 2, 4), run=run)
    verdict = tuned()
    assert verdict.chosen == {"TILE": 2}
    assert "it has the plan of TILE=3, which was wrong" in verdict.failures[0]["cause"]


def test_so_does_one_with_the_same_plan_of_an_op_even_on_the_model(table):
    choice = "$(sed -n 's/^CHOICE = //p' tiling.py)"
    bad = f"[ -e '{Path('bad').absolute()}' ] && [ {choice} = 2 ]"
    run = json.dumps(f"echo time_us=$((9001 - 1000 * {choice})); {bad} && echo check=bad; true")
    command = f'[command]\nsource = "../ops/table"\nrun = {run}\n[constants.SPARE]\n'
    file = table_space([900000, 80000, 7000], tables=f"{command}values = [0]")
    Path("bad").touch()
    command_line("tune", file, "--workers=0", "--backend=command")
    Path("bad").unlink()
    table_space([900000, 80000, 7000], tables=f"{command}values = [0, 1]")
    for backend in ("command", "model"):
        done = command_line("tune", file, "--workers=0", f"--backend={backend}", "--json")
        assert json.loads(done.stdout)["chosen"]["CHOICE"] == 1


def test_the_current_candidate_is_still_measured_but_named():
    flaky()
    run = seen_once()
    write({"tile.h": HEADER.replace("TILE 1", "TILE 3")})
    assert f"the current candidate was wrong in run {run}" in tuned().stderr


def test_a_stored_file_opens_and_a_damaged_one_is_named():
    flaky()
    MEMORY.parent.mkdir(parents=True)
    shutil.copy(DATA / "wrong.json", MEMORY)
    assert read_wrong(MEMORY)[0].candidates[1].values == {"TILE": 3}
    MEMORY.write_text("{")
    assert str(MEMORY) in command_line("tune", "tile.toml", status=2).stderr


def test_a_rule_is_refused_for_a_piece_that_was_wrong():
    flaky()
    seen_once()
    own = problem().space
    refuse_if_wrong(MEMORY, own, {"TILE": "2 up to 100, else 1"})
    for rule in ("3 up to 100, else 1", "1 up to 100, 2 up to 200, else 3"):
        with pytest.raises(InputError, match="TILE=3 was wrong"):
            refuse_if_wrong(MEMORY, own, {"TILE": rule})


def test_an_earlier_verdict_gives_no_diff_once_its_winner_was_wrong():
    flaky()
    Path("bad").unlink()
    run = tuned().run
    Path("bad").touch()
    assert tuned().chosen == {"TILE": 2}
    done = command_line("apply", "--run", run, "--dry-run", status=2)
    assert "TILE=3 was wrong" in done.stderr and not done.stdout
