import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.backends.command import project
from tests.backends.command.project import command_line
from tests.session.nightly.nights import history, merge, night, recorded, summary
from tests.support import TABLE_TILING, cli, json_lines, replace_text, table_space
from tuner.store.locks import present, try_lock


def test_a_broken_space_stops_no_other(table):
    recorded("good", [10, 5])
    Path("search_spaces/torn.toml").write_text("x = [")
    recorded("gone", [10, 5])
    Path("gone.csv").unlink()
    table_space([5, 4])
    replace_text(TABLE_TILING, "SPARE = 5", "raise SystemExit(3)")
    project.space(run="exit 7")

    entries = night("good", "torn", "gone", "table", "tile.toml", "absent", status=1)
    assert entries.pop("good")["verdict"] == "improved"
    causes = {"torn": "TOML", "gone": "gone.csv", "table": "tiling.py", "tile": "7"}
    assert len(entries) == 5 and "absent" in entries["absent"]["error"]
    page = Path(entries["torn"]["report"]).read_text()
    for name, cause in causes.items():
        assert cause in entries[name]["error"] and name in page
        assert f"`{name}` could not be tuned" in summary(entries[name])
    assert history("tile")[0]["error"] == entries["tile"]["error"]


def test_a_fault_of_our_own_costs_one_space(folder, monkeypatch):
    recorded("a", [10, 5])
    recorded("b", [10, 5])
    monkeypatch.setattr("tuner.session.nightly.find_step", lambda _: 1 / 0)
    entries = night(status=1)
    assert [*entries] == ["a", "b"] and "ZeroDivisionError" in entries["b"]["error"]


def test_changed_and_open_spaces_come_first_and_get_more_time(folder):
    for name in "abcd":
        recorded(name, [10, 20, 30, 40])
    night("a", "c", "d", "--trials", 2)
    assert night("b", "--measurements", 1)["b"]["verdict"] == "inconclusive"
    Path("c.py").write_text("X = 0\nprint(X)\n")
    Path("d.py").write_text("# Only a comment.\nX = 0\n")

    entries = night("--time", 7000, "--trials", 2)
    assert [*entries] == ["c", "b", "a", "d"]
    assert [each["favour"] for each in entries.values()] == [
        "its source or space changed",
        "its last verdict was open",
        None,
        None,
    ]
    shares = [each["share_seconds"] for each in entries.values()]
    assert shares == pytest.approx([3000, 3500, 3500, 7000], rel=0.02)


def test_a_night_starts_from_the_last_though_its_runs_are_gone(folder):
    recorded("a", [*[100] * 137, 50, *[100] * 62])
    assert night("--trials", 200)["a"]["chosen"] == {"X": 137}
    shutil.rmtree(next(Path("results/a").glob("2*")))
    assert night("--trials", 3)["a"]["chosen"] == {"X": 137}
    assert night("--trials", 3, "--no-warm-start")["a"]["verdict"] == "kept"


def test_each_night_searches_elsewhere(folder):
    recorded("a", [100] * 200)
    runs = [night("--trials", 5, "--sampler", "random")["a"]["run"] for _ in range(2)]
    assert len({Path(each, "trials.csv").read_text() for each in runs}) == 2


def test_a_candidate_that_is_tried_again_needs_more_pairs(folder):
    project.space(values=(1, 2, 3))
    first, second = (night("tile.toml")["tile"] for _ in range(2))
    assert (first["attempt"], second["attempt"]) == (1, 2)
    assert first["workloads"][0]["pairs"] < second["workloads"][0]["pairs"]
    assert "the test was stricter" in summary(second)
    merge(second)
    assert night("tile.toml")["tile"]["attempt"] == 1


@pytest.mark.slow
def test_two_jobs_at_once_lose_nothing(folder):
    for name in "abc":
        recorded(name, [10, 5])
    flags = "nightly", "--workers=0", "--apply", "--keep=1", "--json", "--time=600"
    with ThreadPoolExecutor() as threads:
        jobs = [threads.submit(cli, *flags, installed=True) for _ in range(2)]
    entries = [each for job in jobs for each in json_lines(job.result().stdout)]
    assert len({each["summary"] for each in entries}) == 2
    assert all(Path(each[key]).exists() for each in entries for key in ("run", "report"))
    for name in "abc":
        assert [each["verdict"] for each in history(name)] == ["improved", "kept"]
    assert command_line("check").stdout.count(": ok") == 3


def test_a_space_that_another_job_holds_is_left_alone(folder):
    recorded("a", [10, 5])
    recorded("b", [10, 5])
    with try_lock(Path("results"), "a", measuring=False):
        entries = night("--time", 2, status=1)
    assert [*entries] == ["b", "a"] and "another job" in entries["a"]["error"]
    assert [each.name for each in Path("results/a").iterdir()] == [".lock"]


def test_nothing_else_runs_while_a_job_measures(folder):
    results = Path("results")
    with try_lock(results, "a", measuring=True):
        assert try_lock(results, "b", measuring=False) is None
    with try_lock(results, "a", measuring=False), try_lock(results, "b", measuring=False):
        assert try_lock(results, "c", measuring=True) is None


def test_pruning_leaves_the_record_its_run_the_history_and_strangers(folder):
    recorded("a", [10, 5])
    accepted = Path(night("--apply")["a"]["run"])
    record = Path("results/a/accepted.json").read_bytes()
    under_way, abandoned = (Path(f"results/a/20200101-000000-000{n}") for n in (1, 2))
    for each in under_way, abandoned, (notes := Path("results/a/notes")):
        each.mkdir()
        (each / "run.json").touch()
    for each in abandoned, notes:
        os.utime(each / "run.json", (0, 0))

    latest = [night("--keep", 2)["a"] for _ in range(3)][1:]
    left = {accepted, under_way, notes, *(Path(each["run"]) for each in latest)}
    assert set(filter(Path.is_dir, Path("results/a").iterdir())) == left
    assert set(Path("results/nightly").iterdir()) == {Path(e["summary"]).parent for e in latest}
    assert len(history("a")) == 4 and Path("results/a/accepted.json").read_bytes() == record


def test_nothing_is_pruned_under_a_running_job(folder):
    recorded("a", [10, 5])
    first = night()["a"]
    with present(Path("results")):
        night("--keep", 1)
    assert Path(first["run"]).exists() and Path(first["summary"]).exists()


def test_a_copy_that_kept_the_name_does_not_displace_its_original(folder):
    recorded("b", [10, 5])
    Path("search_spaces/a.toml").write_text(
        'name = "b"\n' + Path("search_spaces/b.toml").read_text()
    )
    entries = night(status=1)
    assert "is also named 'b'" in entries["a"]["error"] and entries["b"]["verdict"] == "improved"


def test_a_night_that_timed_nothing_needs_attention(folder):
    project.space(run="sleep 500")
    text = summary(night("tile.toml", "--time", 1)["tile"])
    assert "- `tile` has no times" in text and "measured by" not in text


def test_an_interrupted_night_leaves_a_summary_that_says_so(folder, monkeypatch):
    def interrupt(bar, name, *_):
        if name == "b":
            raise KeyboardInterrupt

    recorded("a", [10, 5])
    recorded("b", [10, 5])
    monkeypatch.setattr("tuner.cli.progress.ProgressBar.show", interrupt)
    text = summary(night(status=130)["a"])
    assert "`a.patch`" in text and "The job had not ended:** `b`" in text


@pytest.mark.parametrize("flags", [("--keep", 0), ("--time", 0), ("--out", "a.py")])
def test_a_bad_flag_is_bad_input(folder, flags):
    recorded("a", [10, 5])
    assert len(command_line("nightly", *flags, status=2).stderr.splitlines()) == 1
    assert not Path("results").exists()
