"""What a run takes from the nights before it."""

from collections.abc import Sequence
from dataclasses import replace

from tuner.records import Candidate, socs_of
from tuner.run.prepare import Prepared
from tuner.session.settings import Settings
from tuner.store.history import Night

_RECALLED_NIGHTS = 3


def settings_after(nights: Sequence[Night], settings: Settings) -> Settings:
    """A new seed, or each night would search where the last did."""
    warm = settings.warm_start is not False
    return replace(settings, seed=(settings.seed + len(nights)) % 2**32, warm_start=warm)


def run_after(nights: Sequence[Night], run: Prepared, settings: Settings) -> Prepared:
    """Luck gets a chance on every night that judges a finalist, so each of those counts."""
    space, backend = run.space, run.backend
    setting = backend.evidence, backend.name, socs_of(space.workloads)
    judged = [each for each in nights if each.finalists and each.setting == setting]
    attempt = 1 + sum(each.current == space.named(space.current) for each in judged)
    return replace(
        run, attempt=attempt, starts=_starts(judged, run) if settings.warm_start else ()
    )


def _starts(judged: Sequence[Night], run: Prepared) -> list[Candidate]:
    """The history has finalists whose runs were pruned. Half of the trials stay free."""
    space = run.space
    recalled = (
        tuple(map(values.get, space.keys, space.current))
        for night in reversed(judged[-_RECALLED_NIGHTS:])
        for values in (night.chosen, *night.finalists)
    )
    every = dict.fromkeys([*run.starts, *recalled])
    valid = [each for each in every if each != space.current and each in run.candidates]
    return valid[: run.most_trials // 2]
