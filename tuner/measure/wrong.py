"""Remember a candidate that was wrong even once, so that no later luck gets it chosen."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any, Literal

from tuner.backends.protocol import Backend
from tuner.errors import InputError
from tuner.measure.code import code_of, is_unchanged
from tuner.piecewise import thresholds, values_at
from tuner.records import Candidate, Failure, Measurement, Planned, Plans, Timing
from tuner.source.outline import digest
from tuner.space.space import Space
from tuner.store.wrong import Code, WrongCandidate, read_wrong, update_wrong
from tuner.values import Values, values_text

_MAX_NAMED = 10
_WHAT = {"wrong": "was wrong", "crash": "crashed", "test": "failed the space's test"}


@dataclass
class _Device:
    """What this run has seen on one device."""

    streak: list[WrongCandidate] = field(default_factory=list)  # since its last sound run
    crashes: list[WrongCandidate] = field(default_factory=list)
    is_suspect: bool = False  # the current candidate has failed on it


class WrongCandidates:
    """Those of a space, from all runs on this code. One thread at a time may add to them."""

    def __init__(
        self, backend: Backend[Any], file: Path, original: Candidate, current: Plans | None
    ) -> None:
        """`current` is the op's plans for the current candidate."""
        self._backend, self._file, self._original = backend, file, original
        self._space = space = backend.space
        self._workloads = [digest([w.fields, w.soc]) for w in space.workloads]
        held = (v for v in read_wrong(file) if is_unchanged(v.code, space))
        self._known = [wrong for version in held for wrong in version.candidates]
        self.on_retrial: Candidate | None = None  # one whose runs count though it is remembered
        self._op_plans = {space.current: current}
        self._printed: dict[Candidate, dict[str, str]] = defaultdict(dict)
        self._devices: dict[str | None, _Device] = defaultdict(_Device)

    def on(self, backend: Backend[Any]) -> "WrongCandidates":
        """For the same space with other workloads. They share one file."""
        return WrongCandidates(backend, self._file, self._original, None)

    def warnings(self) -> list[str]:
        latest = self._known[: -_MAX_NAMED - 1 : -1]
        texts = [story_of(wrong) for wrong in latest]
        if more := len(self._known) - len(latest):
            texts.append(f"{more:,} more failed in earlier runs")
        texts[-1:] = [f"{text}; delete the file to try again" for text in texts[-1:]]
        current = [w for w in self._known if self._has_values(self._space.current, w)]
        return [
            *(f"{self._file}: not chosen until its code changes: {text}" for text in texts),
            *(f"{self._file}: the current candidate {_story(wrong)}" for wrong in current[:1]),
        ]

    def overlook_tests(self) -> None:
        """For this command alone, as the user has allowed a winner that fails the test."""
        self._known = [wrong for wrong in self._known if wrong.kind != "test"]

    def refusal(self, planned: Planned) -> Failure | None:
        """Why a candidate is not even measured. The original is, as it is a reference too."""
        if self._space.tree or self._known:
            self._op_plans[planned.candidate] = planned.plans
        return None if planned.candidate == self._original else self._failure(planned.candidate)

    def objection(self, measurement: Measurement, timing: Timing) -> Failure | None:
        """Why a run does not count though it looks right. A printed plan is known only now."""
        workload = self._workloads[measurement.workload]
        if timing.plan:
            self._printed[measurement.candidate][workload] = timing.plan
        again = measurement.candidate == self.on_retrial
        return None if again else self._failure(measurement.candidate, workload)

    def note(self, measurement: Measurement) -> None:
        """Remember its candidate at once, unless the device may be to blame."""
        device, fault = self._devices[measurement.device], measurement.fault
        if isinstance(measurement.outcome, Timing):
            self._update(added=[w for w in device.streak if w in device.crashes])
            device.streak.clear()
        elif fault and measurement.candidate == self._space.current:
            garbled = device.streak[1:] if fault.kind == "wrong" else []
            self._update(removed=[*garbled, *device.crashes])
            self._devices[measurement.device] = _Device(is_suspect=True)
        elif fault and (
            fault.kind == "wrong" or (fault.kind == "crash" and not device.is_suspect)
        ):
            workload = self._workloads[measurement.workload]
            if wrong := self._new(measurement.candidate, fault.kind, fault, workload):
                device.crashes += [wrong] * (wrong.kind == "crash")
                # A crash that follows another waits for a sound run, which shows the device lives.
                self._update(added=[] if wrong.kind == "crash" and device.streak else [wrong])
                device.streak.append(wrong)

    def note_killer(self, candidate: Candidate, failure: Failure) -> None:
        """`failure` is that of the device that it stopped."""
        cause = replace(failure, cause="it made a device stop working", transient=False)
        if wrong := self._new(candidate, "crash", cause, None):
            self._update(added=[replace(wrong, plans={})])

    def relatives(self, candidate: Candidate) -> list[tuple[Candidate, WrongCandidate]]:
        """Wrong ones whose change holds all of this one's, or is a part of it. Nearest first."""
        space, found = self._space, []
        current = space.named(space.current)
        change = space.named(candidate).items() - current.items()
        for wrong in (wrong for wrong in self._known if wrong.kind == "wrong"):
            values = {key: wrong.values.get(key, now) for key, now in current.items()}
            theirs = values.items() - current.items()
            if theirs and (theirs < change or change < theirs):
                found.append((len(theirs ^ change), tuple(values.values()), wrong))
        return [(other, wrong) for _, other, wrong in sorted(found, key=lambda row: row[0])]

    def workload_of(self, wrong: WrongCandidate) -> int | None:
        return self._workloads.index(wrong.workload) if wrong.workload in self._workloads else None

    def note_test(self, candidate: Candidate, failure: Failure) -> None:
        if failure.kind == "crash" and (wrong := self._new(candidate, "test", failure, None)):
            self._update(added=[wrong])

    @cached_property
    def _code(self) -> Code:
        return code_of(self._backend)

    def _new(
        self,
        candidate: Candidate,
        kind: Literal["wrong", "crash", "test"],
        failure: Failure,
        workload: str | None,
    ) -> WrongCandidate | None:
        if failure.transient or not (self._space.tree and failure.log):
            return None
        if self._failure(candidate, workload):
            return None
        # A run that times all workloads may have failed on any of them.
        suspects = [workload] if workload and not self._backend.times_all else self._workloads
        plans = self._plans(candidate, suspects)
        run = Path(failure.log).parents[1].name
        values = self._space.named(candidate)
        return WrongCandidate(values, kind, failure.cause, run, workload, plans)

    def _update(
        self, added: Iterable[WrongCandidate] = (), removed: Iterable[WrongCandidate] = ()
    ) -> None:
        new = [wrong for wrong in added if wrong not in self._known]
        gone = [wrong for wrong in removed if wrong in self._known]
        if new or gone:
            self._known = [wrong for wrong in (*self._known, *new) if wrong not in gone]
            update_wrong(self._file, self._code, new, gone)

    def _failure(self, candidate: Candidate, workload: str | None = None) -> Failure | None:
        for wrong in self._known if candidate != self._space.current else ():
            elsewhere = wrong.workload != workload and wrong.workload in self._workloads
            if candidate == self._original and elsewhere:
                continue  # there it is still a reference
            if self._has_values(candidate, wrong):
                cause = f"it {_story(wrong)}"
            elif self._has_plans(candidate, wrong) and not self._has_plans(
                self._space.current, wrong
            ):
                cause = f"it has the plan of {values_text(wrong.values)}, which {_story(wrong)}"
            else:
                continue
            return Failure("crash" if wrong.kind == "crash" else "wrong", cause)
        return None

    def _has_values(self, candidate: Candidate, wrong: WrongCandidate) -> bool:
        """The space may have gained or lost a constant since."""
        pairs = zip(self._space.keys, candidate, strict=True)
        same = [wrong.values[key] == value for key, value in pairs if key in wrong.values]
        return bool(same) and all(same)

    def _has_plans(self, candidate: Candidate, wrong: WrongCandidate) -> bool:
        return bool(wrong.plans) and self._plans(candidate, wrong.plans) == wrong.plans

    def _plans(self, candidate: Candidate, workloads: Iterable[str]) -> dict[str, str]:
        """Digests of the plans that are known: the printed one, or else the op's."""
        planned = dict(zip(self._workloads, self._op_plans.get(candidate) or (), strict=False))
        known = planned | self._printed.get(candidate, {}) if self._space.use_cache else {}
        return {key: digest(known[key]) for key in workloads if key in known}


def refuse_if_wrong(file: Path, space: Space, values: Values) -> None:
    """For a stored verdict, whose winner a later run may have seen to be wrong.

    A rule is refused for any of its pieces, unless the source has those values already.
    """
    held = [*map(space.named, space.pieces(space.current))]
    pieces = (values_at(values, size) for size in (*thresholds([*values.values()]), inf))
    refused = [values, *(piece for piece in pieces if piece not in held)]
    for version in read_wrong(file):
        for wrong in version.candidates:
            is_fault = wrong.values in refused and wrong.kind != "test"
            if is_fault and is_unchanged(version.code, space):
                raise InputError(f"{file}: {story_of(wrong)}; its verdict is refused")


def story_of(wrong: WrongCandidate) -> str:
    return f"{values_text(wrong.values)} {_story(wrong)}"


def _story(wrong: WrongCandidate) -> str:
    return f"{_WHAT[wrong.kind]} in run {wrong.run}: {wrong.cause}"
