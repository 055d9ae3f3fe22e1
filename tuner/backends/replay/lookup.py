"""Index a table's rows by key, and find a candidate's rows and the candidates with them all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product, repeat
from math import prod
from typing import cast

from tuner.backends.replay.keys import Key, Keys
from tuner.backends.replay.metrics import MetricColumns
from tuner.backends.replay.recording import Recording, RowResult
from tuner.errors import InputError
from tuner.records import Candidate, Failure
from tuner.space.candidates import MAX_LISTED
from tuner.space.space import Space


@dataclass(frozen=True)
class Rows:
    by_key: Mapping[Key, RowResult]  # in the table's order
    metrics: Mapping[Key, Mapping[str, float]]  # of those with samples, if the space has any
    exact: bool
    warnings: tuple[str, ...]


def index_rows(
    recording: Recording, keys: Keys, metrics: MetricColumns, workloads: Collection[Key]
) -> Rows:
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
    by_key |= pooled
    figures = {}
    for key in first if metrics else ():
        rows = repeated.get(key, [first[key]])
        if not isinstance(by_key[key], Failure):
            found = metrics.of([row for row in rows if not isinstance(outcomes[row], Failure)])
            if isinstance(found, Failure):
                by_key[key] = found
            else:
                figures[key] = found
    warnings = _warnings(recording, {*keys.columns, *metrics.columns}, list(repeated.values()))
    noisy = "" if exact else "; the table counts as noisy"
    return Rows(by_key, figures, exact, tuple(warning + noisy for warning in warnings))


def _pool(outcomes: Sequence[RowResult]) -> RowResult:
    """Join one key's rows. Samples outweigh any failure but a wrong result."""
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    wrong = next((failure for failure in failures if failure.kind == "wrong"), None)
    samples = tuple(
        time for outcome in outcomes if not isinstance(outcome, Failure) for time in outcome
    )
    return wrong or samples or failures[0]


def _warnings(
    recording: Recording, named: Collection[int], groups: Sequence[list[int]]
) -> tuple[str, ...]:
    if not groups:
        return ()
    table = recording.table
    differing = [
        table.names[column] or f"column {column + 1}"
        for column, cells in enumerate(table.columns)
        if column not in named
        and any(cells[row] != cells[rows[0]] for rows in groups for row in rows)
    ]
    warning = (
        f"{table.where(groups[0][1])}: it repeats a key; "
        f"{sum(map(len, groups)):,} such rows pool their samples as {len(groups):,}"
    )
    if differing:
        warning += f", though they differ in {', '.join(differing)}, which the space does not name"
    return (warning,)


class Lookup:
    def __init__(self, space: Space, recording: Recording) -> None:
        self._space, self.file = space, recording.table.file
        self.keys = Keys(space, recording.table)
        self.workloads = [self.keys.of_workload(workload) for workload in space.workloads]
        recorded = [metric for metric in space.metrics if metric.name not in self.keys.plan_fields]
        metrics = MetricColumns(recorded, recording)
        if shared := metrics.columns.intersection(self.keys.columns):
            name = recording.table.names[min(shared)]
            raise InputError(f"{self.file}: the column {name} cannot be both a metric and a key")
        self.rows = index_rows(recording, self.keys, metrics, set(self.workloads))

    def keys_of(self, candidate: Candidate) -> Iterator[Key]:
        """One for each workload. Raises `InputError` where the op gives no plan for it."""
        plans = self._space.plan_fields(candidate) if self.keys.planned else repeat(None)
        for workload, key, plan in zip(self._space.workloads, self.workloads, plans, strict=False):
            yield self.keys.of(self._space.on(candidate, workload), key, plan or {})

    def covers(self, candidate: Candidate) -> bool:
        try:
            return all(map(self.rows.by_key.__contains__, self.keys_of(candidate)))
        except InputError:
            return False

    def recorded(self) -> list[Candidate]:
        """The values of the constants that have a column, each set once, in the table's order."""
        count = len(self.keys.constants)
        return cast(list[Candidate], [*dict.fromkeys(key[:count] for key in self.rows.by_key)])

    def listed(self) -> Sequence[Candidate] | None:
        """A constant with no column takes each of its values."""
        constants, keyed, recorded = self._space.constants, self.keys.constants, self.recorded()
        free = [n for n in range(len(constants)) if n not in keyed]
        if not (free or self.keys.planned):
            count = len(set(self.workloads))
            whole = len(self.rows.by_key) == len(recorded) * count
            return recorded if whole else list(filter(self.covers, recorded))
        spread = prod(len(constants[n].values) for n in free)
        if not keyed or (spread > 1 and len(recorded) * spread > MAX_LISTED):
            return None
        order = [[*keyed, *free].index(n) for n in range(len(constants))]
        rests = product(*(constants[n].values for n in free))
        joined = (values + rest for rest in rests for values in recorded)
        return list(
            filter(self.covers, (tuple(candidate[n] for n in order) for candidate in joined))
        )
