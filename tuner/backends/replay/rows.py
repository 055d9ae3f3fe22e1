"""A table's rows by key, with those of one key pooled."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from tuner.backends.replay.keys import Key, Keys
from tuner.backends.replay.recording import Recording, RowResult
from tuner.records import Failure


@dataclass(frozen=True)
class Rows:
    by_key: Mapping[Key, RowResult]  # in the table's order
    exact: bool
    warnings: tuple[str, ...]


def index_rows(recording: Recording, keys: Keys, workloads: Collection[Key]) -> Rows:
    """Index the rows of `workloads` by key, pooling those that share one."""
    first: dict[Key, int] = {}
    repeated: dict[Key, list[int]] = {}
    for row, key in enumerate(keys.of_rows(recording.table)):
        wanted = not keys.fields or keys.workload_in(key) in workloads
        if wanted and (earlier := first.setdefault(key, row)) != row:
            repeated.setdefault(key, [earlier]).append(row)

    outcomes = recording.outcomes
    by_key = {key: outcomes[row] for key, row in first.items()}
    pooled = {key: _pool([outcomes[row] for row in rows]) for key, rows in repeated.items()}
    single = (*by_key.values(), *(outcomes[row] for rows in repeated.values() for row in rows))
    exact = all(isinstance(outcome, Failure) or len(outcome) == 1 for outcome in single) and all(
        isinstance(outcome, Failure) or len(set(outcome)) == 1 for outcome in pooled.values()
    )
    warnings = _warnings(recording, keys, list(repeated.values()))
    noisy = "" if exact else "; the table counts as noisy"
    return Rows(by_key | pooled, exact, tuple(warning + noisy for warning in warnings))


def _pool(outcomes: Sequence[RowResult]) -> RowResult:
    """Join one key's rows. Samples outweigh any failure but a wrong result."""
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    wrong = next((failure for failure in failures if failure.kind == "wrong"), None)
    samples = tuple(
        time for outcome in outcomes if not isinstance(outcome, Failure) for time in outcome
    )
    return wrong or samples or failures[0]


def _warnings(recording: Recording, keys: Keys, groups: Sequence[list[int]]) -> tuple[str, ...]:
    if not groups:
        return ()
    table = recording.table
    differing = [
        table.names[column] or f"column {column + 1}"
        for column, cells in enumerate(table.columns)
        if column not in keys.columns
        and any(cells[row] != cells[rows[0]] for rows in groups for row in rows)
    ]
    warning = (
        f"{table.where(groups[0][1])}: it repeats a key; "
        f"{sum(map(len, groups)):,} such rows pool their samples as {len(groups):,}"
    )
    if differing:
        warning += f", though they differ in {', '.join(differing)}, which the space does not name"
    return (warning,)
