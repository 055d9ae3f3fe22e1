"""Refine an operator's calibration with a run's times, if an NPU gave them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import expm1
from pathlib import Path

from threadpoolctl import threadpool_limits

from tuner.cost.calibrate import own_fit
from tuner.cost.calibration import Calibrated
from tuner.cost.refine import held_out_errors, spread_of, still_valid
from tuner.cost.timed import Timed
from tuner.errors import InputError, TunerError
from tuner.measure.problem import Problem
from tuner.records import Work
from tuner.store import documents
from tuner.store.calibrations import calibrated
from tuner.store.locks import hold
from tuner.store.refinements import (
    Refinement,
    StoredTiming,
    digest_of,
    read_refinement,
    refinement_file,
    write_refinement,
)
from tuner.timings.calibrating.measured import timings_of

_log = logging.getLogger(__name__)


def refine(problem: Problem, run: Path, results: Path) -> None:
    """A failure is only a warning, as the run's verdict stands without it."""
    space, l2 = problem.space, problem.backend.l2
    if not (space.op and l2 and problem.models and problem.backend.evidence == "measured"):
        return
    try:
        timings = [timed for timed, _ in timings_of(problem, run) if not timed.operator]
        for soc, platform in {w.soc: w.platform for w in space.workloads}.items():
            if soc and (new := spread_of([timed for timed in timings if timed.soc == soc])):
                start = calibrated(soc, platform, space.op.kernel_key)
                file = refinement_file(results, space.op, soc, l2, start)
                file.parent.mkdir(parents=True, exist_ok=True)
                with hold(file.parent), threadpool_limits(1):
                    refinement, outcome = _refined(_stored(file, start), new, start)
                    write_refinement(file, refinement)
                _log.info("%s: its calibration on %s %s", space.name, soc, outcome)
    except (TunerError, OSError) as error:
        _log.warning("%s: its calibration is not refined: %s", space.name, error)


def _stored(file: Path, start: Calibrated) -> Refinement:
    try:
        return read_refinement(file, start)
    except InputError:  # the run has warned of it, and a damaged one is replaced
        documents.refuse_newer(file)
        return Refinement()


def _refined(
    stored: Refinement, new: Sequence[Timed], start: Calibrated
) -> tuple[Refinement, str]:
    """With what became of it, in words."""
    every = [
        new[0]._replace(work=Work(**{"cores": 0, **t.work}), time_us=t.time_us, size=t.workload)
        for t in stored.timings
    ]
    if (old := still_valid(every, new)) is None:
        stored, old = Refinement(), []
    timings = [*old, *new]
    stored = replace(stored, timings=tuple(map(_as_stored, timings)))
    errors = held_out_errors(old, new, start.fit.terms, (stored.fit or start.fit).terms)
    if errors is None:
        return stored, "stays, as there are too few timings to test another"
    before, after = (f"{expm1(error):.1%}" for error in errors)
    if not errors.is_better:
        return stored, f"stays: it is off by {before}, and a refit by {after} on held-out timings"
    cores = tuple(sorted({timed.work.cores for timed in timings}))
    fit = own_fit(timings, start.fit)
    refinement = Refinement(stored.timings, fit, digest_of(start.fit), len(timings), cores)
    return refinement, f"is refined: it was off by {before}, and is by {after} on held-out timings"


def _as_stored(timed: Timed) -> StoredTiming:
    counts = {name: int(count) for name, count in timed.work._asdict().items() if count}
    return StoredTiming(str(timed.size), counts, timed.time_us)
