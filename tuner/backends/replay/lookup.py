"""Find a candidate's rows in a table, and the candidates that have them all."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import cast

from tuner.backends.replay.keys import Key, Keys
from tuner.backends.replay.recording import Recording
from tuner.backends.replay.rows import index_rows
from tuner.errors import InputError
from tuner.records import Candidate
from tuner.space.candidates import MAX_LISTED
from tuner.space.space import Space


class Lookup:
    def __init__(self, space: Space, recording: Recording) -> None:
        self._space, self.file = space, recording.table.file
        self.keys = Keys(space, recording.table)
        self.workloads = [self.keys.of_workload(each) for each in space.workloads]
        self.rows = index_rows(recording, self.keys, set(self.workloads))

    def keys_of(self, candidate: Candidate) -> Iterator[Key]:
        """One for each workload. Raises `InputError` where the op gives no plan for it."""
        variant = self._space.variant(candidate) if self.keys.planned else None
        for workload, key in zip(self._space.workloads, self.workloads, strict=True):
            plan = variant.tile(workload.fields, workload.platform).fields if variant else {}
            yield self.keys.of(candidate, key, plan)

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
        return list(filter(self.covers, (tuple(each[n] for n in order) for each in joined)))
