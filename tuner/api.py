"""The public functions. Each imports its job only when it is called, as Optuna loads slowly."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

from tuner.errors import InputError
from tuner.records import Plan
from tuner.space.plain import plain
from tuner.values import Value, Values, values_text
from tuner.verdict import Verdict
from tuner.verdict.writeback import Change

if TYPE_CHECKING:
    import optuna
    import pandas

    from tuner.search.live import Callback
    from tuner.space.dictionary import SpaceSource

_log = logging.getLogger("tuner")


def init(folder: str | Path) -> list[Path]:
    """Lay out a workspace, and return the files written. Existing ones stay as they are."""
    from tuner.session import workspace

    return workspace.init(Path(folder))[0]


def tune(
    *spaces: str | Path | Mapping[str, Any],
    measure: Callable[[dict[str, Any], dict[str, Any]], Any] | None = None,
    apply: bool = False,
    allow_modelled: bool = False,
    allow_failing_current: bool = False,
    backend: str | None = None,
    replay: str | Path | None = None,
    soc: str | Sequence[str] = (),
    trials: int | None = None,
    measurements: int | None = None,
    time: float | None = None,
    pairs: int = 200,
    seed: int = 0,
    warm_start: bool | None = None,
    sampler: "str | optuna.samplers.BaseSampler | None" = "auto",
    storage: "str | optuna.storages.BaseStorage | None" = None,
    callbacks: "Iterable[Callback] | None" = None,
    workers: int | None = None,
    address: str | None = None,
    results: str | Path = "results",
    resume: bool = False,
) -> list[Verdict]:
    """Tune the spaces, or all if none is named, as `tuner tune` does. `workers=None` is auto.

    A space may be a dictionary with the keys of its file. `measure(values, workload)` returns
    microseconds, and takes the place of a back end. `sampler`, `storage` and `callbacks` are
    Optuna's. Raises `TunerError` at the first space that cannot be tuned or applied.
    """
    started = monotonic()
    from tuner.backends.function.identity import identified
    from tuner.search.storage import check_storage
    from tuner.session.batch import tune_spaces
    from tuner.session.settings import Settings
    from tuner.session.stages import ProgressLines

    sources = [*map(_source, spaces)]
    if measure is not None and not spaces:
        raise InputError("measure needs a space: a dictionary, a name or a path")
    settings = Settings(
        backend=backend,
        replay=None if replay is None else Path(replay),
        socs=(soc,) if isinstance(soc, str) else tuple(soc or ()),
        trials=plain(trials),
        measurements=plain(measurements),
        time=plain(time),
        pairs=plain(pairs),
        seed=plain(seed),
        warm_start=warm_start,
        sampler="auto" if sampler is None else sampler,
        storage=storage,
        callbacks=_functions(callbacks),
        workers=workers,
        address=address,
        results=Path(results),
        resume=resume,
        apply=apply,
        allow_modelled=allow_modelled,
        allow_failing_current=allow_failing_current,
    )
    if storage is not None:
        check_storage(storage)
    verdicts = []
    with ExitStack() as held:
        if measure is not None:
            settings = replace(settings, measure=held.enter_context(identified(measure)))
        lines = ProgressLines()
        if _log.level <= logging.INFO:
            held.enter_context(lines)
        tuned = tune_spaces(sources, settings, lines.show, started)
        for result in held.enter_context(closing(tuned)):
            if result.error:
                raise result.error
            assert result.verdict is not None
            for group in result.verdict.failures[:1] if measure else ():  # nothing else shows them
                values = values_text(group.values)
                _log.warning(
                    "%s: trials failed, such as %s: %s", result.space, values, group.cause
                )
            verdicts.append(result.verdict)
    return verdicts


def plan(
    op: str | Path,
    workload: Mapping[str, Any],
    *,
    soc: str | None = None,
    platform: Mapping[str, Any] | None = None,
    constants: Values | None = None,
    cost: bool = False,
    include: Sequence[str | Path] = (),
) -> Plan:
    """The op's plan for a workload. `platform` sets or overrides the SoC's fields.

    Constants that are left out keep their current values. Raises `InputError` for a refusal.
    `include` names more trees with an Ascend C operator's headers and sources.
    """
    from tuner.session.planning import OpPlanner

    planner = OpPlanner(op, [*map(Path, include)])
    checked = planner.workload(workload, soc, platform or {})
    return planner.plan(planner.question(checked, plain(constants or {})), cost)


def apply(
    *spaces: str | Path | Mapping[str, Any],
    run: str | Path | None = None,
    results: str | Path | None = None,
    dry_run: bool = False,
    allow_modelled: bool = False,
    allow_failed_test: bool = False,
    allow_untimed: bool = False,
    time: float | None = None,
    workers: int | None = None,
    address: str | None = None,
) -> list[Change]:
    """Regenerate constants from the accepted records, or accept the verdict of `run`.

    A measured gain is built and timed again first, and refused unless it holds.
    """
    from tuner.session import apply as job

    run, results = (None if path is None else Path(path) for path in (run, results))
    allowed = allow_modelled, allow_failed_test, allow_untimed
    options = job.ApplyOptions(run, results, dry_run, *allowed, time, workers, address)
    every = job.apply([*map(_source, spaces)], options)
    return [change for done in every for change in done.proposal.applied.changes]


def set_constants(
    file: str | Path,
    values: Values,
    *,
    expect: Value | None = None,
    occurrence: int | None = None,
    at: str | None = None,
) -> list[Change]:
    """Rewrite the literals of constants in a file: all of them, or on a refusal none.

    `at` is the text around a value that has no name, with `{}` in its place.
    """
    from tuner.writeback import apply as job

    given = [(name, "None" if new is None else new) for name, new in plain(values).items()]
    for name, new in given:
        if not isinstance(new, int | float | str):
            raise InputError(f"{name}: expected a number, a bool or a text, not {new!r:.60}")
    return list(job.set_constants(Path(file), given, plain(expect), occurrence, at))


def load_runs(
    *names: str | Path,
    table: Literal["trials", "samples", "nights"] = "trials",
    results: str | Path = "results",
) -> "pandas.DataFrame":
    """A row for each stored trial, sample or night, and a column for each constant.

    A name is a space's, or the folder of a run, of a space or of results. None means all.
    """
    from tuner.store.frames import frame

    return frame(Path(results), names, table)


def load_study(run: str | Path, *, results: str | Path = "results") -> "optuna.Study":
    """A run's folder, or a space's latest run, as a study in memory that maximises the speedup.

    Its `best_trial` is the search's best inside the guard, which is not a confirmed gain.
    """
    from tuner.report.study import study

    return study(Path(results), run)


def _source(space: object) -> "str | SpaceSource":
    from tuner.space.dictionary import text_of_dictionary

    if isinstance(space, Mapping):
        return text_of_dictionary(space)
    if not isinstance(space, str | PathLike):
        raise InputError(f"a space must be a dictionary, a name or a path, not {space!r:.60}")
    return space if isinstance(space, str) else Path(space)


def _functions(callbacks: "Iterable[Callback] | None") -> "tuple[Callback, ...]":
    given = callbacks or ()
    if not (isinstance(given, Iterable) and all(map(callable, listed := tuple(given)))):
        raise InputError(f"callbacks must be a list of functions, not {callbacks!r:.60}")
    return listed
