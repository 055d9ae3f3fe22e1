"""An operator's source of workloads, on any of its SoCs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from tuner import socs
from tuner.ascend.launch import Launch
from tuner.plan.ascendc.builds import Builds
from tuner.plan.ascendc.defaults import Defaults
from tuner.plan.ascendc.generated import choice, completion, forms
from tuner.plan.ascendc.generated.axes import axes_of
from tuner.plan.ascendc.generated.current import Accepted, Current
from tuner.plan.ascendc.generated.pool import pool_of
from tuner.plan.ascendc.generated.seeds import accepted, find_seeds
from tuner.plan.ascendc.platforms import PlatformFields
from tuner.plan.ascendc.records import Definition, Platform
from tuner.plan.ascendc.workloads import WorkloadFields
from tuner.plan.planner import Scaling
from tuner.plan.tiling_tests import TilingTests
from tuner.records import Fields, Workload


class Generator:
    def __init__(
        self,
        folder: Path,
        definition: Definition,
        builds: Builds,
        tests: Callable[[Sequence[Workload]], Sequence[TilingTests]],
    ) -> None:
        self._folder, self._definition, self._builds = folder, definition, builds
        self._tests, self._defaults = tests, Defaults(definition)
        self._platforms, self._signature = PlatformFields(definition), WorkloadFields(definition)
        self._seeds: dict[Platform, list[Accepted]] = {}

    def generated(self, soc: str | None, platform: Fields) -> list[Fields]:
        current = self._current(soc, platform)
        return choice.choose([current], pool_of(current, [], self._seeds_of(current)), ())

    def pool(self, soc: str, seeds: Sequence[Fields]) -> list[Fields]:
        current = self._current(soc)
        return pool_of(current, accepted(current, map(_bare, seeds)), self._seeds_of(current))

    def chosen(
        self, names: Sequence[str], pool: Sequence[Fields], first: Sequence[Fields]
    ) -> list[Fields]:
        return choice.choose([*map(self._current, names)], pool, first)

    def usable(
        self, names: Sequence[str], workloads: Sequence[Fields], others: Sequence[Fields]
    ) -> list[int]:
        """The indices of those that are planned and not unsafe, and counted if `others` are."""
        checked = [self._signature.check(_bare(fields)) for fields in others]
        return choice.usable([*map(self._current, names)], workloads, checked)

    def scalings(self, workload: Workload) -> list[Scaling]:
        [axes] = axes_of(self._current(workload.soc, workload.platform), [workload.fields])
        return [Scaling(axis.length, partial(axis.at, workload.fields)) for axis in axes]

    def in_other_dtypes(self, workload: Workload) -> list[Fields]:
        current = self._current(workload.soc, workload.platform)
        if not (current.config.inputs and (call := current.call(workload.fields))):
            return []
        config, own = current.config, forms.dtype_of(call, current.config)
        others = (dtype for dtype in forms.dtypes_of(config) if dtype != own)
        return [forms.in_dtype(workload.fields, config, dtype) for dtype in others]

    def completed(self, launch: Launch, soc: str, given: Fields) -> Fields | None:
        """With the attributes and values that a profile lacks. None if the tiling takes none."""
        current = self._current(soc)
        return completion.completed(current, launch, given, partial(self._seeds_of, current))

    def shortest(self, fields: Fields, soc: str) -> Fields:
        """The same for two ways of writing one workload."""
        return forms.shortest(self._current(soc), self._signature.check(_bare(fields)))

    def _current(self, soc: str | None, platform: Fields | None = None) -> Current:
        record = self._platforms.record(soc, platform or (socs.platform_of(soc) if soc else {}))
        return Current(self._definition, self._builds, self._defaults, record)

    def _seeds_of(self, current: Current) -> list[Accepted]:
        def tested() -> list[Fields]:
            suites = self._tests([Workload("", {}, platform.soc, {})])
            return [fields for suite in suites for fields in suite.inputs()]

        if (platform := current.platform) not in self._seeds:
            self._seeds[platform] = find_seeds(current, self._folder, tested)
        return self._seeds[platform]


def _bare(fields: Fields) -> Fields:
    """Without what only a space reads, such as `weight`."""
    return {key: fields[key] for key in WorkloadFields.names if key in fields}
