"""`tuner calibrate`: read timings, fit them, and write the calibrations with their plot."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from tuner import socs
from tuner.cost.accuracy import Accuracy, CalibrationReport, accuracy_of, predicted
from tuner.cost.calibrate import Calibrator, own_fit
from tuner.cost.calibration import Calibration, Source, uncalibrated
from tuner.cost.terms import families, family_of
from tuner.cost.timed import Timed
from tuner.errors import InputError
from tuner.io import files
from tuner.report.pictures.predictions import draw_predictions
from tuner.store import documents
from tuner.store.calibrations import shipped_calibration
from tuner.timings.calibrating.published import Published, read_published
from tuner.timings.calibrating.slips import check_times, warn_if_hidden
from tuner.timings.calibrating.sources import read_timings


def calibrate(
    paths: Sequence[Path], soc: str | None, op: str | None, fields: Mapping[str, str], out: Path
) -> CalibrationReport:
    family = soc = soc and soc.lower()
    if soc and soc not in families():
        named, platform = socs.timed_on(soc)
        family = family_of(platform)
        soc = named or family
    published = read_published()
    timings, kernels = read_timings(paths, None if soc == family else soc, op, fields, published)
    if not any(each.alone for each in timings):
        cause = "every timing is from inside a model" if timings else "every timing was left out"
        raise InputError(f"{', '.join(map(str, paths))}: nothing can be fitted, as {cause}")
    targets = _targets(timings, soc, family)
    for name in targets:
        documents.refuse_newer(out / f"{name}.json")
    shipped = {
        name: shipped_calibration(name) for name in dict.fromkeys(e.family for e in timings)
    }
    kernels |= {kernel for each in shipped.values() for kernel in each.kernels}
    # Timings that hold all that the shipped fit saw must not be counted twice.
    projects = {each.project for each in timings}
    afresh = all(source.project in projects for e in shipped.values() for source in e.sources)
    starts = {name: uncalibrated(name) if afresh else each for name, each in shipped.items()}
    check_times(timings, starts)

    with threadpool_limits(1):  # the matrices are small
        calibrator = Calibrator(timings, starts)
        held_out, adapted = calibrator.held_out(), calibrator.given_other_sizes()
        calibrations, fitted = {}, dict[str, Accuracy]()
        for name, own_family in targets.items():
            start, general = starts[own_family], calibrator.general(own_family)
            own = _own_timings(timings, kernels, name, own_family)
            fits = {kernel: own_fit(each, general) for kernel, each in own.items()}
            fitted |= {k: accuracy_of(predicted(own[k], fit.terms)) for k, fit in fits.items()}
            cores = {int(each.work.cores) for each in timings if each.family == own_family}
            calibrations[out / f"{name}.json"] = Calibration(
                family=own_family,
                general=general,
                kernels={**start.kernels, **fits},
                sources=_sources(timings, start, published),
                cores=tuple(sorted(cores.union(start.cores))),
            )

    outcome = CalibrationReport(
        files=tuple(calibrations),
        plot=out / f"{'-'.join(targets)}.png",
        timings=len(timings),
        projects=tuple(sorted(projects)),
        cores=tuple(sorted({int(each.work.cores) for each in timings})),
        afresh=afresh,
        held_out=accuracy_of(held_out),
        given_other_sizes=accuracy_of(adapted),
        fitted=fitted,
    )
    contents = {file: documents.encode(each) for file, each in calibrations.items()}
    files.replace(contents | {outcome.plot: draw_predictions(outcome, held_out, adapted)})
    warn_if_hidden(calibrations, timings)
    return outcome


def _targets(timings: Sequence[Timed], soc: str | None, family: str | None) -> dict[str, str]:
    """The calibrations to write, each with its family. Hosts have one between them."""
    present = list(dict.fromkeys(each.family for each in timings))
    if "cpu" in present and len(present) > 1:
        raise InputError("the timings are from both a host and an NPU; calibrate each on its own")
    if family and family not in present:
        raise InputError(f"no timing is from {soc} or its family, but from {', '.join(present)}")
    timed = {each.soc for each in timings}
    soc = soc or (timed.pop() if len(timed) == 1 else None)
    if soc and present != ["cpu"]:
        return {soc: family or present[0]}
    return dict(zip(present, present, strict=True))


def _own_timings(
    timings: Sequence[Timed], kernels: set[str], soc: str, family: str
) -> dict[str, list[Timed]]:
    """By kernel: those from this very SoC, or else from one other of its family.

    Those of several are never pooled. They go into the general terms alone.
    """
    own = {}
    for kernel in sorted(kernels):
        near = [
            each
            for each in timings
            if (each.operator, each.family) == (kernel, family) and each.alone
        ]
        near = [each for each in near if each.soc == soc] or near
        if len({each.soc for each in near}) == 1:
            own[kernel] = near
    return own


def _sources(
    timings: Sequence[Timed], start: Calibration, published: Published
) -> tuple[Source, ...]:
    counts = Counter(each.project for each in timings if each.alone)
    new = {
        name: Source(name, count, published.credits.get(name)) for name, count in counts.items()
    }
    every = {each.project: each for each in start.sources} | new
    return tuple(every[name] for name in sorted(every))
