import pytest


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    """They would take most of each night here, and have tests of their own."""
    monkeypatch.setattr("tuner.report.page.figures._figure", lambda *_: None)
