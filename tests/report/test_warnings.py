"""A run's warnings reach the JSON, the stored verdict, the page and the pull request text."""

import json
import logging
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import command_line, space, tuned
from tests.report.page.morning import ODD, ODD_SHOWN, Page, without_pictures
from tests.report.test_markdown import shown
from tests.support import json_lines, python, replay_space, tune
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space
from tuner.session import load
from tuner.session import tune as stages
from tuner.store.results import stored_spaces
from tuner.store.runs import RunFolder
from tuner.writeback import apply

pytestmark = pytest.mark.usefixtures("folder")

SLIP = "[verdict]\nmax_slowdown = 3"
OF_THE_SPACE = "x.toml: verdict.max_slowdown: 3 means 300%; for 3%, write 0.03"
OF_CONFIRMATION = "x: the weighted total time rises by 4.46%"


def warned_space():
    return replay_space([[10, 1000], [5, 1050]], text=SLIP)


def printed(stderr):
    lines = stderr.splitlines()
    return [line.removeprefix("warning: ") for line in lines if line.startswith("warning: ")]


def card(kind="improved", name="x"):
    return without_pictures(*stored_spaces(Path("results"))).card(kind, name)


def warn_in(monkeypatch, module, name, *texts, then=None):
    """Stands for a warning that takes a device to provoke."""
    real = getattr(module, name)

    def warning(*arguments):
        for text in texts:
            logging.getLogger(module.__name__).warning("%s", text)
        if then:
            raise then
        return real(*arguments)

    monkeypatch.setattr(module, name, warning)


def test_the_json_the_stored_verdict_and_the_card_have_them():
    done = command_line("tune", warned_space(), "--workers=0", "--json")
    result = json.loads(done.stdout)
    assert result["warnings"] == printed(done.stderr) == [OF_THE_SPACE, OF_CONFIRMATION]
    assert [*RunFolder(Path(result["run"])).verdict().warnings] == result["warnings"]
    assert f"Warning: {OF_THE_SPACE} Warning: {OF_CONFIRMATION} would change" in card()
    assert not Path(result["run"], "warnings.json").exists()


def test_a_kept_verdict_shows_them_too():
    tune(replay_space([[10], [20]], text=SLIP))
    assert OF_THE_SPACE in card("kept")


@pytest.mark.parametrize("command", ["tune", "nightly"])
def test_the_field_is_there_with_no_warning_and_with_no_verdict(command):
    clean = command_line(command, replay_space([[10], [5]]), "--workers=0", "--json")
    assert json.loads(clean.stdout)["warnings"] == []
    unloaded = command_line(command, "none.toml", "--json", status=2 if command == "tune" else 1)
    assert json.loads(unloaded.stdout)["warnings"] == []


def test_a_space_that_ends_in_an_error_keeps_those_of_its_snapshot():
    space(top={"workloads": [{"n": 1}, {"n": 2}]}, build="false")
    failed = tuned(status=1)
    assert failed.error and failed.warnings == printed(failed.stderr)
    assert "run the same command" in failed.warnings[0]
    night = command_line("nightly", "tile.toml", "--workers=0", "--json", "--out=n", status=1)
    assert json.loads(night.stdout)["warnings"] == failed.warnings
    assert "\n  - Warning: `tile.toml: command.run: the" in Path("n/summary.md").read_text()


@pytest.mark.parametrize("error", [None, tuner.InputError("no such device")])
def test_those_of_loading_count(monkeypatch, error):
    warn_in(monkeypatch, load, "create_backend", "device 3 is skipped", then=error)
    file, status = replay_space([[10], [5]]), 2 if error else 0
    done = command_line("tune", file, "--workers=0", "--json", status=status)
    assert json.loads(done.stdout)["warnings"] == ["device 3 is skipped"]
    assert error or "device 3 is skipped" in card()


def test_each_space_that_lost_a_device_says_so(monkeypatch):
    stand_ins.install(monkeypatch, devices=2, unhealthy=[0])
    text = (file := npu_space(values=(1,))).read_text()
    (other := file.with_name("other.toml")).write_text(text)
    for verdict in tuner.tune(file, other, workers=0):
        assert "device 0 is skipped: it is unhealthy: npu-smi says Alarm" in verdict.warnings


def test_each_space_has_only_its_own():
    Path("y.toml").write_text(warned_space().read_text().replace(SLIP, ""))
    done = command_line("tune", "x.toml", "y.toml", "--workers=0", "--json")
    assert [len(each["warnings"]) for each in json_lines(done.stdout)] == [2, 0]


@pytest.mark.slow
def test_those_of_a_ray_actor_come_back():
    [verdict] = tuner.tune(warned_space(), workers=1)
    assert verdict.warnings == (OF_THE_SPACE, OF_CONFIRMATION)
    assert RunFolder(verdict.run).verdict().warnings == verdict.warnings


def test_those_of_the_write_back_reach_the_json_and_the_nights_files(monkeypatch):
    warn_in(monkeypatch, apply, "proposal_of", "a twin is overwritten")
    file = replay_space([[10], [5]])
    night = command_line("nightly", file, "--workers=0", "--json", "--out=n", "--time=60")
    assert json.loads(night.stdout)["warnings"] == ["a twin is overwritten"]
    assert "- Warning: a twin is overwritten" in Path("n/summary.md").read_text()
    assert "a twin is overwritten" in Page(Path("n/report.html").read_bytes()).card(
        "improved", "x"
    )
    assert tune(file, apply=True).warnings == ("a twin is overwritten",)


def test_a_verdict_that_stands_says_them_again():
    first = tune(warned_space())
    again = command_line("tune", "x.toml", "--workers=0", "--json", "--resume")
    assert "its verdict stands" in again.stderr
    assert json.loads(again.stdout)["warnings"] == printed(again.stderr) == [*first.warnings]


def test_a_run_that_was_cut_short_keeps_them(monkeypatch):
    file = replay_space([[10], [5]])
    with monkeypatch.context() as patch:
        warn_in(patch, stages, "confirm", "device 1 is retired", then=KeyboardInterrupt)
        command_line("tune", file, "--workers=0", status=130)
    assert tune(file, resume=True).warnings == ("device 1 is retired",)
    assert "device 1 is retired" in card()


def test_a_flood_is_bounded_and_does_not_hide_the_last(monkeypatch):
    flood = [f"{n} " + "x" * 5000 for n in range(999)]
    warn_in(monkeypatch, stages, "run_search", *flood, *flood)
    verdict = tune(warned_space())
    stored = RunFolder(verdict.run).verdict().warnings
    assert len(verdict.warnings) == 1001 and max(map(len, verdict.warnings)) <= 2000
    assert len(stored) == 201 and stored[100] == "801 more warnings were not stored"
    assert (stored[0], stored[-1]) == (OF_THE_SPACE, OF_CONFIRMATION)
    assert OF_CONFIRMATION in card()


def test_a_warning_stays_text(monkeypatch):
    monkeypatch.setattr(logging.getLogger("tuner"), "propagate", False)  # xdist takes only UTF-8
    warn_in(monkeypatch, stages, "confirm", ODD, "a\udcff\n# b")
    command_line("nightly", replay_space([[10], [5]]), "--workers=0", "--out=n")
    page = Page(Path("n/report.html").read_bytes())
    assert ODD_SHOWN in page.card("improved", "x") and len(page.named("script")) == 1
    tags = "h1 h2 p strong ul li pre table thead tbody tr th td"
    text = " ".join(shown(Path("n/summary.md").read_text(), tags))
    assert ODD_SHOWN in text and "a\\udcff # b" in text


@pytest.mark.slow
def test_a_script_with_no_logging_still_sees_each_once():
    program = "import sys, tuner; sys.stderr = sys.stdout; tuner.tune(sys.argv[1], workers=0)"
    assert python(program, warned_space()).splitlines() == [OF_THE_SPACE, OF_CONFIRMATION]
