"""A table as a back end. Its build is the key of a candidate's row for each workload."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tuner.backends.protocol import Backend, BackendOptions, BuildRequest, Capabilities
from tuner.backends.replay.fit import fitted
from tuner.backends.replay.formats import read_recording
from tuner.backends.replay.keys import Key
from tuner.backends.replay.lookup import Lookup
from tuner.errors import InputError
from tuner.plan.planner import as_failure
from tuner.records import Candidate, Device, Failure, Measurement, Timing
from tuner.source.outline import file_digest
from tuner.space.reading import Reading
from tuner.space.space import Space
from tuner.store.environment import Fact

_CLEARLY_MORE = 1.2  # times current's rows; a few may have been left out
_MORE_LAUNCHES = (
    "a candidate has more launches than current, so its times are those of as many calls as "
    "current had; give every profile the same number of calls, and import it with --calls N"
)


class ReplayBackend(Backend[list[Key]]):
    name = "replay"
    capabilities = Capabilities(offline=True)

    def __init__(self, space: Space, options: BackendOptions) -> None:
        self.file = options.replay or _own_table(space)
        recording = read_recording(self.file)
        self._lookup = Lookup(space, recording)
        space = replace(space, warnings=(*space.warnings, *recording.warnings))
        self.space = fitted(space, self._lookup)
        self.evidence, self.exact = recording.evidence, self._lookup.rows.exact
        self._imported = "profiled_kernel" in recording.table.names
        self._seed = options.seed
        self._undrawn: dict[Key, list[float]] = {}

    def __str__(self) -> str:
        return str(self.file)

    def devices(self) -> tuple[Device, ...]:
        """One, so that one worker knows which samples have been drawn."""
        return (Device("table"),)

    def covers(self, candidate: Candidate) -> bool:
        return self._lookup.covers(candidate)

    def listed(self) -> Sequence[Candidate] | None:
        return self._lookup.listed()

    def facts(self) -> dict[str, str]:
        return {Fact.REPLAY_TABLE: file_digest(self.file)}

    def skip_samples(self, taken: Iterable[Measurement]) -> None:
        """No sample is drawn twice, though a run was resumed in between."""
        build = cache(lambda candidate: self.build(BuildRequest(candidate)))
        for measurement in () if self.exact else taken:
            keys, timing = build(measurement.candidate), measurement.outcome
            if isinstance(timing, Timing) and not isinstance(keys, Failure):
                key, [drawn] = keys[measurement.workload], timing.samples_us
                left, launches = self._left(key), self._launches_a_call(key, measurement.workload)
                if places := [n for n, time in enumerate(left) if time * launches == drawn]:
                    del left[places[-1]]

    def build(self, request: BuildRequest) -> list[Key] | Failure:
        try:
            return list(self._lookup.keys_of(request.candidate))
        except InputError as error:
            return as_failure(error)

    def measure(
        self, build: list[Key], request: BuildRequest, workload: int, device: str | None
    ) -> Timing | Failure:
        key = build[workload]
        row = self._lookup.rows.by_key.get(key)
        if row is None:
            return Failure("refused", f"{self.file}: no row has {self._lookup.keys.describe(key)}")
        if isinstance(row, Failure):
            return row
        metrics = self._lookup.rows.metrics.get(key, {})
        if self.exact:
            return Timing(row[:1], metrics=metrics)
        if not (left := self._left(key)):
            values = self._lookup.keys.describe(key)
            return Failure("spent", f"{self.file}: the row with {values} has no sample left")
        launches = self._launches_a_call(key, workload)
        warning = f"{self.file}: {_MORE_LAUNCHES}" if launches > 1 else None
        return Timing((left.pop() * launches,), metrics=metrics, warning=warning)

    def _launches_a_call(self, key: Key, workload: int) -> float:
        """For each of current's. Equal launches get a row each, though one call may make several.

        So an imported candidate with clearly more rows is taken to have had no more calls.
        """
        if not self._imported:
            return 1
        rows, current = self._lookup.rows.by_key, [*self._lookup.keys_of(self.space.current)]
        own, usual = rows.get(key), rows.get(current[workload])
        if not (isinstance(own, tuple) and isinstance(usual, tuple)):
            return 1
        ratio = (len(own) + 1) / (len(usual) + 1)  # the first launch was left out as cold
        return ratio if ratio >= _CLEARLY_MORE else 1

    def _left(self, key: Key) -> list[float]:
        """The next to be drawn is last."""
        if key not in self._undrawn:
            row = self._lookup.rows.by_key.get(key, ())
            samples = () if isinstance(row, Failure) else row
            # Seeded by the key, so neither other draws nor the row's position change the order.
            self._undrawn[key] = random.Random(f"{self._seed} {key}").sample(samples, len(samples))
        return self._undrawn[key]


def _own_table(space: Space) -> Path:
    if space.replay is None:
        raise InputError(
            f"{space.file}: the replay back end needs a table: give --replay FILE, "
            "or the key `replay`"
        )
    reading = Reading(space.file)
    with reading.at("replay"):
        return reading.path(space.replay)
