import time

import pytest


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch, request):
    # Drawing takes longer than the rest of these runs.
    if "drawing" not in request.fixturenames:
        monkeypatch.setattr("tuner.run.tune.draw_curve", lambda verdict: None)


@pytest.fixture
def drawing():
    """Runs draw their curves."""


@pytest.fixture
def hang(folder, monkeypatch):
    """A command that hangs. The clock then leaps two hours, so no test waits or races a limit."""
    (leaps := folder / "leaps").touch()
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 7200 * leaps.stat().st_size)
    return f"{{ echo >> '{leaps}'; sleep 100; }}"
