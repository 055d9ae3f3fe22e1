"""Use a space's history in a night: derive its options, record it, and find change points."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from tuner.confirm.change_point import ChangePoint, find_change_point
from tuner.errors import InputError
from tuner.measure.problem import Problem
from tuner.records import socs_of
from tuner.session.schedule import lead_in
from tuner.session.settings import Settings
from tuner.session.tune import RunOptions
from tuner.source import git
from tuner.source.outline import Fingerprint, digest
from tuner.store.history import Night, Step
from tuner.store.runs import RunFolder, started_runs
from tuner.verdict import Verdict

_WARM_START_NIGHTS = 3

_MAX_NIGHTS = 40
_HOME = "workspace"


def settings_after(nights: Sequence[Night], settings: Settings) -> Settings:
    """Tonight's settings, with a new seed so that it does not repeat the last search."""
    warm = settings.warm_start is not False
    return replace(settings, seed=(settings.seed + len(nights)) % 2**32, warm_start=warm)


def options_after(
    nights: Sequence[Night], problem: Problem, options: RunOptions, warm: bool
) -> RunOptions:
    """Add the model's pick and earlier finalists as warm starts, and count the attempts so far.

    Every night that tests a finalist is a chance of a false gain, so the test gets stricter.
    """
    space, backend, search = problem.space, problem.backend, options.search
    setting = backend.evidence, backend.name, socs_of(space.workloads)
    tested = [night for night in nights if night.finalists and night.setting == setting]
    attempt = 1 + sum(night.current == space.named(space.current) for night in tested)
    # The history has finalists whose runs were pruned. Half of the trials stay free.
    earlier = (
        tuple(map(values.get, space.keys, space.current))
        for night in reversed(tested[-_WARM_START_NIGHTS:])
        for values in (night.chosen, *night.finalists)
    )
    lead = None if backend.capabilities.analytic else lead_in(nights)
    picked = [tuple(map(lead.chosen.get, space.keys, space.current))] if lead else []
    every = dict.fromkeys([*picked, *search.warm_starts, *earlier] if warm else [])
    pieces = dict.fromkeys(piece for start in every for piece in space.pieces(start))
    valid = [start for start in pieces if start != space.current and start in problem.candidates]
    return replace(
        options,
        search=replace(search, warm_starts=valid[: search.max_trials // 2]),
        confirm=replace(options.confirm, attempt=attempt),
    )


def broke_off(space_folder: Path, nights: Sequence[Night]) -> bool:
    """Whether the space's latest run has neither a verdict nor a night that accounts for it."""
    latest = next(iter(started_runs(space_folder)), None)
    if latest is None or latest.is_finished:
        return False
    with suppress(InputError):  # a damaged run says nothing
        return not nights or latest.info().started > nights[-1].started
    return False


def fingerprint_digest(fingerprint: Fingerprint) -> str:
    return digest(asdict(fingerprint))


def failed_night(file: Path, error: str | None, fingerprint: str | None = None) -> Night:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return Night(now, None, error=error, commit=git.commit(file.parent), fingerprint=fingerprint)


def night_of(verdict: Verdict) -> Night:
    info = RunFolder(verdict.run).info()
    changed = verdict.comparisons if verdict.verdict == "improved" else ()
    return Night(
        started=info.started,
        verdict=verdict.verdict,
        reason=verdict.reason,
        run=verdict.run.name,
        commit=info.commit,
        source_commits=info.source_commits,
        # As the run found it: a source that was edited since has still to be tuned.
        fingerprint=fingerprint_digest(info.fingerprint) if info.fingerprint else None,
        evidence=verdict.evidence,
        backend=verdict.backend,
        socs=socs_of(info.subject.workloads),
        l2=verdict.l2,
        exact=info.subject.exact,
        whole_space=verdict.whole_space,
        current=verdict.current,
        chosen=verdict.chosen,
        finalists=tuple(finalist.values for finalist in verdict.finalists),
        speedup=verdict.speedup,
        interval=verdict.interval,
        current_us={w.workload: w.current_us for w in verdict.workloads if w.current_us},
        chosen_us={c.workload.label: c.chosen_us for c in changed},
    )


def unchanged(earlier: Night, now: Night) -> Night:
    """A night that reuses a run. It tests no finalist, so it is no attempt."""
    return replace(earlier, started=now.started, commit=now.commit, finalists=(), unchanged=True)


def find_step(history: Sequence[Night]) -> tuple[Step | None, float | None]:
    """A step that the last night is the first to show, or else a ratio that is its alone."""
    nights, labels = _comparable(history)
    since = _level_since(nights)
    change_point = (
        find_change_point(_without_own_gains(nights, labels), nights[-1].exact, since)
        if labels
        else None
    )
    if change_point and change_point.lasting:
        return _step(change_point, nights, labels), None
    return None, change_point.ratio if change_point else None


def _comparable(history: Sequence[Night]) -> tuple[list[Night], list[str]]:
    """The latest nights that ran as the last did, back to one that lacks half its workloads."""
    last, labels = history[-1], [*history[-1].current_us]
    nights = [last]
    for night in reversed(history[:-1]):
        # A night of an earlier release has no state, and is taken to have the default.
        same_l2 = (night.l2 or "warm") == (last.l2 or "warm")
        if night.current_us and night.setting == last.setting and same_l2:
            shared = [label for label in labels if label in night.current_us]
            if 2 * len(shared) < len(last.current_us) or len(nights) == _MAX_NIGHTS:
                break
            nights.insert(0, night)
            labels = shared
    return nights, labels


def _level_since(nights: Sequence[Night]) -> int:
    """The night on which the last flagged step began. Two can start in one second."""
    for index, night in reversed([*enumerate(nights)]):
        if step := night.step:
            return max((n for n in range(index + 1) if nights[n].started <= step.night), default=0)
    return 0


def _without_own_gains(nights: Sequence[Night], labels: Sequence[str]) -> list[list[float]]:
    """The times, less what merging a night's own choice was confirmed to change."""
    rows, factors = [], [1.0] * len(labels)
    for index, night in enumerate(nights):
        if chooser := _choosing_night(nights[:index], night):
            ratios = (chooser.chosen_us[label] / chooser.current_us[label] for label in labels)
            factors = [factor * ratio for factor, ratio in zip(factors, ratios, strict=True)]
        rows.append(
            [night.current_us[label] / f for label, f in zip(labels, factors, strict=True)]
        )
    return rows


def _choosing_night(earlier: Sequence[Night], night: Night) -> Night | None:
    """The earlier night whose choice came into force on `night`."""
    if not earlier or earlier[-1].current == night.current:
        return None
    change = earlier[-1].current, night.current
    found = (other for other in reversed(earlier) if (other.current, other.chosen) == change)
    return next(
        (other for other in found if other.chosen_us.keys() == other.current_us.keys()), None
    )


def _step(change_point: ChangePoint, nights: Sequence[Night], labels: Sequence[str]) -> Step:
    before, first = nights[change_point.start - 1], nights[change_point.start]
    old, new = _commits(before), _commits(first)
    changes = {name: (old.get(name), now) for name, now in new.items() if old.get(name) != now}
    [(_, commit)] = changes.values() if len(changes) == 1 else [(None, first.commit)]
    workloads = tuple(labels[index] for index in change_point.workloads)
    moved = before.current != first.current
    return Step(first.started, change_point.ratio, workloads, commit, changes, moved)


def _commits(night: Night) -> Mapping[str, str]:
    return {**night.source_commits, **({_HOME: night.commit} if night.commit else {})}
