from contextlib import chdir

import pytest

from tests.report.pictures.drawn import fill


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A results folder. It is shared, so no test may change it."""
    with chdir(home := tmp_path_factory.mktemp("runs")), pytest.MonkeyPatch.context() as patch:
        patch.delenv("SIP", raising=False)
        patch.setattr("tuner.session.job.draw_curve", lambda verdict: None)
        fill()
    return home / "results"
