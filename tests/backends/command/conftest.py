import time

import pytest


@pytest.fixture(autouse=True)
def _in_folder(folder):
    pass


@pytest.fixture
def hang(folder, monkeypatch):
    """A command that hangs. The clock then leaps two hours, so no test waits or races a limit."""
    (leaps := folder / "leaps").touch()
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 7200 * leaps.stat().st_size)
    return f"{{ echo >> '{leaps}'; sleep 100; }}"
