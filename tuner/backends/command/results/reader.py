"""Give each workload its own case among those that a run printed."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from tuner.backends.command import fileless
from tuner.backends.command.process import Ran
from tuner.backends.command.results.lines import read_lines
from tuner.backends.command.results.pattern import read_pattern
from tuner.backends.command.results.rows import Row, Unusable, timing_of
from tuner.backends.command.results.tools import read_json
from tuner.backends.command.words import run_key
from tuner.errors import first_few
from tuner.records import Candidate, Failure, Timing, socs_of
from tuner.space.schema import PLACEHOLDER
from tuner.space.space import Space
from tuner.values import spelt

Cases = Mapping[str, Sequence[Row]]
Rename = Callable[[str], str]
"""Takes the folders of one build out of a name."""

_MAX_NAMED = 5
_NO_TIME = "it has no time"


class Reader:
    """Reads the runs of one space. One under a profiler is not `timed` by what it prints."""

    def __init__(self, space: Space, timed: bool = True) -> None:
        assert space.command is not None
        self._space, self._command = space, space.command
        self._foreign = bool(self._command.output or self._command.pattern)
        self._timed_by_lines = timed and not self._foreign
        keys = ("check", "plan", *(metric.name for metric in space.metrics))
        self._line_keys = [key for key in keys if key not in self._command.groups]
        # Its cases are the commands that `run` lists, and their names are the commands' texts.
        self._is_hyperfine = self._command.output == "hyperfine"
        runs = (run_key(self._command.run, space.defaults, w) for w in space.workloads)
        self.times_all = (
            self._command.names_workloads
            and len(space.workloads) > 1 >= len(socs_of(space.workloads))
            and len(set(runs)) == 1
        )

    def timing(
        self, ran: Ran, workload: int, candidate: Candidate, rename: Rename = str
    ) -> Timing | Failure:
        indices = range(len(self._space.workloads)) if self.times_all else [workload]
        try:
            cases, common = self._read(ran, rename)
            names = self._names(indices, cases, candidate)
            timings = {n: self._timing_of(name, cases, common) for n, name in names.items()}
        except Unusable as error:
            return replace(error.failure, output=ran.output)
        warning = next((timing.warning for timing in timings.values() if timing.warning), None)
        return replace(timings.pop(workload), output=ran.output, warning=warning, others=timings)

    def cases(self, ran: Ran, rename: Rename) -> dict[str, str | None] | Failure:
        """Each case's name, and why the program skipped it, if it did."""
        try:
            cases, _ = self._read(ran, rename)
        except Unusable as error:
            return replace(error.failure, output=ran.output)
        return {name: _why_skipped(rows) for name, rows in cases.items()}

    def _read(self, ran: Ran, rename: Rename) -> tuple[Cases, list[Row]]:
        """The rows of each case, and those that are common to all."""
        stdout, stderr = (
            data.decode("utf-8-sig", "backslashreplace") for data in (ran.stdout, ran.stderr)
        )
        rows = [read_lines(stdout, self._line_keys, self._timed_by_lines)]
        if self._command.output:
            rows += read_json(self._command.output, stdout)
        elif self._command.pattern:
            rows += read_pattern(self._command.pattern, (stdout, stderr))
        cases = defaultdict[str, list[Row]](list)
        for row in rows:
            if row.name is not None:
                cases[rename(row.name)].append(row)
        return dict(cases), [row for row in rows if row.name is None]

    def _timing_of(self, name: str | None, cases: Cases, common: Sequence[Row]) -> Timing:
        if name is None:
            return timing_of(common, self._space.metrics, self._foreign)
        try:
            if not any(row.times_us or row.failure for row in cases[name]):
                raise Unusable(_NO_TIME)
            return timing_of([*common, *cases[name]], self._space.metrics, condensed=True)
        except Unusable as error:
            raise Unusable(f"{name:.200}: {error.failure.cause}", error.failure.kind) from None

    def _names(
        self, indices: Sequence[int], cases: Cases, candidate: Candidate
    ) -> Mapping[int, str | None]:
        """The case of each of these workloads."""
        if not self._command.names_workloads:
            return dict.fromkeys(indices)
        wanted = [workload.fields.get("name") for workload in self._space.workloads]
        if self._is_hyperfine and not self._space.lists_workloads:
            found = dict.fromkeys(wanted)
            if len(found) == len(cases) and found.keys() != cases.keys():
                by_place = dict(zip(found, cases, strict=True))
                return {n: by_place[wanted[n]] for n in indices}
        elif self._is_hyperfine and len(cases) == 1 and "name" in self._command.named("run"):
            return {n: _only(cases) for n in indices}
        names = {
            n: _only(cases)
            if wanted[n] is None
            else self._case(spelt(wanted[n]), cases, candidate)
            for n in indices
        }
        takers: dict[str, object] = {}
        for n, name in names.items():
            if (first := takers.setdefault(name, wanted[n])) != wanted[n]:
                raise Unusable(f"the workloads {first} and {wanted[n]} are both its case {name!r}")
        return names

    def _case(self, wanted: str, cases: Cases, candidate: Candidate) -> str:
        values = fileless.values_of(self._space, candidate)
        name = re.sub(PLACEHOLDER, lambda key: spelt(values.get(key[1], key[0])), wanted)
        if name in cases:
            return name
        found = [case for case, rows in cases.items() if rows[0].alias == name]
        if not found and self._is_hyperfine:
            found = [*filter(self._with_new_values(name, candidate).fullmatch, cases)]
        if len(found) == 1:
            return found[0]
        if found:
            raise Unusable(f"the workload {name!r} could be any of its cases {_some(found)}")
        near = get_close_matches(name, cases, _MAX_NAMED)
        hint = f"the nearest: {_some(near)}" if near else f"it has {_some([*cases])}"
        raise Unusable(f"its output has no case {name!r}; {hint}")

    def _with_new_values(self, name: str, candidate: Candidate) -> re.Pattern[str]:
        """Matches a name in which any of the current values has become the candidate's."""
        space = self._space
        old, new = (fileless.values_of(space, each) for each in (space.current, candidate))
        forms = defaultdict[str, list[str]](list)
        for key in old:
            if old[key] != new[key] and (text := spelt(old[key])):
                forms[text] += map(re.escape, (text, spelt(new[key])))
        values = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
        parts = re.split(f"({values})", name) if forms else [name]
        return re.compile(
            "".join(f"(?:{'|'.join(forms.get(part, [re.escape(part)]))})" for part in parts)
        )


def _only(cases: Cases) -> str:
    if len(cases) > 1:
        raise Unusable(f"its output has the cases {_some([*cases])}; give each workload a `name`")
    return next(iter(cases))


def _why_skipped(rows: Sequence[Row]) -> str | None:
    if not any(row.times_us or row.failure for row in rows):
        return _NO_TIME
    return next((row.failure.cause for row in rows if row.failure and row.skipped), None)


def _some(names: Sequence[str]) -> str:
    return first_few([f"{name!r:.100}" for name in names], _MAX_NAMED)
