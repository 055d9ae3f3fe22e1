import gc
import os
import shutil

import pytest
from hypothesis import settings

# Every core already has a test, so threads of numpy's own would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Ray's workers would yield to every other test, and so run out of time.
os.environ.setdefault("RAY_worker_niceness", "0")
gc.set_threshold(20_000)  # as in the command
pytest.register_assert_rewrite("tests.support")
from tests.backends.command.project import command_line  # noqa: E402
from tests.drawing import draw_nothing  # noqa: E402
from tests.support import DATA, json_lines, lay_out_upstream  # noqa: E402
from tuner.session.diagnosis.findings import Finding  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests, which every full collection would look at again


@pytest.fixture(scope="session", autouse=True)
def _own_device_locks(tmp_path_factory):
    """Tests that run side by side only pretend to share a device."""
    os.environ["TUNER_LOCK_DIR"] = str(tmp_path_factory.mktemp("locks"))


@pytest.fixture(scope="session", autouse=True)
def _own_compiled_files(pytestconfig):
    """All workers and later runs share them, and the user's own cache is left alone."""
    os.environ.setdefault("TUNER_CACHE_DIR", str(pytestconfig.cache.mkdir("compiled")))


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch, request):
    if "drawing" not in request.fixturenames:
        draw_nothing(monkeypatch.setattr)


@pytest.fixture
def drawing():
    """Runs and nights draw, here and in a forked command. In a new interpreter they always do."""


@pytest.fixture
def doctor(monkeypatch):
    """Gives each check of `tuner doctor`, run here. That of Ray would take seconds."""
    monkeypatch.setattr(
        "tuner.session.doctor._ray", lambda *_: Finding("Ray", "ok", "not started")
    )

    def findings(*arguments):
        printed = command_line("doctor", "--json", *arguments).stdout
        return {each["check"]: each for each in json_lines(printed)}

    return findings


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, with the awkward name that real ones have."""
    for variable in ("OPS_NN", "OPS_MATH", "OPBASE", "MINDIE_SD", "SIP"):
        monkeypatch.delenv(variable, raising=False)
    path = tmp_path / "my 算子"
    path.mkdir()
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def workspace(folder, monkeypatch):
    """The shipped workspace with the upstream values, whatever the checkout holds by now."""
    lay_out_upstream()
    monkeypatch.setattr("tuner.session.workspace.SHIPPED", folder)  # for a further `tuner.init`
    return folder


@pytest.fixture
def every_chip(folder):
    """The same, with all the chips that each op is for. `workspace` has one SoC for each."""
    lay_out_upstream(every_chip=True)
    return folder


@pytest.fixture
def table(folder):
    """A workspace with the table op alone. `table_space` gives it a space."""
    shutil.copytree(DATA / "table_op", "ops/table")
    (folder / "search_spaces").mkdir()
    return folder
