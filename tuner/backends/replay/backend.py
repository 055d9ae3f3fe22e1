"""A table as a back end. Its build is the key of a candidate's row for each workload."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tuner.backends.protocol import Backend, Options, Order
from tuner.backends.replay.fit import fitted
from tuner.backends.replay.formats import read_recording
from tuner.backends.replay.keys import Key
from tuner.backends.replay.lookup import Lookup
from tuner.errors import InputError
from tuner.op.variant import as_failure
from tuner.records import Candidate, Device, Failure, Timing, Workload
from tuner.space.reading import Reading
from tuner.space.space import Space


class ReplayBackend(Backend[list[Key]]):
    name = "replay"

    def __init__(self, space: Space, options: Options) -> None:
        self.file = options.replay or _own_table(space)
        recording = read_recording(self.file)
        self._lookup = Lookup(space, recording)
        space = replace(space, warnings=(*space.warnings, *recording.warnings))
        self.space = fitted(space, self._lookup)
        self.evidence, self.exact = recording.evidence, self._lookup.rows.exact
        self._seed = options.seed
        self._undrawn: dict[Key, list[float]] = {}

    def devices(self) -> tuple[Device, ...]:
        """One, so that one worker knows which samples have been drawn."""
        return (Device("table"),)

    def covers(self, candidate: Candidate) -> bool:
        return self._lookup.covers(candidate)

    def listed(self) -> Sequence[Candidate] | None:
        return self._lookup.listed()

    def build(self, order: Order) -> list[Key] | Failure:
        try:
            return list(self._lookup.keys_of(order.candidate))
        except InputError as error:
            return as_failure(error)

    def measure(
        self, build: list[Key], order: Order, workload: Workload, device: str | None
    ) -> Timing | Failure:
        key = build[self.space.workloads.index(workload)]
        row = self._lookup.rows.by_key.get(key)
        if row is None:
            return Failure("refused", f"{self.file}: no row has {self._lookup.keys.describe(key)}")
        if isinstance(row, Failure):
            return row
        if self.exact:
            return Timing(row[:1])
        if key not in self._undrawn:
            # Seeded by the key, so neither other draws nor the row's place change the order.
            self._undrawn[key] = random.Random(f"{self._seed} {key}").sample(row, len(row))
        if not self._undrawn[key]:
            values = self._lookup.keys.describe(key)
            return Failure("spent", f"{self.file}: the row with {values} has no sample left")
        return Timing((self._undrawn[key].pop(),))


def _own_table(space: Space) -> Path:
    if space.replay is None:
        raise InputError(
            f"{space.file}: the replay back end needs a table: give --replay FILE, "
            "or the key `replay`"
        )
    reading = Reading(space.file)
    with reading.at("replay"):
        return reading.path(space.replay)
