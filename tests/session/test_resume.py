import json
import os
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import (
    FASTER,
    command_line,
    notes,
    noting,
    samples,
    space,
    tuned,
    write,
)
from tests.support import replace_text, replay_space, samples_of, table_space, trials_of, tune
from tuner.measure.resume import ResumeCache
from tuner.records import Failure, Measurement, Timing
from tuner.store.locks import try_hold

pytestmark = pytest.mark.usefixtures("folder")


def cut(run, lines, rest=""):
    """Leave the run as a kill after so many lines would."""
    log = Path(run, "samples.jsonl")
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:lines]) + rest)
    Path(run, "verdict.json").unlink()


def noted_space(values=(1, 2, 3), run=FASTER, **more):
    return space(values, run=f"{noting('$(cat built)')}; {run}", **more)


def runs_since(count):
    return Counter(notes()[count:])


@pytest.mark.parametrize("kind", ["model", "exact table", "noisy table", "short table"])
def test_a_run_that_is_resumed_is_the_run_that_it_would_have_been(table, kind):
    rng = random.Random(kind)
    times = [[rng.uniform(9, 11) - x / 8 for _ in range(3)] for x in range(14)]
    count = {"noisy table": 60, "short table": 2}.get(kind, 1)
    if kind == "model":
        file = table_space(*([round(1000 * t) for t in each] for each in zip(*times, strict=True)))
    else:
        file = replay_space(times, 0.01 * (count > 1), count, held_out=[2])
    whole = tune(file, trials=12, seed=3)
    log, trials = samples_of(whole), trials_of(whole)
    ends = [n for n, line in enumerate(log, 1) if line.get("part", [2])[0] == 2]
    for lines in (rng.choice(ends[:9]), rng.choice(ends[9:20]), ends[-2]):
        cut(whole.run, lines)
        again = tune(file, trials=12, seed=3, resume=True)
        assert (again.run, again.reused) == (whole.run, lines)
        assert (samples_of(again), trials_of(again)) == (log, trials)
        assert vars(again) == vars(whole) | {"reused": lines}


def test_under_another_seed_no_sample_of_a_table_is_drawn_twice():
    file = replay_space([[10], [9], [8]], 0.02, 80, digits=9)
    cut((first := tune(file)).run, first.measurements + 4)
    again = tune(file, seed=1, resume=True)
    drawn = [line["samples_us"][0] for line in samples_of(again)]
    assert again.run != first.run and again.reused > 4 and len(set(drawn)) == len(drawn)


def test_a_finished_run_stands_and_is_applied_once():
    noted_space()
    first, count = tuned(), len(notes())
    for changes in (1, 0):
        before, again = len(notes()), tuned("--resume", "--apply")
        assert (again.run, again.chosen, len(again.changes)) == (first.run, {"TILE": 3}, changes)
        assert count == again.reused and "its verdict stands" in again.stderr
        assert (runs_since(before).keys() == {"1", "3"}) if changes else not runs_since(before)


def test_a_space_that_a_stopped_command_never_reached_is_measured_afresh(folder, monkeypatch):
    """Its user may have left out --resume for a change that cannot be seen."""

    def interrupt(*_):
        raise KeyboardInterrupt

    space(run=f"echo time_us=$((6000 $(cat '{folder}/sign') $(cat built)))")
    shutil.copy("tile.toml", "first.toml")
    Path("sign").write_text("/")
    assert tuned().chosen == {"TILE": 2}
    Path("sign").write_text("*")
    with monkeypatch.context() as patch:
        patch.setattr("tuner.cli.progress.ProgressBar.show", interrupt)
        said = command_line("tune", "first.toml", "tile.toml", status=130).stderr
        assert said.endswith("tile.toml --resume\n")
        patch.setattr("tuner.session.batch.load_problem", interrupt)
        assert "--resume" not in command_line("tune", "tile.toml", status=130).stderr
    again = tuned("--resume")
    assert (again.verdict, again.reused) == ("kept", 0)


def test_undoing_a_change_brings_the_times_back():
    space()
    first = tuned()
    write({"more.cpp": ""})
    assert not tuned("--resume", "--trials", 1).reused
    Path("tree/more.cpp").unlink()
    assert tuned("--resume").run == first.run


def test_after_a_failed_test_the_next_best_is_confirmed(folder):
    noted_space(test=f"[ -e '{folder}/mended' ]")
    assert tuned().test == "failed"
    Path("mended").touch()
    verdict = tuned("--resume")
    assert (verdict.test, verdict.chosen) == ("passed", {"TILE": 2}) and verdict.reused


def test_a_range_that_is_widened_after_a_write_back_keeps_the_times():
    noted_space((1, 2, 3))
    tuned("--apply")
    count = len(notes())
    noted_space((1, 2, 3, 6))
    wider = tuned("--resume")
    assert (wider.current, wider.chosen) == ({"TILE": 3}, {"TILE": 6})
    assert wider.reused and "2" not in runs_since(count)


def test_a_wider_range_measures_only_what_is_new_and_a_removed_value_never_wins():
    noted_space((1, 2, 3))
    tuned()
    count = len(notes())
    noted_space((1, 2, 3, 6))
    wider = tuned("--resume")
    assert (wider.chosen, wider.trials) == ({"TILE": 6}, 4)
    assert runs_since(count).keys() == {"1", "6"}
    count = len(notes())
    noted_space((1, 2, 3))
    narrower = tuned("--resume")
    assert (narrower.chosen, narrower.trials, runs_since(count)) == ({"TILE": 3}, 3, {})
    noted_space((1, 2, 3, 6), top={"constraints": ["TILE < 3"]})
    assert tuned("--resume").chosen == {"TILE": 2}


@pytest.mark.parametrize("sampler", ["gp", "random"])
def test_a_value_removed_in_the_middle_of_its_confirmation_never_wins(sampler):
    noted_space(range(1, 7))
    first = tuned("--sampler", sampler)
    cut(first.run, first.measurements + 6)
    noted_space(range(1, 5))
    again = tuned("--resume", "--sampler", sampler)
    assert again.chosen == {"TILE": 4} and "TILE" not in again.stderr
    assert Path(again.run, "trials.csv").read_text().count("\n") == 1 + 4


def test_a_new_workload_leaves_the_others_their_times():
    run = f"{noting('{n}')}; {FASTER}"
    space(run=run, top={"workloads": [{"n": 1}]})
    first, count = tuned(), len(notes())
    space(run=run, top={"workloads": [{"n": 2}, {"n": 1}]})
    again = tuned("--resume")
    assert again.verdict == "improved" and again.reused == count
    copied = [each for each in samples(again, "search") if each.get("copied_from")]
    assert {(e["workload"], e["copied_from"]) for e in copied} == {(1, Path(first.run).name)}
    assert tuner.load_runs(again.run, table="samples").copied_from.count() == count


def test_earlier_trials_count_toward_the_budget():
    noted_space(range(1, 9))
    tuned("--trials", 4)
    noted_space(range(1, 10))
    again = tuned("--resume", "--trials", 4)
    assert again.trials == 4 and "the earlier trials fill the budget" in again.stderr
    assert tuned("--resume", "--trials", 6).trials == 6


def program(name, text):
    write({name: f"#!/bin/sh\n{text}\n"}, "bin")
    Path("bin", name).chmod(0o755)


CHANGES = {
    "the source tree/tile.h changed": lambda _: replace_text("tree/tile.h", "TILE;", "2 * TILE;"),
    "TILE changed from 1 to 2": lambda _: replace_text("tree/tile.h", "TILE 1", "TILE 2"),
    "the file lib/data.txt changed": lambda _: write({"lib/data.txt": "other"}),
    "the file more.cpp is new": lambda _: write({"more.cpp": ""}),
    "the file Makefile is new": lambda _: write({"Makefile": ""}),
    "the file Core changed": lambda _: write({"Core": "#include <a>\n#include <b>\n"}),
    "the file flags.txt changed": lambda _: write({"flags.txt": "-O2\n-DSLOW\n"}),
    "the file sizes.json is new": lambda _: write({"sizes.json": "{}"}),
    "command.run changed": lambda _: replace_text("tile.toml", "6000", "7000"),
    "command.build changed": lambda _: replace_text("tile.toml", "> built", ">built"),
    "the version of g++ changed from g++ 12.2 to g++ 13.1": lambda _: write(
        {"version": "g++ 13.1"}, "bin"
    ),
    "the program cmake changed": lambda _: program("cmake", "exit 1"),
    "the variable CXXFLAGS is new": lambda patch: patch.setenv("CXXFLAGS", "-O0"),
    "the variable SIZE changed": lambda patch: patch.setenv("SIZE", "secret"),
    "the SoC changed from none to ascend910b4": lambda _: replace_text(
        "tile.toml", "[constants.TILE]", 'soc = "ascend910b4"\n[constants.TILE]'
    ),
    None: lambda _: (
        replace_text("tree/tile.h", "int tile", "// A comment.\nint  tile"),
        write({"night.log": "", "README.md": "", ".git/index": ""}),
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_old_times_are_not_used_after_a_change_that_is_named(folder, monkeypatch, change):
    monkeypatch.setenv("PATH", f"{folder / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("SIZE", "1")
    monkeypatch.delenv("CXXFLAGS", raising=False)
    program("g++", f"cat '{folder}/bin/version'")
    program("cmake", "exit 0")
    write({"version": "g++ 12.2"}, "bin")
    space(run=f": $SIZE; {FASTER}")
    write({"lib/data.txt": "some", "flags.txt": "-O2\n", "Core": "#include <a>\n"})
    cut((first := tuned("--trials", 1)).run, 1)
    CHANGES[change](monkeypatch)
    again = tuned("--trials", 1, "--resume")
    assert again.reused == (change is None)
    assert change is None or f"the times of {first.run} are not used: {change}" in again.stderr
    assert "secret" not in again.stderr + Path(again.run, "grounds.json").read_text()


def test_a_changed_table_or_op_is_named(table, caplog):
    tune(file := replay_space([[10], [5]]))
    replay_space([[10], [20]])
    assert tune(file, resume=True).verdict == "kept" and "the replay table changed" in caplog.text
    tune(file := table_space([2000, 1000]))
    with Path("ops/table/kernel.py").open("a") as stream:
        stream.write("\nNEW = 'code'\n")
    assert not tune(file, resume=True).reused
    assert "the source ../ops/table/kernel.py changed" in caplog.text


def test_a_failure_is_kept_unless_the_machine_caused_it(folder):
    fail = f"[ -e '{folder}/bad' ] && case $(cat built) in 2) exit 1;; 3) kill $$;; esac; {FASTER}"
    noted_space(run=fail)
    Path("bad").touch()
    first, count = tuned(), len(notes())
    assert [each["trials"] for each in first.failures] == [1, 1]
    cut(first.run, first.measurements)
    Path("bad").unlink()
    again = tuned("--resume")
    assert again.chosen == {"TILE": 3} and "2" not in runs_since(count)
    assert [each["values"] for each in again.failures] == [{"TILE": 2}]


def test_a_run_that_its_current_constants_ended_goes_on(folder, monkeypatch):
    monkeypatch.setattr("tuner.measure.runner.sleep", lambda _: None)
    fail = f"case $(wc -l < '{folder}/notes') in [3-7]) exit 1;; esac; {FASTER}"
    noted_space(run=fail)
    assert "the current constants fail" in tuned(status=1).error
    again = tuned("--resume")
    assert (again.chosen, again.reused) == ({"TILE": 3}, 2)


def test_a_finalist_that_failed_in_a_pair_gets_no_second_chance():
    crash = Measurement((2,), 0, "0", Failure("crash", "exit status 1"))
    alone = Measurement((1,), 0, "0", Timing((1.0,)))
    cache = ResumeCache([("confirmation", [alone]), ("confirmation", [crash])])
    pair = (((1,), 0), ((2,), 0))
    assert cache.take("search", pair[1:]) is None
    assert [cache.take("confirmation", pair) for _ in "12"] == [[crash], None]


@pytest.mark.parametrize("rest", ['{"stage": "sea', '{"stage": "sea\n', "\0" * 9])
def test_a_torn_last_line_costs_that_line_and_the_rest_of_its_pair(rest):
    noted_space()
    first = tuned()
    cut(first.run, lines := first.measurements + 3, rest)
    again = tuned("--resume")
    assert f"samples.jsonl:{lines + 1}: the line was cut short" in again.stderr
    assert (again.verdict, again.reused) == ("improved", lines - 1)
    assert len(samples(again, "confirmation")) == first.confirmation_measurements + 1


def test_a_log_that_is_damaged_elsewhere_is_refused_and_left_alone():
    space()
    cut(run := tuned().run, 4, 'oops\n{"stage": "search"}\n')
    before = Path(run, "samples.jsonl").read_bytes()
    assert "samples.jsonl:5: Invalid JSON" in tuned("--resume", status=2).error
    assert Path(run, "samples.jsonl").read_bytes() == before


@pytest.mark.parametrize("name", ["run.json", "grounds.json", "verdict.json"])
def test_a_newer_format_is_refused_by_name(name):
    space()
    file = Path(tuned("--trials", 1).run, name)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 2}))
    assert tuned("--resume", status=2).error.startswith(f"{file}: its format is 2")


def test_a_run_that_is_still_going_is_not_resumed():
    space()
    cut(run := tuned().run, 2)
    with try_hold(Path(run)):
        assert "another process is still running it" in tuned("--resume", status=1).error


def test_with_nothing_to_resume_a_run_starts_and_a_moved_workspace_resumes(folder, monkeypatch):
    space()
    first = tuned("--resume")
    assert "there is no run to resume" in first.stderr
    cut(first.run, 3)
    monkeypatch.chdir(shutil.copytree(folder, folder.with_name("moved")))
    assert "reused          3 earlier" in command_line("tune", "tile.toml", "--resume").stdout
