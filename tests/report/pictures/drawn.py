"""Real runs to draw, and ways to read what was drawn."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import tuner
from tests.support import DATA, pin_one_soc, replay_space, table_space, tune, upstream_constants
from tuner.report.pictures.gallery import canvas_of
from tuner.report.pictures.style import styled
from tuner.store.history import Night, Step, add_night
from tuner.store.results import stored_spaces

ODD_NAME = "$x$ <b>算子"
ODD_LABELS = ["$\\bad{$", "<b>&amp;", "_半精度", "long " * 80 + "end"]


def fill():
    """In the working folder. Only the results are left, as pictures need nothing else."""
    tuner.init(".")
    shutil.rmtree("results", ignore_errors=True)
    tuner.set_constants("ops/sdot/tiling.py", upstream_constants("sdot"))
    pin_one_soc("sdot")
    tune("sdot")
    tune(replay_space([[100, 100], [92, 100]], noise=0.03, samples=18, text='name = "noisy"'))
    tune(replay_space([[100], [80], [90]], noise=0.01, samples=60, text='name = "one"'))
    shutil.copytree(DATA / "table_op", "ops/table")
    tune(table_space(*([100 + n, 90] for n in range(500)), top='name = "many"'))
    _grid()
    _year("noisy")
    for path in Path().iterdir():
        if path.name != "results":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _grid():
    """X = 2 and Y = 1 suit all, and the last workload would gain more from X = 3."""
    times = {1: [100] * 4, 2: [80] * 4, 3: [200, 200, 200, 50], 4: [100] * 4}
    rows = [
        f"{x},{y},{10**n},{time + y - 1}"
        for x in times
        for y in (1, 2)
        for n, time in enumerate(times[x])
    ]
    Path("grid.csv").write_text("\n".join(["X,Y,n,time_us", *rows]))
    Path("grid.py").write_text("X = 1\nY = 1\n")
    workloads = (f"{{ n = {10**n}, dtype = '{label}' }}" for n, label in enumerate(ODD_LABELS))
    Path("grid.toml").write_text(
        f"name = '{ODD_NAME}'\nreplay = 'grid.csv'\nworkloads = [{', '.join(workloads)}]\n"
        "constraints = ['X < 4', 'X * Y < 6']\n"
        "constants.X = { low = 1, high = 4, file = 'grid.py' }\n"
        "constants.Y = { low = 1, high = 2, file = 'grid.py' }\n"
    )
    tune("grid.toml", sampler="grid")


def _year(space):
    """A night a week: on the model at first, one that fails, and a step."""
    starts = [
        (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(weeks=n)).isoformat() for n in range(52)
    ]
    for n, started in enumerate(starts):
        night = Night(
            started,
            "improved" if n in (2, 20) else "kept",
            evidence="modelled" if n < 5 else "measured",
            backend="model" if n < 5 else "npu",
            speedup=1.1 if n in (2, 20) else 1,
            current_us={"n=0": 70.0 if n < 5 else 100.0 if n < 30 else 125.0},
            step=Step(starts[30], 1.25, (), None, {}, False) if n == 32 else None,
        )
        add_night(Path("results"), space, Night(started, None, error="x") if n == 9 else night)


def texts(file):
    """Of an SVG."""
    return [node.text or "" for node in ElementTree.parse(file).findall(".//{*}text")]


def figure(space, kind):
    with styled():
        return canvas_of(space, kind).figure


def stored(results, name):
    [space] = stored_spaces(results, [name])
    return space
