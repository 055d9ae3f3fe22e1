"""Plot modelled against measured times, for timings that the fit did not see."""

import io
import warnings
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from tuner.cost.accuracy import Accuracy, CalibrationReport, Predicted
from tuner.report.pictures.style import COLOURS, MARKERS

_MAX_NAMED = 16
_BAND = 1.3


def draw_predictions(
    outcome: CalibrationReport, held_out: Sequence[Predicted], adapted: Sequence[Predicted]
) -> bytes:
    """As PNG."""
    panels = [("Its whole project held out", held_out, outcome.held_out)]
    if adapted:
        panels += [("Given its kernel's other sizes", adapted, outcome.given_other_sizes)]
    times = [
        us
        for _, points, _ in panels
        for point in points
        for us in (point.timed.time_us, point.modelled_us)
    ]
    limits = min(times) / 1.5, max(times) * 1.5
    with rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(5.2 * len(panels) + 2.2, 5.6), layout="constrained")
        all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (title, predictions, accuracy) in zip(all_axes, panels, strict=True):
            _draw(axes, predictions, outcome.projects, limits)
            axes.set_title(f"{title}\n{_median(accuracy)}", fontsize="medium")
        handles, labels = all_axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside right center", fontsize="small")
        figure.suptitle("Modelled against measured time, on timings that the fit did not see")
        figure.savefig(stream := io.BytesIO(), format="png", dpi=100)
    return stream.getvalue()


def _draw(
    axes: Axes,
    predictions: Sequence[Predicted],
    projects: Sequence[str],
    limits: tuple[float, float],
) -> None:
    ends = np.array(limits)
    axes.fill_between(ends, ends / _BAND, ends * _BAND, color="0.9", label=f"within {_BAND}x")
    axes.plot(ends, ends, color="grey", linewidth=0.8)
    # One marker fewer than colours, so that the pairs do not repeat.
    for number, (project, colour, marker) in enumerate(
        zip(projects, cycle(COLOURS), cycle(MARKERS[:-1]))
    ):
        if own := [point for point in predictions if point.timed.project == project]:
            traced = not any(point.timed.alone for point in own)
            # A legend drops a label that starts with an underscore.
            label = f" {project:.24} (in a model)" if traced else f" {project:.24}"
            axes.plot(
                [point.timed.time_us for point in own],
                [point.modelled_us for point in own],
                marker,
                color=colour,
                mfc="none" if traced else colour,
                markersize=4,
                alpha=0.6,
                label=label if number < _MAX_NAMED else None,
            )
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    axes.set(xlabel="measured time (µs)", ylabel="modelled time (µs)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.10g}")
        narrow = limits[1] < 12 * limits[0]
        axis.set_minor_formatter("{x:,.10g}" if narrow else NullFormatter())
    axes.grid(alpha=0.25)


def _median(accuracy: Accuracy) -> str:
    kind, errors = next(iter(accuracy.errors.items()))
    return f"median error {errors.median:.1%} ({kind.replace('_', ' ')}, {errors.timings:,})"
