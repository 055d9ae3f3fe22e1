from contextlib import chdir

import pytest

from tests.report.page.morning import fill, without_pictures
from tuner.store.results import stored_spaces


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Shared, so no test may change it."""
    with chdir(home := tmp_path_factory.mktemp("morning")), pytest.MonkeyPatch.context() as patch:
        patch.delenv("SIP", raising=False)
        fill()
    return home / "results"


@pytest.fixture(scope="session")
def page(results):
    return without_pictures(*stored_spaces(results))
