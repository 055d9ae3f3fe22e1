"""From timings to calibrations, and to predictions of each timing by fits that never saw it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from tuner.cost.accuracy import Predicted, predicted
from tuner.cost.calibration import Calibration, Fit
from tuner.cost.fit import General, fit_general, fit_own, scaled
from tuner.cost.terms import Values
from tuner.cost.timed import Timed

_MAX_FOLDS = 40  # of one kernel's sizes; beyond it, several are held out at once
_PLAUSIBLE_FOLDS = 4
_DIGITS = 4

Key = TypeVar("Key", bound=Hashable)


class Calibrator:
    """Fits the general terms to timings, and cross-validates the fit by project.

    `starts` are the prior calibrations, by family. Terms that no timing informs keep their values.
    """

    def __init__(self, timings: Sequence[Timed], starts: Mapping[str, Calibration]) -> None:
        self._timings, self._starts = timings, starts
        self._projects = _grouped(timings, lambda timed: timed.project)
        self._whole = self._fit(timings, None)
        # A start may have seen the project too, so a fold starts from that start's own fold.
        self._folds = {
            project: self._fit([e for e in timings if e.project != project], _without(project))
            for project in self._projects
        }
        fresh = {*map(_without, self._projects), *map(_like, self._projects)}
        earlier = dict.fromkeys(n for start in starts.values() for n in start.general.plausible)
        self._carried = {n: self._fit(timings, n) for n in earlier if n not in fresh}

    def held_out(self) -> list[Predicted]:
        """Predict each project's timings from the fit to all the other projects."""
        return [
            prediction
            for project, timings in self._projects.items()
            for family, own in _grouped(timings, lambda timed: timed.family).items()
            for prediction in predicted(own, self._folds[project].terms[family])
        ]

    def given_other_sizes(self) -> list[Predicted]:
        """Predict as `held_out` does, after adapting to the kernel's timings at other sizes."""
        predictions = []
        for timings in _grouped(_fittable(self._timings), lambda timed: timed.kernel).values():
            general = self._folds[timings[0].project].terms[timings[0].family]
            for held, rest in folds(timings, _MAX_FOLDS):
                predictions += predicted(held, fit_own(rest, general))
        return predictions

    def general(self, family: str) -> Fit:
        terms, start = self._whole.terms[family], self._starts[family].general
        plausible = {name: fit.terms[family] for name, fit in self._carried.items()}
        for project in map(str, self._whole.projects):
            plausible[_without(project)] = self._folds[project].terms[family]
            plausible[_like(project)] = scaled(terms, self._whole.projects[project])
        return _make_fit(terms, plausible, start, self._whole.left)

    def _fit(self, timings: Sequence[Timed], start: str | None) -> General:
        fits = {family: calibration.general for family, calibration in self._starts.items()}
        starts = {f: fit.plausible.get(start or "", fit.terms) for f, fit in fits.items()}
        return fit_general(timings, starts)


def own_fit(timings: Sequence[Timed], general: Fit) -> Fit:
    """Fit a kernel's own terms, and refit each plausible calibration to its timings."""
    terms = fit_own(timings, general.terms)
    plausible = {name: fit_own(timings, values) for name, values in general.plausible.items()}
    for number, (_, rest) in enumerate(folds(timings, _PLAUSIBLE_FOLDS), start=1):
        plausible[f"without part {number} of the kernel's sizes"] = fit_own(rest, general.terms)
    return _make_fit(terms, plausible, general, dict.fromkeys(terms, 1))


def _fittable(timings: Iterable[Timed]) -> list[Timed]:
    return [timed for timed in timings if timed.alone]


def _without(project: str) -> str:
    return f"without {project}"


def _like(project: str) -> str:
    return f"on a machine like that of {project}"


def _grouped(timings: Iterable[Timed], key: Callable[[Timed], Key]) -> dict[Key, list[Timed]]:
    groups: dict[Key, list[Timed]] = {}
    for timed in timings:
        groups.setdefault(key(timed), []).append(timed)
    return groups


def folds(timings: Sequence[Timed], max_folds: int) -> Iterator[tuple[list[Timed], list[Timed]]]:
    """Yield (held out, rest) splits by size. Timings of a single size give none."""
    sizes = dict.fromkeys(timed.size for timed in timings)
    numbers = {size: number % max_folds for number, size in enumerate(sizes)}
    for fold, held in _grouped(timings, lambda timed: numbers[timed.size]).items():
        if rest := [timed for timed in timings if numbers[timed.size] != fold]:
            yield held, rest


def _make_fit(terms: Values, plausible: Mapping[str, Values], start: Fit, left: Values) -> Fit:
    """Build a rounded `Fit`. Each range moves with its term, and narrows as timings inform it."""
    ranges = {}
    for name, bounds in start.ranges.items():
        ends = [terms[name] * (end / start.terms[name]) ** left[name] for end in bounds]
        ranges[name] = _rounded(min(ends)), _rounded(max(ends))

    def rounded(values: Values) -> Values:
        return {name: _rounded(value) for name, value in values.items()}

    return Fit(
        rounded(terms), ranges, {name: rounded(values) for name, values in plausible.items()}
    )


def _rounded(value: float) -> float:
    """Round to a few significant digits; more would only differ between machines."""
    return float(f"{value:.{_DIGITS}g}")
