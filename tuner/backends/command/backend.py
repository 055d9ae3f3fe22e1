"""A space's commands as a back end, on devices that only those commands know, or on the host."""

import logging
import os
import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from tuner.backends.command import fileless, needs
from tuner.backends.command.builder import Builder
from tuner.backends.command.commands import Built, Commands
from tuner.backends.command.fingerprint import toolchain, tree_digests
from tuner.backends.command.needs import likely_mistakes
from tuner.backends.command.patches import SPOILT, sites_in_tree
from tuner.backends.command.readers import Readers
from tuner.backends.command.results.reader import Reader
from tuner.backends.command.snapshot import snapshot_in, take_snapshot
from tuner.backends.command.suspects import Suspects
from tuner.backends.command.words import run_key
from tuner.backends.protocol import (
    Backend,
    BackendOptions,
    BuildRequest,
    Capabilities,
    Host,
    Suspect,
)
from tuner.errors import TunerError
from tuner.records import Device, Evidence, Failure, Timing, Workload
from tuner.source import edit
from tuner.source.outline import digest
from tuner.space.space import Space
from tuner.space.tree import Tree
from tuner.space.workspace import any_space_files
from tuner.store.environment import Fact

_log = logging.getLogger(__name__)


class CommandBackend(Backend[Built]):
    name = "command"
    capabilities = Capabilities(builds=True)
    evidence: Evidence = "measured"
    exact = False
    times_host_code = True
    _commands_type = Commands

    def __init__(self, space: Space, options: BackendOptions) -> None:
        assert space.command is not None and space.tree is not None
        self.space, self._command, self._tree = space, space.command, space.tree
        self._options, self._sites = options, sites_in_tree(space)
        self._remote = any(device.node for device in options.devices)
        self._op = space.op and (
            self._tree.relative_path(space.op.folder) or space.op.folder.resolve()
        )
        if not self._remote:  # a node may have its own
            needs.refuse_unset(space, os.environ)
        fileless.check_commands(space)
        self._steering = fileless.Steering(space)
        self.run_constants = self._steering.run_constants
        self._reader = Reader(space)
        self.times_all = self._reader.times_all
        if self._command.build:
            varying = (c for c in space.constants if c.site and not c.unwritable)
            self.runtime_constants = tuple(
                c.key for c in varying if not (c.rebuild or c.key in self._steering.flags)
            )
        # A single device may well be the host, which a build would disturb.
        self.spare_builds = self._command.builds if len(self.devices()) > 1 else 0

    def with_names(self, names: Sequence[str]) -> Self:
        return type(self)(self.space.with_names(names), self._options)

    def devices(self) -> tuple[Device, ...]:
        return self._options.devices or tuple(Device(str(n)) for n in range(self._command.devices))

    def new_run(self, workload: Workload) -> Hashable | None:
        if self._command.names_workloads or workload.other_op:
            return None
        run_of = partial(run_key, self._command.run, self.space.defaults)
        return None if (run := run_of(workload)) in map(run_of, self.space.workloads) else run

    def variables(self) -> Mapping[str, str]:
        return needs.variables_named(self._command, os.environ)

    def facts(self) -> dict[str, str]:
        commands = {"command.build": self._command.build, "command.run": self._command.run}
        found = {name: digest(text) for name, text in commands.items()}
        if reading := self._command.output or self._command.pattern:
            found["the way that the output is read"] = digest(reading)
        if not self.space.lists_workloads:
            found["the list of cases"] = digest([w.fields for w in self.space.workloads])
        for folder in self._op_folders():
            sources = self.space.op.sources if self.space.op else ()
            own = {Path(os.path.relpath(file, folder)) for file in sources}
            files = tree_digests(Tree(folder.resolve(), ()), own, [self.space.file])
            found |= {Fact.FILE.of(f"{folder.name}/{name}"): text for name, text in files.items()}
        return found

    def files(self) -> dict[str, str]:
        spaces = [self.space.file, *any_space_files()]
        ours = [*spaces, *self._options.outputs]
        held = {self._tree.relative_path(site.file) for site in self.space.sites}
        return tree_digests(self._tree, {*filter(None, held)}, ours)

    def toolchain(self, environment: Mapping[str, str]) -> dict[str, str]:
        return toolchain(self._command, environment)

    def pack(self, folder: Path) -> None:
        for mistake in likely_mistakes(self.space, os.environ):
            _log.warning("%s: %s", self.space.file, mistake)
        self._packed = snapshot = snapshot_in(folder, self._tree)
        patched = {site.file for sites in self._sites.values() for site in sites}
        ours = [folder, *self._options.outputs]
        take_snapshot(self._tree, snapshot, patched, ours)
        for constant in self.space.constants:
            for site in self._sites[constant.key][:1]:
                if edit.value_of(site._replace(file=snapshot / site.file)) != constant.current:
                    raise TunerError(
                        f"{self._tree.root / site.file}: {site.name} has just changed"
                    )
        for source in self._op_folders() if self._remote else ():
            take_snapshot(Tree(source.resolve(), ()), folder / "ops" / source.name, (), ours)

    def set_up(self, host: Host) -> None:
        self._host = host
        is_shipped = self._op and self._op.is_absolute() and self._remote
        op = host.folder / "ops" / self._op.name if self._op and is_shipped else self._op
        self._commands = self._commands_type(self.space, host, op or None)
        self._builder = Builder(
            self.space, self._sites, self._steering, host, self._commands, self.times_host_code
        )
        self._after_first_run: dict[Path, Built] = {}  # by tree, where it is `run` that builds

    def build(self, request: BuildRequest) -> Built | Failure:
        built = self._builder.build(request)
        if isinstance(built, Failure) or not request.clean or self._steering.run_builds:
            return built
        return self._inspected(built, request)

    def measure(
        self, build: Built, request: BuildRequest, workload: int, device: str | None
    ) -> Timing | Failure:
        ran = self._commands.run(build, request, workload, device)
        outcome = ran.failure or self._reader.timing(
            ran, workload, request.candidate, build.with_variables
        )
        if isinstance(outcome, Failure):
            return outcome
        if build.clean and self._steering.run_builds:
            if build.tree not in self._after_first_run:
                self._after_first_run[build.tree] = self._inspected(build, request)
            build = self._after_first_run[build.tree]
        warning = "; ".join(filter(None, [build.warning, outcome.warning])) or None
        return replace(outcome, code=build.code, warning=warning, fixed_layout=build.fixed_layout)

    def cases(
        self, build: Built, request: BuildRequest, device: str | None
    ) -> Mapping[str, str | None] | Failure:
        ran = self._commands.run(build, request, 0, device)
        return ran.failure or self._reader.cases(ran, build.with_variables)

    def test(self, build: Built, request: BuildRequest, device: str | None) -> Failure | None:
        if request.probe:
            return self._probe(build, request, device)
        return self._commands.step(self._command.test, build, request, device)

    def suspects(self, keys: Sequence[str]) -> dict[str, Suspect]:
        files = {site.file for key in keys for site in self._sites[key]}
        readers = Readers(self._packed, files, needs.settings(self._command, os.environ))
        suspects = Suspects(self._tree.root, self._packed, readers, os.environ)
        return {key: found for key in keys if (found := suspects.of(self._sites[key]))}

    def is_scarce(self, build: Built) -> bool:
        return build.holds_tree

    def discard(self, build: Built) -> None:
        self._builder.discard(build)

    def _probe(self, build: Built, request: BuildRequest, device: str | None) -> Failure | None:
        """Whatever read the spoilt literal has failed, printed it, or put it into a product."""
        end, read = time.monotonic() + request.seconds, Failure("wrong", "the literal was read")
        for workload in range(1 if self.times_all else len(self.space.workloads)):
            rest = request._replace(seconds=end - time.monotonic())
            if isinstance(outcome := self.measure(build, rest, workload, device), Failure):
                return outcome
            if SPOILT in outcome.output:
                return read
        return read if self._builder.inspector.holds_spoilt_literal(build) else None

    def _inspected(self, build: Built, request: BuildRequest) -> Built:
        return self._builder.inspector.inspected(build)

    def _op_folders(self) -> list[Path]:
        """The op's, and those beside it that the commands name, unless they lie in the tree."""
        if not (self._op and self._op.is_absolute()):
            return []
        names = self._op.name, *sorted(needs.siblings_named(self._command))
        return [folder for name in names if (folder := self._op.with_name(name)).is_dir()]


class CpuBackend(CommandBackend):
    name = "cpu"
    capabilities = Capabilities(builds=True, host=True)

    def devices(self) -> tuple[Device, ...]:
        return (Device("0"),)
