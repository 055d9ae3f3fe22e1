import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.report.pictures.drawn import ODD_LABELS, ODD_NAME, texts
from tests.support import ROOT, cli, json_lines, snapshot
from tuner.report.pictures import KINDS

pytestmark = pytest.mark.usefixtures("folder")


def plot(runs, *arguments, status=0):
    return cli("plot", "--results", runs, *arguments, status=status)


@pytest.fixture(scope="module")
def drawn(runs, tmp_path_factory):
    """Every picture of every space, as SVG."""
    before = snapshot(runs)
    done = plot(runs, "--format=svg", "--json", "--out", tmp_path_factory.mktemp("svg"))
    assert snapshot(runs) == before and not done.stderr
    return {result["space"]: result for result in json_lines(done.stdout)}


def file_of(drawn, space, kind):
    [file] = [picture["file"] for picture in drawn[space]["pictures"] if picture["kind"] == kind]
    return Path(file)


def words(drawn, space, kind):
    return " ".join(texts(file_of(drawn, space, kind)))


def test_each_kind_is_drawn_or_skipped_with_a_reason(drawn):
    assert set(drawn) == {"sdot", "noisy", "one", "many", ODD_NAME}
    for result in drawn.values():
        assert sorted([*(p["kind"] for p in result["pictures"]), *result["skipped"]]) == sorted(
            KINDS
        )
        assert Path(result["run"], "verdict.json").exists()
    assert [*drawn["sdot"]["skipped"]] == ["history"]
    assert drawn["noisy"]["skipped"] == {"pair": "it has only one constant"}


def test_every_picture_says_what_its_times_are(drawn):
    for space, result in drawn.items():
        for picture in result["pictures"]:
            evidence = "modelled" if space in ("sdot", "many") else "replayed"
            if picture["kind"] == "history":
                evidence = "measured + modelled"
            shown = texts(picture["file"])
            assert picture["evidence"] == evidence and evidence in picture["caption"]
            assert evidence.upper() in shown
            assert ("measured" in " ".join(shown).lower()) == ("measured" in evidence)


def test_the_searchs_figures_are_called_unconfirmed(drawn):
    for kind in ("constants", "pair", "progress"):
        assert "speedup (unconfirmed)" in words(drawn, "sdot", kind)
    assert "(unconfirmed), shared" in words(drawn, "sdot", "headroom")


def test_an_inconclusive_run_shows_no_gain_as_won(drawn):
    curve = words(drawn, "noisy", "curve")
    assert "inconclusive, 1.000x" in curve and "nothing changes" in curve
    assert re.search(r"undecided finalist has 1\.0\d\dx \(.*\), unconfirmed: X=1", curve)
    assert "undecided finalist: " in words(drawn, "noisy", "progress")
    assert "partly luck" in words(drawn, "noisy", "constants")


def test_an_interval_says_what_it_is(drawn):
    assert "95% interval" in words(drawn, "one", "curve")
    assert "model uncertainty" in words(drawn, "sdot", "curve")
    assert "interval" not in words(drawn, ODD_NAME, "curve")


def test_one_workload_is_named_and_500_are_counted(drawn):
    assert "n=0" in texts(file_of(drawn, "one", "curve"))
    for kind in ("curve", "headroom"):
        assert "500 workloads" in words(drawn, "many", kind)


def test_paired_constants_are_not_shown_as_invalid(drawn):
    shown = words(drawn, "sdot", "constants")
    assert "40 → 30; moves only with others" in shown and "invalid" not in shown


def test_history_tells_of_steps_failures_and_breaks(drawn):
    shown = words(drawn, "noisy", "history")
    for text in ("52 nights", "+25.0%", "failed (1)", "improved, on the model only", "a break"):
        assert text in shown


def test_users_text_stays_text(drawn):
    file = file_of(drawn, ODD_NAME, "curve")
    shown = texts(file)
    assert file.name == "_x___b_算子-curve.svg"
    assert {f"{ODD_NAME}: time and speedup by workload", *ODD_LABELS[:3]} <= set(shown)
    assert any(re.fullmatch("long .*….* end", text) for text in shown)


def test_pngs_go_to_the_results_folder_and_missing_glyphs_are_named(runs):
    shutil.copytree(runs / "one", "results/one")
    [verdict] = Path().glob("results/one/*/verdict.json")
    verdict.write_text(verdict.read_text().replace('"one"', '"one𓀀"'))
    done = cli("plot", "--kind=curve")
    assert done.stdout == "wrote results/plots/one-curve.png\n"
    with Image.open("results/plots/one-curve.png") as image:
        assert image.format == "PNG" and len(image.getcolors()) > 10
    assert "no font of the pictures has 𓀀" in done.stderr


def test_one_file_holds_several_pictures(runs):
    for file in ("all.svg", "all.png"):
        done = plot(runs, "one", "--kind=curve,progress", "--out", file)
        assert done.stdout == f"wrote {file}: 2 pictures\n"
    root = ElementTree.parse("all.svg").getroot()
    ids = [node.get("id") for node in root.iter() if node.get("id")]
    assert len(ids) == len(set(ids)) and texts("all.svg").count("REPLAYED") == 2
    with Image.open("all.png") as image:
        assert image.size == (int(root.get("width")), int(root.get("height")))


def test_a_runs_folder_gives_the_same_bytes(runs, drawn):
    plot(runs, drawn["one"]["run"], "--kind=curve", "--out=again.svg")
    assert Path("again.svg").read_bytes() == file_of(drawn, "one", "curve").read_bytes()


def test_a_damaged_file_costs_only_the_pictures_that_need_it(runs):
    shutil.copytree(runs / "one", "results/one")
    [trials] = Path().glob("results/one/*/trials.csv")
    trials.write_text("trial,Z\n0,0\n")
    trials.with_name("survey.json").write_text("{")
    [result] = json_lines(cli("plot", "--json").stdout)
    assert [picture["kind"] for picture in result["pictures"]] == ["curve"]
    assert "trials.csv" in result["skipped"]["constants"]
    assert "no summary" in result["skipped"]["headroom"]


def test_a_pair_is_drawn_across_and_then_up(runs):
    shutil.copytree(runs / "sdot", "results/sdot")
    cli("plot", "--kind=pair", "--pair=DEFAULT_CUBE_NUM,DEFAULT_VECTOR_NUM", "--out=pair.svg")
    shown = texts("pair.svg")
    assert shown.index("DEFAULT_CUBE_NUM") < shown.index("DEFAULT_VECTOR_NUM")


def test_the_manual_lists_every_kind():
    manual = (ROOT / "docs/how-to/report.md").read_text()
    assert not [kind for kind in KINDS if f"`{kind}`" not in manual]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sdt", "'sdot'"),
        ("--kind=curv", "'curve'"),
        ("--pair=X,X", "two different constants"),
        ("sdot --pair=X,Y", "--pair: unknown constant 'X'"),
        ("one --kind=pair", "no pair picture of one: it has only one constant"),
        ("sdot --kind=history", "it has no nights"),
        ("--out=a.pdf", "a file ending in .png or .svg"),
        ("--out=a.png --format=svg", "its name says png, but --format says svg"),
        ("--results=none", "it holds no run"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(runs, arguments, message):
    done = plot(runs, *arguments.split(), status=2)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1
    assert not done.stdout and not [*Path().iterdir()] and not (runs / "plots").exists()
