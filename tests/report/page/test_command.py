import json
import shutil
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

import tuner
from tests.report.page.morning import Page, copy, space, without_pictures
from tests.support import ROOT, cli, replace_text
from tuner.report.page.render import html_page
from tuner.store import results as stored


@pytest.mark.parametrize(
    ("flags", "file"),
    [
        ([], "results/report.html"),
        (["--out", "new/page.html"], "new/page.html"),
        (["--out", "."], "report.html"),
        (["--out", "new/"], "new/report.html"),
    ],
)
def test_where_the_page_goes(results, folder, flags, file):
    shutil.copytree(results / "broken", "results/broken")
    printed = json.loads(cli("report", "--json", *flags).stdout)
    data = Path(file).read_bytes()
    assert printed == {"file": file, "bytes": len(data), "spaces": ["broken"]}
    assert "no such file" in Page(data).card("error", "broken")


def test_bad_input_gets_one_message(results, folder):
    def complaint(*arguments):
        [line] = cli("report", *arguments, status=2).stderr.splitlines()
        return line

    assert "results: it holds no run" in complaint()
    assert "did you mean 'sdot'" in complaint("sdo", "--results", results)
    Path("file").touch()
    assert "file/a: cannot be written" in complaint("broken", "--results", results, "--out=file/a")
    run = copy(space(results, "tile").run, "tile")
    (run / "verdict.json").write_text("{")
    assert f"{run}/verdict.json: not valid JSON" in complaint(run)
    assert "none of the runs can be read" in cli("report", status=2).stderr
    assert not list(folder.rglob("*.html"))


def test_damage_costs_no_other_space(results, folder):
    shutil.copytree(results / "broken", "results/broken")
    replace_text(copy(space(results, "tile").run, "zero") / "verdict.json", "303.0", "0.0")
    Path("results/zero/accepted.json").write_text("<<<<<<< HEAD")
    Path("results/zero/history.jsonl").write_text('{"format": 2}\n')
    done = cli("report")
    assert done.stdout.startswith("wrote results/report.html: 2 spaces")
    page = Page(Path("results/report.html").read_bytes())
    for cause in (
        "verdict.json: comparisons",
        "accepted.json: not valid JSON",
        "history.jsonl:1: its",
    ):
        assert cause in page.card("unread", "zero") and cause in done.stderr
    assert "no such file" in page.card("error", "broken")


def test_an_older_run_stands_in_for_a_damaged_one_and_the_page_says_so(results, folder):
    run = copy(space(results, "tile").run, "tile", days=3)
    (newer := run.with_name("29990101-000000-0000")).mkdir()
    (newer / "verdict.json").touch()
    page = without_pictures(space(Path("results"), "tile"))
    assert newer.name in page.card("unread", "tile")
    assert "3 days old" in page.card("improved", "tile")


def test_damage_beside_the_verdict_costs_only_pictures(results, folder, caplog):
    run = copy(space(results, "tile").run, "tile")
    for name in ("survey.json", "space.toml", "trials.csv"):
        (run / name).write_text("trial,?\n1,2\n")
    page = Page(html_page([space(Path("results"), "tile")]))
    assert "1.182x" in page.card("improved", "tile") and len(page.named("img")) == 1
    assert f"could not be drawn: {run}/trials.csv" in page.details("tile")
    assert "the survey is left out" in caplog.text


def test_a_nights_own_files_are_neither_runs_nor_spaces(results, folder):
    run = copy(space(results, "tile").run, "tile")
    night = f"results/nightly/{run.name}"
    others = "results/tile/.lock", "results/new/.lock", "results/.lock", "results/report.html"
    for file in map(Path, [f"{night}/summary.md", f"{night}/patches/tile.patch", *others]):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    [found] = stored.stored_spaces(Path("results"))
    assert found.run.verdict.run == run and not found.unread
    assert set(tuner.load_runs().run) == set(tuner.load_runs(table="samples").run) == {run.name}


@pytest.mark.parametrize("moment", ["glob", "finished_runs"])
def test_a_run_that_is_pruned_meanwhile_costs_only_itself(results, folder, monkeypatch, moment):
    older = copy(space(results, "tile").run, "tile")
    newer = shutil.copytree(older, older.with_name("29990101-000000-0000"))
    owner = Path if moment == "glob" else stored
    listing = getattr(owner, moment)

    def list_then_prune(*arguments):
        shutil.copytree(older, newer, dirs_exist_ok=True)
        listed = list(listing(*arguments))
        shutil.rmtree(newer)
        return listed

    monkeypatch.setattr(owner, moment, list_then_prune)
    found = space(Path("results"), "tile")
    assert found.run.verdict.run == older and not found.unread


def test_a_run_that_is_pruned_once_it_is_read_keeps_its_card(results, folder, caplog):
    run = copy(space(results, "tile").run, "tile", evidence="measured")
    found = space(Path("results"), "tile")
    shutil.rmtree(run)
    page = Page(html_page([found]))
    assert "1.182x" in page.card("improved", "tile") and page.named("img")
    assert not caplog.text


def test_the_templates_ship_in_the_wheel():
    shipped = {Path(each.path) for each in WheelBuilder(str(ROOT)).recurse_included_files()}
    templates = set((ROOT / "tuner/report/templates").iterdir())
    assert templates and templates <= shipped


def test_no_report_or_run_ships_in_the_wheel(folder):
    kept = {"results/.gitignore", "results/tile/accepted.json"}
    local = "report.html tile/history.jsonl tile/.lock tile/1/run.json nightly/1/summary.md"
    for file in map(Path, [*kept, *(f"results/{each}" for each in local.split())]):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, name)
    shipped = {each.relative_path for each in WheelBuilder(str(folder)).recurse_included_files()}
    assert shipped == kept
