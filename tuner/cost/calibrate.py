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
    """`starts` are by family: what was known before these timings, and what stays where they
    say nothing.
    """

    def __init__(self, timings: Sequence[Timed], starts: Mapping[str, Calibration]) -> None:
        self._timings, self._starts = timings, starts
        self._projects = _grouped(timings, lambda each: each.project)
        self._whole = self._fit(timings, None)
        # A start may have seen the project too, so a fold starts from that start's own fold.
        self._folds = {
            project: self._fit([e for e in timings if e.project != project], _without(project))
            for project in self._projects
        }
        fresh = {*map(_without, self._projects), *map(_like, self._projects)}
        earlier = dict.fromkeys(n for each in starts.values() for n in each.general.plausible)
        self._carried = {n: self._fit(timings, n) for n in earlier if n not in fresh}

    def held_out(self) -> list[Predicted]:
        """Each project, by the fit to all the others."""
        return [
            prediction
            for project, timings in self._projects.items()
            for family, own in _grouped(timings, lambda each: each.family).items()
            for prediction in predicted(own, self._folds[project].terms[family])
        ]

    def given_other_sizes(self) -> list[Predicted]:
        """The same, once that fit has been adapted to the kernel's timings at its other sizes."""
        predictions = []
        for timings in _grouped(_alone(self._timings), lambda each: each.kernel).values():
            general = self._folds[timings[0].project].terms[timings[0].family]
            for held, rest in _folds(timings, _MAX_FOLDS):
                predictions += predicted(held, fit_own(rest, general))
        return predictions

    def general(self, family: str) -> Fit:
        terms, start = self._whole.terms[family], self._starts[family].general
        plausible = {name: each.terms[family] for name, each in self._carried.items()}
        for project in map(str, self._whole.projects):
            plausible[_without(project)] = self._folds[project].terms[family]
            plausible[_like(project)] = scaled(terms, self._whole.projects[project])
        return _joined(terms, plausible, start, self._whole.left)

    def _fit(self, timings: Sequence[Timed], start: str | None) -> General:
        fits = {family: each.general for family, each in self._starts.items()}
        starts = {f: fit.plausible.get(start or "", fit.terms) for f, fit in fits.items()}
        return fit_general(timings, starts)


def own_fit(timings: Sequence[Timed], general: Fit) -> Fit:
    """A kernel's own terms. Each plausible calibration is made to fit its timings too."""
    terms = fit_own(timings, general.terms)
    plausible = {name: fit_own(timings, each) for name, each in general.plausible.items()}
    for number, (_, rest) in enumerate(_folds(timings, _PLAUSIBLE_FOLDS), start=1):
        plausible[f"without part {number} of the kernel's sizes"] = fit_own(rest, general.terms)
    return _joined(terms, plausible, general, dict.fromkeys(terms, 1))


def _alone(timings: Iterable[Timed]) -> list[Timed]:
    return [each for each in timings if each.alone]


def _without(project: str) -> str:
    return f"without {project}"


def _like(project: str) -> str:
    return f"on a machine like that of {project}"


def _grouped(timings: Iterable[Timed], key: Callable[[Timed], Key]) -> dict[Key, list[Timed]]:
    groups: dict[Key, list[Timed]] = {}
    for each in timings:
        groups.setdefault(key(each), []).append(each)
    return groups


def _folds(timings: Sequence[Timed], most: int) -> Iterator[tuple[list[Timed], list[Timed]]]:
    """The timings held out, and the rest. A size is never in both, so one size gives no fold."""
    sizes = dict.fromkeys(each.size for each in timings)
    folds = {size: number % most for number, size in enumerate(sizes)}
    for fold, held in _grouped(timings, lambda each: folds[each.size]).items():
        if rest := [each for each in timings if folds[each.size] != fold]:
            yield held, rest


def _joined(terms: Values, plausible: Mapping[str, Values], start: Fit, left: Values) -> Fit:
    """A range follows its term, and narrows as far as the timings pin that down."""
    ranges = {}
    for name, bounds in start.ranges.items():
        ends = [terms[name] * (end / start.terms[name]) ** left[name] for end in bounds]
        ranges[name] = _short(min(ends)), _short(max(ends))

    def rounded(values: Values) -> Values:
        return {name: _short(value) for name, value in values.items()}

    return Fit(rounded(terms), ranges, {name: rounded(each) for name, each in plausible.items()})


def _short(value: float) -> float:
    """More digits would only differ between machines."""
    return float(f"{value:.{_DIGITS}g}")
