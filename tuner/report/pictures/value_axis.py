"""The axis of one constant. Numbers stand at their value; bools and choices stand in a row."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axis import Axis, XAxis

from tuner.report.pictures.axes import frame, scale, set_ticks
from tuner.report.pictures.canvas import ellipsize, width
from tuner.report.text import value_text
from tuner.values import Value, is_number

_MAX_LABEL = 1.6
_MIN_GAP, _MIN_ROW_GAP = 0.25, 0.14  # between ticks of numbers, and of upright lines of text
_SLANT = 45  # degrees
_SINE = float(np.sin(np.radians(_SLANT)))


class ValueAxis:
    def __init__(self, values: Sequence[Value]) -> None:
        """`values` are those to be placed. Bools and choices keep their order."""
        self.ordered = all(map(is_number, values))
        self._whole = all(isinstance(value, int) for value in values)
        self._row = [] if self.ordered else [*dict.fromkeys(values)]
        self._places = {value: float(place) for place, value in enumerate(self._row)}

    def place(self, value: Value) -> float:
        return float(value) if self.ordered else self._places[value]

    @property
    def row(self) -> range:
        """The place of each bool or choice."""
        return range(len(self._row))

    def text(self, place: float) -> str:
        if not self.ordered:
            return ellipsize(value_text(self._row[int(place)]), _MAX_LABEL)
        if not self._whole:
            return f"{place:.10g}"
        return f"{place:.0f}" if abs(place) < 1e10 else f"{place:.4g}"

    def widest(self, places: Iterable[float]) -> float:
        return max(width(self.text(place)) for place in places)

    def slant(self, places: Sequence[float], room: float) -> float:
        """The height that choices add under a panel if they do not fit side by side."""
        if self.ordered or (widest := self.widest(places)) + 0.1 <= room / len(places):
            return 0
        return widest * _SINE

    def tick_gap(self, axis: Axis, places: Sequence[float], room: float) -> float:
        """How near two ticks may be."""
        if not isinstance(axis, XAxis):
            return _MIN_GAP if self.ordered else _MIN_ROW_GAP
        if self.ordered:
            return max(self.widest(places) + 0.15, _MIN_GAP)
        return _MIN_ROW_GAP / _SINE if self.slant(places, room) else 0

    def lay_out(self, axis: Axis, places: Iterable[float], room: float) -> None:
        """Ticks are on the constant's own values, as 4096 is one and 5000 is not."""
        shown = sorted({*places, *self.row})
        low, high = shown[0], shown[-1]
        if self.ordered:
            doubling = shown[len(shown) // 2] < low + (high - low) / 4
            scale(axis, shown, self.text, log_from=8 if doubling else 100, whole=self._whole)
        else:
            frame(axis, (low - 0.5, high + 0.5))
        ends = axis.get_transform().transform(np.array(axis.get_view_interval()))
        spots = axis.get_transform().transform(np.array(shown)) * room / (ends[1] - ends[0])
        gap = max(self.tick_gap(axis, shown, room), room / 9 if self.ordered else 0)
        kept = list[int]()
        for n in sorted(range(len(shown)), key=lambda n: -self._roundness(shown[n])):
            if all(abs(spots[n] - spots[other]) >= gap for other in kept):
                kept.append(n)
        ticks = [shown[n] for n in sorted(kept)]
        self.label(axis, ticks, ticks, slanted=bool(self.slant(shown, room)))

    def label(
        self, axis: Axis, ticks: Sequence[float], places: Iterable[float], slanted: bool
    ) -> None:
        set_ticks(axis, ticks, [*map(self.text, places)])
        for label in axis.get_ticklabels() if slanted and isinstance(axis, XAxis) else ():
            label.set(rotation=_SLANT, rotation_mode="anchor", horizontalalignment="right")

    def _roundness(self, place: float) -> float:
        """The roundest values get their ticks first."""
        if not self.ordered:
            return 0
        if place == 0:
            return np.inf
        if not self._whole:
            return -len(f"{abs(place):.10g}".partition("e")[0].replace(".", "").strip("0"))
        value = int(place)
        digits = str(value)
        return max(value & -value, int(10 ** (len(digits) - len(digits.rstrip("0")))))
