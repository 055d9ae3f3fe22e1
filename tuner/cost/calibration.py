"""Fitted terms, with the others that the timings leave plausible."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, NamedTuple

from pydantic import Field

from tuner.cost.model import time_us
from tuner.cost.terms import Chip, Terms, priors_of
from tuner.records import L2State, Work
from tuner.verdict.model import CalibrationSource

Positive = Annotated[float, Field(gt=1e-12, lt=1e12)]


@dataclass(frozen=True)
class Fit:
    terms: Mapping[str, Positive]
    ranges: Mapping[str, tuple[Positive, Positive]]  # of the terms that may be unmeasured
    plausible: Mapping[str, Mapping[str, Positive]] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    project: str
    timings: int
    credit: str | None = None


@dataclass(frozen=True)
class Calibration:
    family: str
    general: Fit  # for a kernel that has no timings of its own
    kernels: Mapping[str, Fit] = field(default_factory=dict)
    sources: tuple[Source, ...] = ()
    cores: tuple[int, ...] = ()  # the counts that were timed
    l2: L2State | None = None  # that of its own timings, if they tell

    def fit_for(self, kernel: str) -> Fit:
        return self.kernels.get(kernel, self.general)


class Calibrated(NamedTuple):
    """All that the model needs to time one kernel on one platform."""

    chip: Chip
    terms: Terms
    fit: Fit
    provenance: CalibrationSource

    def time_us(self, work: Work) -> float:
        return time_us(work, self.chip, self.terms)


def with_optional_terms(calibration: Calibration) -> Calibration:
    """Give a calibration of an earlier release the priors of the terms that it lacks."""
    priors = priors_of(calibration.family)

    def completed(fit: Fit) -> Fit:
        lacking = {
            n: prior for n, prior in priors.items() if prior.optional and n not in fit.terms
        }
        starts = {name: prior.start for name, prior in lacking.items()}
        ranges = {name: prior.range for name, prior in lacking.items() if prior.range}
        return Fit(
            terms={**fit.terms, **starts},
            ranges={**fit.ranges, **ranges},
            plausible={name: {**terms, **starts} for name, terms in fit.plausible.items()},
        )

    kernels = {kernel: completed(fit) for kernel, fit in calibration.kernels.items()}
    return replace(calibration, general=completed(calibration.general), kernels=kernels)


def uncalibrated(family: str) -> Calibration:
    priors = priors_of(family)
    terms = {name: prior.start for name, prior in priors.items()}
    ranges = {name: prior.range for name, prior in priors.items() if prior.range}
    return Calibration(family, Fit(terms, ranges))
