"""Find a night's spaces and their priorities. No operator is compiled for that."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from tuner.errors import InputError
from tuner.session import history
from tuner.session.job import as_error
from tuner.session.messages import Message
from tuner.session.night.reuse import Inputs, conditions_of, reused
from tuner.session.schedule import (
    ScheduledSpace,
    priority_after,
    scheduled,
    scheduled_operator,
    with_lead,
)
from tuner.session.scheduler import SpaceResult
from tuner.session.settings import Settings
from tuner.source.outline import digest
from tuner.space.fingerprint import fingerprint
from tuner.space.index import SpaceIndex
from tuner.space.load import load_space, read_space_file
from tuner.space.workspace import space_file
from tuner.store.basis import Basis, read_basis
from tuner.store.discoveries import read_discoveries
from tuner.store.history import Night, read_nights
from tuner.store.locks import try_lock
from tuner.values import Values
from tuner.writeback.patches import records_of

_NO_MODEL = "it has plans but no modelled time, so it waits for a night with devices"


@dataclass(frozen=True)
class NightSpace:
    scheduled: ScheduledSpace
    records: Path  # the folder of its accepted record
    fingerprint: str  # for its history, if it gets no verdict
    has_basis: bool = False  # whether its files are as its last night found them
    device_only: str | None = None  # why the model cannot time it, as `discover` found
    skipped: bool = False
    is_discovered: bool = False


class NightSpaces:
    """By name: the spaces that can be read, and why each of the others cannot."""

    def __init__(
        self, names: Sequence[str | Path], settings: Settings, index: SpaceIndex, was_cut: bool
    ) -> None:
        self._settings, self._index, self._last_was_cut = settings, index, was_cut
        self._inputs, self._discoveries = Inputs(settings), cache(read_discoveries)
        found, broken = [], []
        for name in dict.fromkeys(names):
            try:
                found.append(self._read(space_file(name)))
            except Exception as error:
                broken.append((Path(name), str(as_error(error, name))))
        self.found: dict[str, NightSpace] = {}
        # A copy that kept its original's name must not take its place.
        for space in sorted(found, key=lambda s: s.scheduled.file.stem != s.scheduled.name):
            name, file = space.scheduled.name, space.scheduled.file
            if not (first := self.found.setdefault(name, space).scheduled.file).samefile(file):
                broken.append((file, f"{file}: name: {first} is also named {name!r}"))
        self.broken: dict[str, str] = {}
        for file, cause in broken:
            stem = file.name.removesuffix(".toml")
            self.broken[str(file) if stem in self.found or stem in self.broken else stem] = cause

    @contextmanager
    def at_once(self, name: str) -> Iterator[SpaceResult | None]:
        """The result of a space that needs no turn, while its lock is held."""
        space, settings = self.found[name], self._settings
        if space.skipped:
            yield SpaceResult(space.scheduled, None, None, skipped=space.device_only)
            return
        with ExitStack() as held:
            found = None
            with suppress(InputError, OSError):  # its turn will say what is wrong
                may_stand = space.has_basis and space.scheduled.capabilities.analytic
                if may_stand and (lock := try_lock(settings.results, name, False)):
                    held.enter_context(lock)
                    found = self._reused(space)
            yield found

    def _reused(self, space: NightSpace) -> SpaceResult | None:
        """The basis is read again, as another job may have had a turn since."""
        entry, basis = space.scheduled, self._standing_basis(space)
        found = basis and reused(entry, basis, self._conditions, self._settings, space.records)
        if not (found and found.offer):
            return None
        messages = [Message(logging.WARNING, text) for text in found.warnings]
        return SpaceResult(
            entry,
            found.verdict,
            None,
            locked=True,
            messages=messages,
            offer=found.offer,
            unchanged=True,
        )

    @cached_property
    def _conditions(self) -> str:
        return conditions_of(self._settings)

    def _standing_basis(self, space: NightSpace) -> Basis | None:
        basis = read_basis(self._settings.results, space.scheduled.name)
        return basis if basis and self._inputs.match(space.scheduled, basis) else None

    def _read(self, file: Path) -> NightSpace:
        settings, (text, table) = self._settings, read_space_file(file)
        if entry := scheduled_operator(file, table, settings):
            return self._operator(entry, text)
        space = load_space(file, settings.socs, settings.op_seconds)
        nights = read_nights(settings.results, space.name)
        code = history.fingerprint_digest(fingerprint(space, self._index))
        entry = self._ranked(scheduled(space, settings), nights, code, space.named(space.current))
        return NightSpace(entry, records_of(space.name, file, settings.results), code)

    def _operator(self, entry: ScheduledSpace, text: str) -> NightSpace:
        results = self._settings.results
        space = NightSpace(entry, records_of(entry.name, entry.file, results), digest(text))
        found = self._discoveries(entry.file.parent).get(entry.file.stem)
        space = replace(space, is_discovered=bool(found))
        if found and found.status == "device_only" and entry.capabilities.analytic:
            reason = f"{_NO_MODEL}: {found.reason}" if found.reason else _NO_MODEL
            # A user's edit may have taken out what the model cannot time.
            is_as_written = found.generated.splitlines() in (text.splitlines(), [])
            space = replace(space, device_only=reason, skipped=is_as_written)
            if space.skipped:
                return space
        nights, basis = read_nights(results, entry.name), self._standing_basis(space)
        last = nights[-1] if nights and basis else None
        code = (last and last.fingerprint) or ""  # the true one needs a build
        entry = self._ranked(entry, nights, code, last.current if last else {})
        return replace(space, scheduled=entry, has_basis=bool(basis))

    def _ranked(
        self, entry: ScheduledSpace, nights: Sequence[Night], code: str, current: Values
    ) -> ScheduledSpace:
        folder = self._settings.results / entry.name
        broke_off = self._last_was_cut and history.broke_off(folder, nights)
        priority = priority_after(nights, code, current, broke_off)
        if not entry.capabilities.analytic:
            priority = with_lead(priority, nights)
        return replace(entry, priority=priority)
