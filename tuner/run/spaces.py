"""Tune several spaces on one pool, and apply each verdict if asked."""

import logging
import math
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tuner.errors import InputError, TunerError
from tuner.pool.pool import Pool
from tuner.records import Candidate
from tuner.run.clock import Clock
from tuner.run.prepare import Prepared, prepare
from tuner.run.tune import tune_space
from tuner.session.settings import Settings
from tuner.source import journal
from tuner.space.workspace import space_file, space_files
from tuner.store.superseded import supersede
from tuner.verdict import Applied, Verdict
from tuner.writeback.apply import offered

Progress = Callable[[str, int, int, Candidate], None]
"""Takes a space's name, the most trials that it can have, those done, and their leader."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """A verdict, an error, or both where a verdict could not be applied."""

    space: str
    verdict: Verdict | None = None
    applied: Applied | None = None
    error: TunerError | None = None
    writable: bool = True  # whether every constant has a source
    withheld: str | None = None  # why a verdict that was to be applied is not


def tune_spaces(
    names: Sequence[str | Path],
    settings: Settings,
    progress: Progress,
    started: float,
    begun: Callable[[], None] = lambda: None,
) -> Generator[Outcome, None, None]:
    """If any space does not load, none is tuned. `settings.time` counts from `started`.

    `begun` is called once there is something to resume.
    """
    journal.recover()
    end = started + (settings.time or math.inf)
    with Pool(settings.address) as pool:
        runs, errors = _check(names or space_files(), settings, pool)
        yield from errors
        if any(isinstance(each.error, InputError) for each in errors):
            return
        for run in () if settings.resume else runs:
            supersede(settings.results / run.space.name, run.backend.name)
        begun()
        for done, run in enumerate(runs):
            clock = Clock((end - time.monotonic()) / (len(runs) - done))
            yield _tune(run, done > 0, settings, pool, clock, progress)


def _check(
    names: Sequence[str | Path], settings: Settings, pool: Pool
) -> tuple[list[Prepared], list[Outcome]]:
    runs: dict[str, Prepared] = {}
    errors = []
    for name in names:
        try:
            file = space_file(name)
            run = prepare(file, settings, pool)
            first = runs.setdefault(run.space.name, run).space
            if not first.file.samefile(file):
                raise InputError(f"{file}: name: {first.file} is also named {first.name!r}")
        except TunerError as error:
            errors.append(Outcome(Path(name).name.removesuffix(".toml"), error=error))
    return list(runs.values()), errors


def _tune(
    run: Prepared, again: bool, settings: Settings, pool: Pool, clock: Clock, progress: Progress
) -> Outcome:
    name, verdict = run.space.name, None
    try:
        if again:  # an earlier space may have rewritten a shared op, or a device be taken by now
            run = prepare(run.space.file, settings, pool)
        verdict = tune_space(run, settings, pool, clock, partial(progress, name, run.most_trials))
        if settings.apply:
            return _applied(verdict, settings)
        return Outcome(name, verdict, writable=not run.space.sourceless)
    except TunerError as error:
        return Outcome(name, verdict, error=error)
    except OSError as error:
        cause = f"{error.filename or settings.results}: {error.strerror}"
        return Outcome(name, verdict, error=TunerError(cause))


@journal.lock()
def _applied(verdict: Verdict, settings: Settings) -> Outcome:
    if (proposal := offered(verdict, settings.allow_modelled, settings.results)) is None:
        return Outcome(verdict.space, verdict)
    if proposal.withheld:
        _log.warning("%s: %s", verdict.space, proposal.withheld)
        return Outcome(verdict.space, verdict, withheld=proposal.withheld)
    proposal.write()
    return Outcome(verdict.space, verdict, proposal.applied)
