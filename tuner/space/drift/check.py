"""Whether a space's port has drifted from its C++. It costs nothing unless that is at hand."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from tuner.errors import InputError, OutOfTime, TunerError
from tuner.plan.load import is_compiled
from tuner.records import Candidate
from tuner.source import languages
from tuner.space.candidates import Candidates
from tuner.space.reading import shortened
from tuner.space.space import Space

if TYPE_CHECKING:
    from tuner.space.drift.comparison import Comparison

_OTHER_CANDIDATES = 2

_log = logging.getLogger(__name__)


class Drift(NamedTuple):
    """`unbuilt` C++ does not compile here. `unmatched` C++ does, and could not be compared."""

    status: Literal["none", "found", "unbuilt", "unmatched"]
    text: str


class DriftCheck:
    def __init__(self, space: Space) -> None:
        self._space, self._folder = space, _operator_of(space)
        self._to_warn_of = {"found", "unmatched"}

    def at(self, candidates: Iterable[Candidate]) -> Drift | None:
        """At the current values, and then at these. None if no C++ is at hand."""
        if self._folder is None:
            return None
        where = f"its C++ in {shortened(self._folder)}"
        unchecked = f"the port is not compared with {where}"
        if isinstance(comparison := self._comparison, str):
            return Drift("unbuilt", f"{unchecked}, which is not built here: {comparison}")
        try:
            every = dict.fromkeys([self._space.current, *candidates])
            if found := next(filter(None, map(comparison.difference, every)), None):
                return Drift("found", f"the port has drifted from {where}: {found}")
        except OutOfTime:
            return Drift("unmatched", f"{unchecked}: the time ran out")
        except TunerError as error:
            return Drift("unmatched", f"{unchecked}: {error}")
        if cause := comparison.unregistered:
            return Drift("unmatched", f"{unchecked} on every SoC: {cause}")
        return Drift("none", f"the port agrees with {where} on {comparison.count:,} plans")

    def at_some_values(self) -> Drift | None:
        others: list[Candidate] = []
        if self._folder and not isinstance(self._comparison, str):
            with suppress(InputError):  # a run says so
                others = [*islice(Candidates(self._space).in_random_order(0), _OTHER_CANDIDATES)]
        return self.at(others)

    def warn(self, chosen: Candidate | None = None) -> None:
        """Once for a run: before its search, or else of the values that it has chosen."""
        drift = self.at([chosen]) if chosen else self.at_some_values()
        if drift and drift.status in self._to_warn_of:
            self._to_warn_of.remove(drift.status)
            _log.warning("%s: %s", self._space.name, drift.text)

    @cached_property
    def _comparison(self) -> "Comparison | str":
        from tuner.space.drift.comparison import Comparison  # the compiler's side loads slowly

        assert self._folder is not None
        try:
            return Comparison(self._space, self._folder)
        except TunerError as error:
            return str(error).partition("\n")[0]


def _operator_of(space: Space) -> Path | None:
    """The Ascend C operator that holds most of a port's twins."""
    if space.op is None or space.op.is_compiled:
        return None
    files = (site.file.resolve() for site in space.sites if languages.is_cpp(site.file))
    folders = (next(filter(is_compiled, file.parents), None) for file in files)
    counts = Counter(filter(None, folders))
    return max(counts, key=counts.__getitem__, default=None)
