"""Lay workloads out by size, in series by dtype."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from tuner.records import Workload, socs_of
from tuner.report.pictures.axes import count_text, hide_labels, scale, set_ticks
from tuner.report.pictures.canvas import ROOM, Keys, ellipsize, legend_key
from tuner.report.pictures.style import COLOURS, GREY, MARKERS

_MAX_SERIES = 12
_MAX_NAMED = 6


class Series(NamedTuple):
    label: str
    colour: str
    marker: str
    members: list[int]


class SizeAxis:
    """Where each workload stands: at its size, or in order if any has no size."""

    def __init__(self, workloads: Sequence[Workload], by: str | None = None) -> None:
        self._workloads = workloads
        self.sized = all(workload.size is not None for workload in workloads)
        self.places: NDArray[np.float64] = np.array(
            [w.size if self.sized else n for n, w in enumerate(workloads, start=1)], dtype=float
        )
        self.label = "workload size (elements)" if self.sized else "workload, in the space's order"
        if by and self.sized:
            self.label = f"workload size ({by})"
        if len(workloads) == 1:
            self.label = "workload"
        self.series = _series(workloads)
        self.has_repeats = any(
            len({*self.places[s.members]}) < len(s.members) for s in self.series
        )
        self.marker_size = float(np.interp(len(workloads), (40, 300), (4.5, 2)))

    @property
    def keys(self) -> Keys:
        return {
            series.label: legend_key(series.colour, series.marker)
            for series in self.series
            if series.label
        }

    def lay_out(self, *panels: Axes) -> None:
        """Scale each panel's x axis. Only the last, which is the lowest, gets labels."""
        count = len(self._workloads)
        for axes in panels:
            whole = bool(np.all(self.places % 1 == 0))
            log_from = 30 if self.sized else np.inf
            scale(axes.xaxis, self.places, count_text, log_from=log_from, max_ticks=8, whole=whole)
            if count == 1 or (count <= _MAX_NAMED and not self.sized):
                labels = [
                    ellipsize(workload.label, 0.9 * ROOM / count) for workload in self._workloads
                ]
                set_ticks(axes.xaxis, self.places.tolist(), labels)
            if axes is not panels[-1]:
                hide_labels(axes.xaxis)


def _series(workloads: Sequence[Workload]) -> list[Series]:
    groups = _grouped(workloads, dtypes_only=False)
    if len(groups) > len(COLOURS):
        groups = _grouped(workloads, dtypes_only=True)
    largest = sorted(groups, key=lambda label: (-len(groups[label]), label))
    named = largest if len(groups) <= _MAX_SERIES else largest[: _MAX_SERIES - 1]
    series = []
    for number, label in enumerate(sorted(named)):
        lap, place = divmod(number, len(COLOURS))  # a colour comes back with another marker
        marker = MARKERS[(place + 3 * lap) % len(MARKERS)]
        shown = label or ("other" if len(groups) > 1 else "")
        series.append(Series(shown, COLOURS[place], marker, groups[label]))
    if rest := largest[len(named) :]:
        members = [n for label in rest for n in groups[label]]
        series.insert(0, Series(f"{len(rest):,} others", GREY, "h", members))
    return series


def _grouped(workloads: Sequence[Workload], dtypes_only: bool) -> dict[str, list[int]]:
    """The workloads' indices, by what sets a workload apart besides its numbers."""
    groups: dict[str, list[int]] = {}
    several_socs = len(socs_of(workloads)) > 1
    for number, workload in enumerate(workloads):
        words = [
            name if value is True else value if name == "dtype" else f"{name}={value}"
            for name, value in workload.fields.items()
            if (value is True or isinstance(value, str)) and ("dtype" in name or not dtypes_only)
        ]
        label = " ".join([*words, str(workload.soc)] if several_socs else words)
        groups.setdefault(label, []).append(number)
    return _shortened(groups)


def _shortened(groups: dict[str, list[int]]) -> dict[str, list[int]]:
    """Labels that differ only in what is cut get a number."""
    short: dict[str, list[int]] = {}
    for number, (label, members) in enumerate(groups.items(), start=1):
        text = ellipsize(label, 2.4)
        short[f"{text} ({number})" if text in short else text] = members
    return short
