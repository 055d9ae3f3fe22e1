"""What has failed in a run so far, and whether that speaks against a device or a candidate."""

import logging
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import comb
from threading import RLock

from tuner.records import Candidate, Failure, Job, JobResult, Measurement, Stage, Timing
from tuner.space.space import Space

_MAX_STRIKES, _MAX_STRIKES_EVER = 2, 3  # stops of a device that a candidate may be present at
_RUNS_TO_CLEAR = 3  # sound ones, each with a sound run after it, that make a strike look chance
_MIN_CHANCE = 0.01  # that a candidate as sound as the current one would have failed so often
_MAX_INQUIRIES = 3  # in a stage
_NUMBER = re.compile(r"(?<!status )\b0x[\da-fA-F]+|(?<!status )(?<!\d)\d+")

_log = logging.getLogger(__name__)


def symptom(failure: Failure) -> Hashable:
    """The same for failures that differ only in numbers, but for the exit status."""
    return failure.kind, "" if failure.kind == "timeout" else _NUMBER.sub("0", failure.cause)


class FaultHistory:
    """Counts the current candidate's flakes, and strikes for those that ran as a device died."""

    def __init__(self, space: Space) -> None:
        self.proven: set[Hashable] = set()  # the current candidate's builds that ran, and where
        self.padding_works = False  # whether the current candidate has run with some
        self._space, self._lock = space, RLock()
        self._worked: dict[Candidate, list[int]] = {}  # on these workloads
        self._runs: Counter[Candidate] = Counter()
        self._failures: Counter[tuple[Candidate, Hashable]] = Counter()  # by symptom
        self._inquiries: set[tuple[Stage, Hashable]] = set()
        self._strikes: Counter[Candidate] = Counter()
        self._strikes_ever: Counter[Candidate] = Counter()
        self._sound_runs: Counter[Candidate] = Counter()  # since its last strike
        # For each device that works: its last sound run, and the failures of others since.
        self._recent: dict[str | None, list[Measurement]] = {}
        self._last_suspects: dict[str, Sequence[Candidate]] = {}

    def recall(self, history: Iterable[JobResult]) -> None:
        """Take in what was logged before the run was resumed."""
        for result in history:
            for position, taken in enumerate(result):
                self._add(taken)
                sound = taken.candidate == self._space.current and not taken.fault
                self.padding_works |= sound and bool(taken.layout)
                for candidate in taken.suspects:
                    # A suspect's own failure is logged only once it is blamed.
                    failed = any(m.fault and m.candidate == candidate for m in result[:position])
                    self.strike(candidate, blame=failed)
                    self._last_suspects[taken.device or ""] = taken.suspects
        self._recent.clear()  # no device is known to work now

    def add(self, measurements: Iterable[Measurement]) -> None:
        with self._lock:
            for taken in measurements:
                self._add(taken)
                self._runs[taken.candidate] += 1
                if taken.fault and taken.candidate != self._space.current:
                    self._failures[taken.candidate, symptom(taken.fault)] += 1

    def worked_on(self, candidate: Candidate) -> Sequence[int]:
        return self._worked.get(candidate, ())

    def flaked(self, device: str, failure: Failure) -> None:
        """The current candidate failed with no failure before it, and then worked again."""
        with self._lock:
            self._failures[key := (self._space.current, symptom(failure))] += 1
            if self._failures[key] == 1:
                _log.warning(
                    "%s: the current constants failed on device %s and then worked again, so runs "
                    "that fail alike are repeated: %s",
                    self._space.name,
                    device,
                    failure,
                )

    def is_flake(self, candidate: Candidate, failure: Failure) -> bool:
        """Whether the current candidate fails alike, and about as often: Fisher's exact test."""
        with self._lock:
            current, kind = self._space.current, symptom(failure)
            own, flakes = self._failures[candidate, kind], self._failures[current, kind]
            runs, others = self._runs[candidate], self._runs[current]
        total = own + flakes
        ways = sum(comb(runs, n) * comb(others, total - n) for n in range(own, total + 1))
        return flakes > 0 and (own == 1 or ways / comb(runs + others, total) >= _MIN_CHANCE)

    def may_inquire(self, stage: Stage, failure: Failure) -> bool:
        """Whether to spend runs on seeing if the device has this symptom. Once a stage will do."""
        with self._lock:
            key, so_far = (stage, symptom(failure)), sum(s == stage for s, _ in self._inquiries)
            if key in self._inquiries or so_far >= _MAX_INQUIRIES:
                return False
            self._inquiries.add(key)
            return True

    def stopped(self, device: str) -> list[Measurement]:
        """A device no longer works. Gives the other candidates' last runs there, only once."""
        with self._lock:
            recent = [
                m for m in self._recent.pop(device, ()) if m.candidate != self._space.current
            ]
            if recent:
                self._last_suspects[device] = [*dict.fromkeys(m.candidate for m in recent)]
            return recent

    def last_suspects(self, device: str) -> Sequence[Candidate]:
        return self._last_suspects.get(device, ())

    def strike(self, candidate: Candidate, blame: bool = False) -> None:
        with self._lock:
            self._strikes[candidate] += _MAX_STRIKES if blame else 1
            self._strikes_ever[candidate] += 1
            self._sound_runs[candidate] = 0

    def is_suspect(self, candidate: Candidate) -> bool:
        return self._strikes[candidate] > 0

    def is_blamed(self, candidate: Candidate) -> bool:
        strikes, ever = self._strikes[candidate], self._strikes_ever[candidate]
        return strikes >= _MAX_STRIKES or ever >= _MAX_STRIKES_EVER

    def blamed(self, job: Job) -> Measurement | None:
        """The failure of a candidate that is not to run again, if the job has one."""
        for candidate, index in job:
            if self.is_blamed(candidate):
                failure = Failure("crash", "it made a device stop working, so it is not run again")
                return Measurement(candidate, index, None, failure)
        return None

    def _add(self, taken: Measurement) -> None:
        recent = self._recent.get(taken.device)
        if isinstance(taken.outcome, Timing):
            if taken.workload not in (worked := self._worked.setdefault(taken.candidate, [])):
                worked.append(taken.workload)
            if recent and len(recent) == 1 and not self.is_blamed(before := recent[0].candidate):
                self._sound_runs[before] += 1
                if self._sound_runs[before] >= _RUNS_TO_CLEAR:
                    del self._strikes[before]
            self._recent[taken.device] = [taken]
            if taken.candidate == self._space.current:
                self._last_suspects.pop(taken.device or "", None)
        elif recent and taken.fault:
            recent.append(taken)
