"""Calibration files: the workspace's for a SoC, or else its family's, or else the shipped one."""

from collections.abc import Collection
from pathlib import Path

from tuner.cost.calibration import Calibrated, Calibration, Fit, uncalibrated, with_optional_terms
from tuner.cost.terms import Terms, chip_of, family_of, priors_of
from tuner.errors import InputError, unknown
from tuner.records import Fields
from tuner.space.workspace import SHIPPED
from tuner.store import documents
from tuner.verdict.model import CalibrationSource

CALIBRATIONS = Path("calibrations")


def calibrated(soc: str | None, platform: Fields, kernel: str) -> Calibrated:
    family, chip = family_of(platform), chip_of(platform)
    file, calibration = _find(soc, family)
    fit = calibration.fit_for(kernel)
    name = f"the shipped {file.name}" if file.is_absolute() else str(file)
    source = CalibrationSource(
        name, kernel in calibration.kernels, calibration.cores, calibration.l2
    )
    return Calibrated(chip, Terms(**fit.terms), fit, source)


def shipped_calibration(family: str) -> Calibration:
    """The calibration that a fit starts from, or the priors if none is shipped."""
    file = SHIPPED / CALIBRATIONS / f"{family}.json"
    return read_calibration(file) if file.exists() else uncalibrated(family)


def read_calibration(file: Path) -> Calibration:
    calibration = documents.read(file, Calibration)
    try:
        known = priors_of(family_of({"family": calibration.family}))
    except InputError as error:
        raise InputError(f"{file}: family: {error}") from None
    calibration = with_optional_terms(calibration)
    fits = {f"kernels.{kernel}": fit for kernel, fit in calibration.kernels.items()}
    for key, fit in {"general": calibration.general, **fits}.items():
        check_fit(f"{file}: {key}", fit, known)
    return calibration


def check_fit(place: str, fit: Fit, known: Collection[str]) -> None:
    for name in (*fit.ranges, *(n for e in (fit.terms, *fit.plausible.values()) for n in e)):
        if name not in known:
            raise InputError(f"{place}: {unknown('term', name, known)}")
    if backwards := [name for name, (low, high) in fit.ranges.items() if low > high]:
        raise InputError(f"{place}: the range of {backwards[0]} should be low, high")
    for terms in (fit.terms, *fit.plausible.values()):
        if missing := [name for name in known if name not in terms]:
            raise InputError(f"{place}: the term {missing[0]} is missing")


def _find(soc: str | None, family: str) -> tuple[Path, Calibration]:
    own = (CALIBRATIONS / f"{name.lower()}.json" for name in (soc, family) if name)
    file = next(filter(Path.exists, own), SHIPPED / CALIBRATIONS / f"{family}.json")
    if (calibration := read_calibration(file)).family != family:
        cause = f"it is {calibration.family!r}, and the platform's is {family!r}"
        raise InputError(f"{file}: family: {cause}")
    return file, calibration
