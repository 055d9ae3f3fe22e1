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
                left, [drawn] = self._left(keys[measurement.workload]), timing.samples_us
                if drawn in left:
                    del left[-1 - left[::-1].index(drawn)]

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
        return Timing((left.pop(),), metrics=metrics, warning=self._doubt(row, workload))

    def _doubt(self, row: Sequence[float], workload: int) -> str | None:
        """An imported profile has a row for each launch but the first, whatever its calls were."""
        if not self._imported:
            return None
        current = self._lookup.rows.by_key.get(
            [*self._lookup.keys_of(self.space.current)][workload]
        )
        if not isinstance(current, tuple) or len(row) <= len(current):
            return None
        if (len(row) + 1) % (len(current) + 1):
            return None
        return (
            f"{self.file}: a candidate has a multiple of current's launches; if each of its calls "
            "launches several times, its gain is false: import it again with --calls N"
        )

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
