"""Which of an operator's tests are for each family of chips, and how they end there."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tuner.errors import InputError
from tuner.plan.ascendc.host import Host
from tuner.plan.ascendc.records import Definition, Platform
from tuner.plan.ascendc.sources import host_target, is_for
from tuner.plan.ascendc.suites.inputs import workloads_of
from tuner.plan.ascendc.suites.program import CaseProgram
from tuner.plan.ascendc.suites.trees import SuiteTrees
from tuner.plan.cpp.trees import Trees
from tuner.plan.tiling_tests import CaseResult, SuiteResult
from tuner.records import Fields


class Suites:
    """An operator's `TilingTests`, by family. `platforms` are all that it is built for."""

    def __init__(
        self,
        trees: Trees,
        definition: Definition,
        platforms: Sequence[Platform],
        host: Callable[[Platform], Host],
    ) -> None:
        self.trees, self.definition, self.host = SuiteTrees(trees), definition, host
        first = {platform.family: platform for platform in reversed(platforms)}
        self.by_family = {family: Suite(self, platform) for family, platform in first.items()}

    @cached_property
    def files(self) -> list[Path]:
        return self.trees.tiling_tests(self.definition.type)


class Suite:
    """Nothing is built before it is needed."""

    def __init__(self, suites: Suites, platform: Platform) -> None:
        self._suites, self._trees, self._platform = suites, suites.trees, platform
        self._unchanged: dict[Path, list[CaseResult] | str] = {}

    @cached_property
    def files(self) -> Mapping[Path, bytes]:
        trees = self._trees
        included = (file for program in self._programs.values() for file in program.included)
        own = (
            file for file in included if trees.is_in_tests(file) and not trees.is_replaced(file)
        )
        return {file: trees.read(file) for file in own}

    def run(self, changed: Mapping[Path, bytes]) -> SuiteResult:
        cases, not_run = [], {}
        for file in self._programs:
            results = self._results(file, changed) if changed else self._before(file)
            if isinstance(results, list):
                cases += [case for case in results if not self._is_others(file, case)]
            elif not self._is_all_others(file):
                not_run[file] = results
        return SuiteResult(tuple(cases), not_run)

    def inputs(self) -> Sequence[Fields]:
        calls = []
        for program in self._programs.values():
            with suppress(InputError):
                calls += program.calls(self._suites.host(self._platform).objects({}))
        return workloads_of(calls, self._suites.definition, self._platform.chip)

    def _results(self, file: Path, changed: Mapping[Path, bytes]) -> list[CaseResult] | str:
        try:
            host = self._suites.host(self._platform).objects(changed)
            return self._programs[file].results(changed, host)
        except InputError as error:
            return str(error)

    def _before(self, file: Path) -> list[CaseResult] | str:
        if file not in self._unchanged:
            self._unchanged[file] = self._results(file, {})
        return self._unchanged[file]

    def _passing(self, file: Path) -> set[str]:
        results = self._before(file)
        return set() if isinstance(results, str) else {c.name for c in results if not c.failures}

    def _sharing(self, file: Path) -> list["Suite"]:
        suites = self._suites.by_family.values()
        return [suite for suite in suites if suite is not self and file in suite._programs]

    def _is_others(self, file: Path, case: CaseResult) -> bool:
        """A file may serve several families. A case is for those on which it passes, if any."""
        if not (others := self._sharing(file)) or case.name in self._passing(file):
            return False
        return any(case.name in other._passing(file) for other in others)

    def _is_all_others(self, file: Path) -> bool:
        others = self._sharing(file) if isinstance(self._before(file), str) else []
        return any(other._passing(file) for other in others)

    @cached_property
    def _programs(self) -> dict[Path, CaseProgram]:
        """Those whose folders are for no other family."""
        trees, platform = self._trees, self._platform
        target = host_target(platform.family)
        files = (f for f in self._suites.files if is_for(trees, f, target, platform.family))
        return {file: CaseProgram(trees, file, platform) for file in files}
