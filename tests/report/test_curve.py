from dataclasses import replace

import pytest
from matplotlib.image import imread

from tests.support import table_space, tune
from tuner.records import Workload
from tuner.report.pictures.curve import curve, draw_curve
from tuner.report.pictures.style import styled
from tuner.verdict.workloads import Comparison


@pytest.mark.parametrize("sizes", [[5], [None, 3], [0, 1, 2**62], range(500)])
def test_the_curve_shows_every_workload_before_and_after(table, drawing, sizes):
    table_space([100, 50])
    comparisons = tuple(
        Comparison(
            Workload("", {"dtype": f"$\\x{n % 9}$ 型"}, None, {}, size=size), 2 + n, 1 + n, None
        )
        for n, size in enumerate(sizes)
    )
    verdict = replace(tune(), space="$\\bad$", comparisons=comparisons)

    with styled():
        times = curve(verdict).figure.axes[0]
    marks = [line for line in times.lines if line.get_linestyle() == "None"]
    assert {y for line in marks for y in line.get_ydata()} == set(range(1, len(sizes) + 2))
    assert times.get_ylabel() == "modelled time (µs)"
    verdict.curve.unlink()
    draw_curve(verdict)
    assert imread(verdict.curve).std() > 0
