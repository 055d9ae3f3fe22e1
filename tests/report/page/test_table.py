import gc
import random
import shlex
import shutil
import weakref
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.backends.command.project import command_line
from tests.report.page.morning import ODD, Page, copy, night, renamed, space, without_pictures
from tests.session.nightly.nights import recorded
from tests.support import cli
from tuner.io import files
from tuner.report.markdown import night_markdown
from tuner.report.night import NightResult, night_result_line, night_totals_text
from tuner.report.page.render import html_page
from tuner.report.pictures import gallery
from tuner.report.summary import verdict_text
from tuner.store import documents
from tuner.store.discoveries import Discovery, discovery_file
from tuner.store.history import Night
from tuner.store.patches import PatchNote, write_note
from tuner.store.results import StoredSpace
from tuner.verdict.workloads import UnlistedCheck
from tuner.verdict.writeback import TilingTestResult, UpdatedExpectation
from tuner.writeback.patches import Patch

pytestmark = pytest.mark.usefixtures("folder")

STARTED = "2026-01-01T01:00:00+00:00"


@pytest.fixture(scope="module")
def tile(results):
    return space(results, "tile")


@pytest.fixture
def drawn(monkeypatch):
    """The kinds that were drawn, each as a large picture."""
    kinds = []

    def draw(space, kind):
        kinds.append(kind)
        return gallery.Picture(kind, "a caption", bytes(300_000), (9, 9))

    monkeypatch.setattr(gallery, "draw", draw)
    return kinds


def result_of(stored, **fields):
    verdict = stored.run.verdict
    return NightResult(stored.name, night(0, verdict=verdict.verdict), verdict, **fields)


def test_the_rows_are_ranked_and_a_modelled_gain_is_a_lead(page):
    rows = page.rows()
    assert [*rows][:5] == ["tile", "wrong", "sdot", "noisy", "slower"]
    assert rows["tile"][:2] == ["improved", "1.182x"] and rows["tile"][5] == "accepted"
    assert rows["sdot"][1].endswith("x lead") and rows["sdot"][3] == "modelled"
    assert rows["wrong"][4] == "failed" and "held back" in rows["wrong"][5]
    assert rows["noisy"][:2] == ["inconclusive", ""]
    assert "25.0% more time" in rows["slower"][6]
    assert rows["broken"] == ["failed", "", "", "", "", "", "x.toml: no such file"]
    assert "3 improved 1 inconclusive 1 kept 2 failed 1 gain is a lead" in page.text()


def test_headroom_is_each_workloads_own_best_also_for_an_old_run(tile):
    headroom = pytest.approx((100 / 80 * 200 / 150 * 300 / 300) ** (1 / 3))
    assert tile.run.verdict.headroom == headroom
    copy(tile.run, "old", headroom=None)
    assert space(Path("results"), "old").run.verdict.headroom == headroom


def test_discovered_operators_are_rows_unless_spaces_are_named(results):
    for found in (
        Discovery("a", "a", "no_constants", "none matters", left_alone={"K": "a key"}),
        Discovery("b", "b", "failed", "b.cpp:3: no such header"),
        Discovery("c", "c", "device_only", "no kernel"),
        Discovery("d", "d", "modelled"),
    ):
        files.replace({discovery_file(Path("search_spaces"), found.name): documents.encode(found)})
    cli("report")
    rows = Page(Path("results/report.html").read_bytes()).rows()
    assert {name: (row[0], row[-1]) for name, row in rows.items()} == {
        "a": ("no constants", "none matters 1 left alone K: a key"),
        "b": ("failed", "b.cpp:3: no such header"),
        "c": ("device only", "no kernel"),
        "d": ("not tuned", "no run is stored"),
    }
    shutil.copytree(results / "broken", "results/broken")
    cli("report", "broken")
    assert [*Page(Path("results/report.html").read_bytes()).rows()] == ["broken"]


def test_a_patch_is_linked_from_wherever_the_page_and_the_results_lie(tile):
    run, patch = copy(tile.run, "tile"), Path("results/nightly/1/a #1 算.patch")
    files.replace({patch: b"diff"})
    write_note(run, PatchNote((patch,), changes_source=True))
    moved = Path("results").rename("moved")

    def written():
        return Page(html_page([space(moved, "tile")], lambda: False, folder=Path("out/deep")))

    [link] = [a["href"] for a in written().named("a") if not a["href"].startswith("#")]
    assert "#" not in link and unquote(link) == f"../../moved/nightly/1/{patch.name}"
    shutil.rmtree(moved / "nightly")
    assert written().rows()["tile"][5] == f"{patch.name} is gone"


def test_a_real_nights_patch_is_linked_from_its_page_and_from_a_later_one(drawn):
    recorded("a", [10, 5])
    command_line("nightly", "--workers", 0, "--out", "night")
    command_line("report")
    for file, link in (
        ("night/report.html", "a.patch"),
        ("results/report.html", "../night/a.patch"),
    ):
        page = Page(Path(file).read_bytes())
        assert page.rows()["a"][:3] == ["improved", "2.000x", "2.000x"]
        assert {"href": link} in page.named("a")


def test_a_nights_outputs_say_what_became_of_each_space(tile):
    patch = Patch(None, Path(), b"", (Path("x.py"),), Path("a.patch"))
    patch.file.touch()
    spaces = [*(renamed(tile, name) for name in "abc"), StoredSpace("d", None, [], None)]
    tonight = [
        result_of(spaces[0], patches=[patch], joined=("b",), unchanged=True),
        result_of(spaces[1], carrier=[patch], joined=("a",)),
        result_of(spaces[2], withheld="it does not hold beside a"),
        NightResult("d", Night(STARTED, None), skipped="it needs a device"),
    ]
    page = Page(html_page(spaces, lambda: False, tonight=tonight))
    assert page.rows()["a"][6].startswith("unchanged") and page.rows()["d"][0] == "skipped"
    markdown = night_markdown(STARTED, tonight, [])
    for output in page.text(), markdown, night_totals_text(tonight):
        assert "one patch with a" in output and "held back: it does not hold beside a" in output
        assert "1 skipped" in output and "ould not be tuned" not in output
    assert night_result_line(tonight[0]) == "a: improved; 1.182x, replayed; unchanged"
    assert night_result_line(tonight[3]) == "d: skipped; it needs a device"


UPDATE = UpdatedExpectation("t.cpp", 88, "Tiling.small", "4096", "8192")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"tiling_tests": TilingTestResult("passed", 3)}, ["passed, 3 cases"]),
        (
            {"tiling_tests": TilingTestResult("updated", 3, (UPDATE,))},
            ["1 literal updated", "t.cpp:88", "Tiling.small", "4096", "8192"],
        ),
        ({"tiling_tests": TilingTestResult("failed", 3, (), "t.cpp:9: x")}, ["FAILED: t.cpp:9"]),
        ({"tiling_tests": TilingTestResult("not_run", reason="no gtest")}, ["not run: no gtest"]),
        ({"tiling_tests": TilingTestResult("none")}, ["the operator has none"]),
        ({"unlisted": UnlistedCheck(40, 3, 1.02, "n=77")}, ["2.0% slower (replayed): n=77"]),
        ({"unlisted": UnlistedCheck(40, 0, None, None)}, ["40 more inputs", "none was timed"]),
    ],
)
def test_every_format_has_the_checks(tile, changes, words):
    stored = renamed(tile, "tile", **changes)
    page, markdown = without_pictures(stored), night_markdown(STARTED, [result_of(stored)], [])
    for output in verdict_text(stored.run.verdict), markdown, page.text():
        assert [word for word in words if word not in output] == []
    assert ("tuner apply" in page.text()) == ("FAILED" not in words[0])


@pytest.mark.slow
def test_a_library_of_the_worst_data_fits_the_page_and_the_pull_request(tile, drawn):
    rng, long, alive = random.Random(0), '"\u202e算' * 1000, weakref.WeakSet()
    failed = TilingTestResult("failed", reason=long)
    gains = {f"op{n}": 1 + rng.random() for n in range(300)}
    spaces = [
        renamed(
            tile,
            name,
            speedup=gain,
            diff=f"+{long}\n" * 400 if n % 30 == 0 else "",
            tiling_tests=failed if n % 2 else None,
        )
        for n, (name, gain) in enumerate(gains.items())
    ]
    left_alone = {f"{ODD}{n}": f"{n}{long}" for n in range(40)}
    names = [*gains, *(f"{n}{ODD}" for n in range(300))]
    found = {name: Discovery(name, "", "failed", long, (), left_alone) for name in names}

    def one_at_a_time():
        for stored in spaces:
            alive.add(marker := type("Nights", (list,), {"__hash__": object.__hash__})())
            yield replace(stored, nights=marker)
        gc.collect()
        assert len(alive) < 60

    data = html_page(one_at_a_time(), discoveries=found)
    page, ranked = Page(data), sorted(gains, key=gains.get, reverse=True)
    assert 5e6 < len(data) < 10e6 and page.named("img")
    assert len(page.rows()) == 600 and [*page.rows()][:300] == ranked
    assert {kind for kind, _ in page.cards()} == {"test", "improved"}
    assert "tuner report NAME --out NAME.html" in page.text()

    markdown = night_markdown(STARTED, [*map(result_of, spaces)], [], found)
    assert len(markdown) < 65_536 and "600 operators: 300 improved, 300 failed" in markdown
    assert markdown.index(f"| `{ranked[0]}` |") < markdown.index(f"| `{ranked[50]}` |")


def test_an_operator_without_details_says_how_to_get_them(tile):
    spaces = [renamed(tile, f"op {n}", speedup=2 - n / 100) for n in range(51)]
    notes = without_pictures(*spaces).rows()["op 50"][-1]
    command = shlex.split(notes.removeprefix("own page "))
    assert command == ["tuner", "report", str(tile.run.verdict.run), "--out=op 50.html"]


def test_a_later_night_draws_an_unchanged_run_no_more(tile, drawn):
    run = copy(tile.run, "tile")

    def pictures(**fields):
        drawn.clear()
        stored = replace(space(Path("results"), "tile"), nights=[night(2), night(1)])
        return len(Page(html_page([stored], tonight=[result_of(stored, **fields)])).named("img"))

    assert (pictures(), len(drawn)) == (6, 6)
    assert (pictures(unchanged=True), drawn) == (5, [])
    text = (run / "pictures.json").read_text()
    (run / "pictures.json").write_text(text.replace('"png": "', '"png": "\\"><b>'))
    assert (pictures(unchanged=True), len(drawn)) == (5, 5)
    with (run / "verdict.json").open("a") as file:
        file.write("\n")
    assert (pictures(unchanged=True), len(drawn)) == (5, 5)
