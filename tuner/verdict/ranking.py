"""Put a search's trials in order of merit."""

from collections.abc import Iterable

from tuner.records import Candidate, Score, Trial


def better_than_current(
    trials: Iterable[Trial], current: Candidate
) -> list[tuple[Candidate, float]]:
    """Those inside the guard that score above 1: the best first, and of equals the closest."""
    ranked = sorted(
        (-trial.outcome.speedup, distance(trial.candidate, current), trial.candidate)
        for trial in trials
        if isinstance(trial.outcome, Score) and trial.outcome.guarded and trial.outcome.speedup > 1
    )
    return [(candidate, -loss) for loss, _, candidate in ranked]


def distance(candidate: Candidate, current: Candidate) -> tuple[int, float]:
    """First how many lines the diff has, then how far the values move."""
    moves = [
        abs(new - old) / max(abs(old), 1)
        for new, old in zip(candidate, current, strict=True)
        if new != old
    ]
    return len(moves), sum(moves)
