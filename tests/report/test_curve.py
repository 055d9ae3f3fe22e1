from dataclasses import replace

import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from tests.support import table_space, tune
from tuner.records import Comparison, Workload
from tuner.report.pictures.curve import draw_curve


@pytest.mark.parametrize("sizes", [[5], [None, 3], [0, 1, 2**62], range(500)])
def test_the_curve_shows_every_workload_before_and_after(table, monkeypatch, sizes):
    table_space([100, 50])
    comparisons = tuple(
        Comparison(
            Workload("", {"dtype": f"$\\x{n % 9}$ 型"}, None, {}, size=size), 2 + n, 1 + n, None
        )
        for n, size in enumerate(sizes)
    )
    verdict = replace(tune(), space="$\\bad$", comparisons=comparisons)
    figures, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda f, *a, **k: (figures.append(f), save(f, *a, **k))
    )

    draw_curve(verdict)
    times = figures[0].axes[0]
    assert {y for line in times.lines for y in line.get_ydata()} == set(range(1, len(sizes) + 2))
    assert "modelled" in times.get_title() and "modelled" in times.get_ylabel()
    assert imread(verdict.curve).std() > 0
