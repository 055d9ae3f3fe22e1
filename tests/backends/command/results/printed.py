"""Read a made-up output as a space would."""

from pathlib import Path

from tests.backends.command.project import space
from tuner.backends.command.process import Ran
from tuner.backends.command.results.reader import Reader
from tuner.records import Failure
from tuner.space.load import load_space


def reader(names=(), metrics=(), **command):
    top = {"metrics": {name: {"better": "lower"} for name in metrics}}
    top |= {"workloads": [{"name": name} for name in names]} if names else {}
    return Reader(load_space(Path(space(top=top, **command))))


def read(stdout, names=(), metrics=(), stderr="", **command):
    """The timing of each workload, or the failure."""
    ran = Ran(stdout.encode(), stderr.encode(), "", None)
    timing = reader(names, metrics, **command).timing(ran, 0, (1,))
    return timing if isinstance(timing, Failure) else [timing, *timing.others.values()]


def times(timings):
    return [timing.samples_us for timing in timings]
