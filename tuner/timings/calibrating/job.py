"""`tuner calibrate`: read timings, fit them, and write the calibrations with their plot."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median_low

from threadpoolctl import threadpool_limits

from tuner import socs
from tuner.cost.accuracy import Accuracy, CalibrationReport, accuracy_of, predicted
from tuner.cost.calibrate import Calibrator, own_fit
from tuner.cost.calibration import Calibration, Source, uncalibrated
from tuner.cost.terms import families, family_of
from tuner.cost.timed import Timed
from tuner.errors import InputError
from tuner.io import files
from tuner.records import L2State
from tuner.report.pictures.predictions import draw_predictions
from tuner.report.text import counted
from tuner.store import documents
from tuner.store.calibrations import CALIBRATIONS, shipped_calibration
from tuner.timings.calibrating.described import Published, read_published
from tuner.timings.calibrating.l2 import in_one_state
from tuner.timings.calibrating.sources import read_timings

# Times the model's time, or a share of it. Real kernels and hosts stay well inside the first.
_ODD, _IMPOSSIBLE = 30, 200

_log = logging.getLogger(__name__)


def calibrate(
    paths: Sequence[Path],
    soc: str | None,
    op: str | None,
    fields: Mapping[str, str],
    out: Path,
    l2: L2State | None = None,
) -> CalibrationReport:
    family = soc = soc and soc.lower()
    if soc and soc not in families():
        named, platform = socs.timed_on(soc)
        family = family_of(platform)
        soc = named or family
    published = read_published()
    timings, kernels = read_timings(paths, None if soc == family else soc, op, fields, published)
    timings, l2 = in_one_state(timings, l2)
    if not any(timing.alone for timing in timings):
        cause = "every timing is from inside a model" if timings else "every timing was left out"
        raise InputError(f"{', '.join(map(str, paths))}: nothing can be fitted, as {cause}")
    targets = _targets(timings, soc, family)
    for name in targets:
        documents.refuse_newer(out / f"{name}.json")
    shipped = {
        name: shipped_calibration(name) for name in dict.fromkeys(e.family for e in timings)
    }
    kernels |= {kernel for calibration in shipped.values() for kernel in calibration.kernels}
    # Timings that hold all that the shipped fit saw must not be counted twice.
    projects = {timing.project for timing in timings}
    afresh = all(source.project in projects for e in shipped.values() for source in e.sources)
    starts = {
        name: uncalibrated(name) if afresh else calibration
        for name, calibration in shipped.items()
    }
    _check_times(timings, starts)

    with threadpool_limits(1):  # the matrices are small
        calibrator = Calibrator(timings, starts)
        held_out, adapted = calibrator.held_out(), calibrator.given_other_sizes()
        calibrations, fitted = {}, dict[str, Accuracy]()
        for name, own_family in targets.items():
            start, general = starts[own_family], calibrator.general(own_family)
            own = _own_timings(timings, kernels, name, own_family)
            fits = {kernel: own_fit(of_kernel, general) for kernel, of_kernel in own.items()}
            fitted |= {k: accuracy_of(predicted(own[k], fit.terms)) for k, fit in fits.items()}
            cores = {int(timing.work.cores) for timing in timings if timing.family == own_family}
            calibrations[out / f"{name}.json"] = Calibration(
                family=own_family,
                general=general,
                # The shipped kernels' own terms are for a cold L2.
                kernels={**(start.kernels if l2 in (None, "cold") else {}), **fits},
                sources=_sources(timings, start, published),
                cores=tuple(sorted(cores.union(start.cores))),
                l2=l2,
            )

    outcome = CalibrationReport(
        files=tuple(calibrations),
        plot=out / f"{'-'.join(targets)}.png",
        timings=len(timings),
        projects=tuple(sorted(projects)),
        cores=tuple(sorted({int(timing.work.cores) for timing in timings})),
        afresh=afresh,
        held_out=accuracy_of(held_out),
        given_other_sizes=accuracy_of(adapted),
        fitted=fitted,
        l2=l2,
    )
    contents = {file: documents.encode(calibration) for file, calibration in calibrations.items()}
    files.replace(contents | {outcome.plot: draw_predictions(outcome, held_out, adapted)})
    _warn_if_hidden(calibrations, timings)
    return outcome


def _targets(timings: Sequence[Timed], soc: str | None, family: str | None) -> dict[str, str]:
    """The calibrations to write, each with its family. Hosts have one between them."""
    present = list(dict.fromkeys(timing.family for timing in timings))
    if "cpu" in present and len(present) > 1:
        raise InputError("the timings are from both a host and an NPU; calibrate each on its own")
    if family and family not in present:
        raise InputError(f"no timing is from {soc} or its family, but from {', '.join(present)}")
    timed = {timing.soc for timing in timings}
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
            timing
            for timing in timings
            if (timing.operator, timing.family) == (kernel, family) and timing.alone
        ]
        near = [timing for timing in near if timing.soc == soc] or near
        if len({timing.soc for timing in near}) == 1:
            own[kernel] = near
    return own


def _sources(
    timings: Sequence[Timed], start: Calibration, published: Published
) -> tuple[Source, ...]:
    counts = Counter(timing.project for timing in timings if timing.alone)
    new = {
        name: Source(name, count, published.credits.get(name)) for name, count in counts.items()
    }
    every = {source.project: source for source in start.sources} | new
    return tuple(every[name] for name in sorted(every))


def _check_times(timings: Sequence[Timed], starts: Mapping[str, Calibration]) -> None:
    """A project that is far off as a whole has the wrong unit, and is refused."""
    projects: dict[str, list[tuple[float, str]]] = {}
    for timed in timings:
        [(_, modelled_us)] = predicted([timed], starts[timed.family].general.terms)
        if not modelled_us:
            raise InputError(f"{timed.place}: its op gives it no work that costs any time")
        factor = max(timed.time_us / modelled_us, modelled_us / timed.time_us)
        told = f"{timed.place}: {timed.time_us:,.6g} us, where the model has {modelled_us:,.3g}"
        projects.setdefault(timed.project, []).append((factor, told))
    for project, rows in projects.items():
        factor, told = median_low(rows)
        if factor > _IMPOSSIBLE:
            raise InputError(f"{told}; most of {project} is as far off, so check its unit")
        if odd := [told for factor, told in rows if factor > _ODD]:
            count = counted(len(odd), "timing")
            _log.warning("%s far from the model, and may be wrong; the first is %s", count, odd[0])


def _warn_if_hidden(written: Iterable[Path], timings: Sequence[Timed]) -> None:
    families = {file.stem for file in written if file.parent == CALIBRATIONS}
    for soc in dict.fromkeys(timing.soc for timing in timings if timing.family in families):
        if (file := CALIBRATIONS / f"{soc}.json").exists():
            _log.warning("%s goes before its family's calibration; delete it to use that", file)
