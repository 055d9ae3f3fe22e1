"""What the process that forks each command has imported, so that no command does."""

import gc
from importlib import import_module

_MODULES = (
    "pytest",
    "scipy.optimize",
    "tests.forked",
    "tuner.cli.main",
    "tuner.cli.progress",
    "tuner.report.page.render",
    "tuner.session.apply",
    "tuner.session.batch",
    "tuner.session.discover.run",
    "tuner.session.doctor",
    "tuner.session.nightly",
    "tuner.session.planning",
    "tuner.session.workspace",
    "tuner.timings.calibrating.job",
)

for name in _MODULES:
    import_module(name)
gc.freeze()  # a fork that looked at them would copy their pages
