import json
import re
from contextlib import redirect_stderr
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import BUILD, command_line, space
from tuner.cli.main import main

pytestmark = pytest.mark.usefixtures("folder")
LINE = r"(?m)^\d:\d\d:\d\d "


def test_a_short_run_prints_no_lines_of_progress():
    assert not re.search(LINE, command_line("tune", space(), "--workers=0").stderr)


@pytest.mark.parametrize("command", ["tune", pytest.param("nightly", marks=pytest.mark.slow)])
def test_a_log_gets_lines_even_during_one_build(command, monkeypatch, capsys):
    monkeypatch.setattr("tuner.session.stages._FIRST_PAUSES", ())
    monkeypatch.setattr("tuner.session.stages._LATER_PAUSE", 0.01)
    log = Path("log").absolute()
    # Each build waits for a new line.
    waiting = (
        f"n=$(wc -l < '{log}'); while [ $(wc -l < '{log}') -lt $((n + 2)) ]; do sleep 0.01; done"
    )
    file = space(build=f"{waiting}; {BUILD}", build_timeout=60)
    with log.open("w") as stream, redirect_stderr(stream):
        assert main([command, str(file), "--workers=0", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["verdict"] == "improved"
    for stage in ("starting on the current constants", "searching, ./2 trials", "confirming"):
        assert re.search(f"{LINE}tile: {stage}", log.read_text())


@pytest.mark.parametrize("level", ["NOTSET", "WARNING"])
def test_a_call_in_python_gets_lines_unless_its_logger_is_quiet(
    level, monkeypatch, capsys, caplog
):
    monkeypatch.setattr("tuner.session.stages._FIRST_PAUSES", (0,))
    caplog.set_level(level, "tuner")
    tuner.tune(space(), workers=0)
    assert bool(re.search(LINE, capsys.readouterr().err)) == (level == "NOTSET")
