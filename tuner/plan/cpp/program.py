"""A program that runs with any values of its constants, compiled as seldom as possible."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.piecewise import is_rule, pieces_of
from tuner.plan.cpp import batch
from tuner.plan.cpp.compiler import in_parallel
from tuner.plan.cpp.includes import Recipe
from tuner.plan.cpp.linking import Linker
from tuner.plan.planner import Values
from tuner.records import Failure, Site
from tuner.source import edit
from tuner.source.runtime_constants import RuntimeConstant, read_at_runtime
from tuner.values import Value

_RUNTIME_VALUES = range(2**31)  # any other may give its literal another type


class _Build(NamedTuple):
    read: tuple[Site, ...]  # at start-up
    written: tuple[tuple[Site, Value], ...]


class Program:
    """Raises `BuildError` if the source as it stands does not build."""

    def __init__(self, recipe: Recipe) -> None:
        self.linker = Linker(recipe)
        self._built: dict[_Build, Path | Failure] = {_Build((), ()): self.linker.link({})}
        self.files = self.linker.files
        self._current: dict[Site, Value | None] = {}  # None if it is in no file of this program
        self._read: tuple[Site, ...] = ()
        self._tried: set[Site] = set()
        self._readable: dict[Site, bool] = {}

    def run(self, jobs: Sequence[tuple[Values, Sequence[str]]], seconds: float) -> list[list[Any]]:
        """For each job, a reply or a `Failure` for each of its requests."""
        changes = [self._changes(values) for values, _ in jobs]
        moved = {site for changed in changes for site in changed}
        if any(map(self._is_readable, moved - self._tried)):
            named = dict.fromkeys(site for values, _ in jobs for site in values)
            self._choose_read([*filter(self._is_readable, named)], jobs[0][1], seconds)

        numbers = defaultdict(list)
        for number, changed in enumerate(changes):
            numbers[self._build_for(changed)].append(number)
        if len(new := [build for build in numbers if build not in self._built]) > 1:
            with in_parallel() as pool:
                list(pool.map(self._executable, new))
        replies: list[list[Any]] = [[]] * len(jobs)
        for build, group in numbers.items():
            answered = self._run(build, [(changes[n], jobs[n][1]) for n in group], seconds)
            for number, reply in zip(group, answered, strict=True):
                replies[number] = reply
        return replies

    @property
    def builds(self) -> int:
        return len(self._built)

    def _changes(self, values: Values) -> dict[Site, Value]:
        for site in values.keys() - self._current.keys():
            data = self.files.get(site.file)
            self._current[site] = None if data is None else edit.locate(site, data)[1].value
        return {s: value for s, value in values.items() if self._current[s] not in (None, value)}

    def _is_readable(self, site: Site) -> bool:
        """Only an integer can be read at start-up, and no template's argument."""
        if site not in self._readable:
            argument = re.compile(rb"<[\w:, ]*\b%s *>" % re.escape(site.name).encode())
            texts = (data for data in self.files.values() if site.name.encode() in data)
            is_argument = not site.at and any(map(argument.search, texts))
            self._readable[site] = type(self._literal(site)) is int and not is_argument
        return self._readable[site]

    def _build_for(self, changed: Values) -> _Build:
        written = {
            site: value
            for site, value in changed.items()
            if site not in self._read or not self._can_read(site, value)
        }
        # A rule that the source holds stays, unless a value is read in its place.
        plain = (s for s in self._read if s in changed or not is_rule(self._current[s] or 0))
        read = tuple(site for site in plain if site not in written) if changed else ()
        return _Build(read, tuple(sorted(written.items(), key=repr)))

    def _can_read(self, site: Site, value: Value) -> bool:
        if isinstance(value, str) or value not in _RUNTIME_VALUES:
            return False
        return not edit.locate(site, self.files[site.file])[0].misfit(value)

    def _literal(self, site: Site) -> Value | None:
        """Its current value, or the last piece of its rule."""
        return None if (current := self._current[site]) is None else pieces_of(current)[-1].value

    def _without_rules(self, sites: Sequence[Site]) -> tuple[tuple[Site, Value], ...]:
        return tuple((s, self._integer(s)) for s in sites if is_rule(self._current[s] or 0))

    def _choose_read(self, sites: Sequence[Site], requests: Sequence[str], seconds: float) -> None:
        """Read as many at start-up as compile so, and give the answers of the plain build."""
        plain = cache(lambda build: self._run(build, [({}, requests)], seconds))
        new = [site for site in sites if site not in self._tried]
        self._tried.update(new)

        def take(more: Sequence[Site]) -> None:
            build = _Build((*self._read, *more), ())
            expected = plain(_Build((), self._without_rules(build.read)))
            if self._run(build, [({}, requests)], seconds) == expected:
                self._read = build.read
            elif half := len(more) // 2:
                take(more[:half])
                take(more[half:])

        take(new)

    def _run(
        self, build: _Build, jobs: Sequence[tuple[Values, Sequence[str]]], seconds: float
    ) -> list[list[Any]]:
        if isinstance(executable := self._executable(build), Failure):
            return [[executable] * len(requests) for _, requests in jobs]
        current = [(_variable(n), site, self._integer(site)) for n, site in enumerate(build.read)]
        sent = [
            ({name: int(values.get(site, value)) for name, site, value in current}, requests)
            for values, requests in jobs
        ]
        return batch.run(executable, sent, seconds)

    def _executable(self, build: _Build) -> Path | Failure:
        known = self._built.get(build)
        if known is None or (isinstance(known, Path) and not known.exists()):  # or it was evicted
            try:
                known = self.linker.link(self._sources(build), static=bool(build.read))
            except InputError as error:
                known = Failure("build", str(error))
            self._built[build] = known
        return known

    def _sources(self, build: _Build) -> Mapping[Path, bytes]:
        files = edit.among(self.files, (*build.written, *self._without_rules(build.read)))
        read = [
            RuntimeConstant(site, _variable(number), (self._integer(site),) * 2)
            for number, site in enumerate(build.read)
        ]
        return files | read_at_runtime(files, read) if read else files

    def _integer(self, site: Site) -> int:
        return int(self._literal(site) or 0)


def _variable(number: int) -> str:
    return f"TUNER_CONSTANT_{number}"
