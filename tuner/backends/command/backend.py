"""A space's commands as a back end, on devices that only those commands know, or on the host."""

import logging
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path

from tuner.backends.command import copies, needs, products
from tuner.backends.command.fingerprint import toolchain, tree_digests
from tuner.backends.command.leftovers import Leftovers
from tuner.backends.command.needs import likely_mistakes
from tuner.backends.command.patches import SPOILT, Patches, sites_in_tree, variable_of
from tuner.backends.command.process import Limits, read_lines, run_command
from tuner.backends.command.readers import Readers
from tuner.backends.command.snapshot import not_copied, take_snapshot
from tuner.backends.command.suspects import Suspects
from tuner.backends.command.words import Filled, check_fields, fields_of, fill
from tuner.backends.protocol import (
    Backend,
    BackendOptions,
    BuildRequest,
    Capabilities,
    Host,
    Suspect,
)
from tuner.errors import InputError, TunerError
from tuner.records import Device, Evidence, Failure, Timing
from tuner.source import edit, languages
from tuner.source.outline import digest
from tuner.space.reading import Reading
from tuner.space.space import Space
from tuner.space.tree import Tree
from tuner.space.workspace import any_space_files
from tuner.store.environment import Fact

RUN_BYTES, _BUILD_BYTES = 64 * 2**20, 512 * 2**20
_SHARED = (
    "`build` writes {}, which all candidates share, so each run times the last one built; "
    "use a relative path or TUNER_PREFIX"
)
_NOT_VARIED = (
    "the layout of the code could not be varied, as the build's machine code has none of the "
    "padding, so a small gain cannot be confirmed; let `build` vary it by TUNER_LAYOUT"
)
_STALE = (
    "it was compiled with the old constants, and `build` needs it and does not make it anew, so "
    "no candidate is built whole"
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Built:
    tree: Path
    prefix: Path
    holds_tree: bool  # it does not if it was installed into its prefix
    clean: bool
    layout: int = 0
    patched_ns: int = 0  # what changed from then on is a command's product
    code: str | None = None
    warning: str | None = None
    fixed_layout: bool = False


class CommandBackend(Backend[Built]):
    name = "command"
    capabilities = Capabilities(builds=True)
    evidence: Evidence = "measured"
    exact = False
    _times_host_code = True

    def __init__(self, space: Space, options: BackendOptions) -> None:
        assert space.command is not None and space.tree is not None
        self.space, self._command, self._tree = space, space.command, space.tree
        self._outputs, self._sites = options.outputs, sites_in_tree(space)
        self._found = options.devices
        self._remote = any(device.node for device in self._found)
        self._op = space.op and (
            self._tree.relative_path(space.op.folder) or space.op.folder.resolve()
        )
        if not self._remote:  # a node may have its own
            needs.refuse_unset(space, os.environ)
        with Reading(space.file).at("command.run"):
            check_fields(self._command.run, space.workloads, space.defaults)
        if self._command.build:
            varying = (constant for constant in space.constants if not constant.unwritable)
            self.runtime_constants = tuple(
                constant.key for constant in varying if not constant.rebuild
            )
        # A single device may well be the host, which a build would disturb.
        self.spare_builds = self._command.builds if len(self.devices()) > 1 else 0

    def devices(self) -> tuple[Device, ...]:
        return self._found or tuple(Device(str(n)) for n in range(self._command.devices))

    def variables(self) -> Mapping[str, str]:
        return needs.variables_named(self._command, os.environ)

    def facts(self) -> dict[str, str]:
        commands = {"command.build": self._command.build, "command.run": self._command.run}
        found = {name: digest(text) for name, text in commands.items()}
        for folder in self._op_folders():
            sources = self.space.op.sources if self.space.op else ()
            own = {Path(os.path.relpath(file, folder)) for file in sources}
            files = tree_digests(Tree(folder.resolve(), ()), own, [self.space.file])
            found |= {Fact.FILE.of(f"{folder.name}/{name}"): text for name, text in files.items()}
        return found

    def files(self) -> dict[str, str]:
        spaces = [self.space.file, *any_space_files()]
        ours = [*spaces, *self._outputs]
        held = {self._tree.relative_path(site.file) for site in self.space.sites}
        return tree_digests(self._tree, {*filter(None, held)}, ours)

    def toolchain(self, environment: Mapping[str, str]) -> dict[str, str]:
        return toolchain(self._command, environment)

    def pack(self, folder: Path) -> None:
        for mistake in likely_mistakes(self.space, os.environ):
            _log.warning("%s: %s", self.space.file, mistake)
        self._packed = snapshot = self._snapshot_in(folder)
        patched = {site.file for sites in self._sites.values() for site in sites}
        ours = [folder, *self._outputs]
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
        self._host, self._snapshot = host, self._snapshot_in(host.folder)
        self._copies = copies.Copies(self._snapshot, host.folder)
        settings = needs.settings(self._command, host.environment)
        self._patches = Patches(self.space, self._sites, self._snapshot, settings)
        self._leftovers = Leftovers(self._snapshot, self._patches.readers, self._patches.files)
        self._ran: dict[Path, Built] = {}  # where `run` builds: each build after its first run

    def build(self, request: BuildRequest) -> Built | Failure:
        try:
            contents = self._patches.contents(request)
        except InputError as error:
            return Failure("build", str(error).replace(str(self._snapshot), str(self._tree.root)))
        if self._command.build and not (self._leftovers.is_settled or self._is_users_own(request)):
            end = time.monotonic() + request.seconds
            own = self.build(BuildRequest(self.space.current, (), True, request.seconds))
            if isinstance(own, Built):
                self.discard(own)
            request = request._replace(seconds=end - time.monotonic())
        try:
            if request.layout and self._times_host_code:
                contents |= self._patches.padded(
                    contents, request.layout, self._leftovers.generated
                )
            tree = self._copies.take(request.clean)
            hidden = (
                self._leftovers.hide(tree, copies.is_new(tree)) if self._command.build else set()
            )
            self._copies.patch(tree, contents, self._patches.readers.possible)
            prefix = copies.new_folder(self._host.folder, "prefix")
            built = Built(
                tree, prefix, True, request.clean, request.layout, copies.mark_time(tree)
            )
            failure = self._build_without(hidden, built, request)
        except OSError as error:
            raise TunerError(not_copied(self._tree.root, error)) from None

        if failure:
            # A compiler that was killed may have left half a file, which would pass for a new one.
            self.discard(replace(built, clean=built.clean or failure.kind != "crash"))
            return replace(failure, kind="build") if failure.is_fault else failure
        built = replace(built, warning=self._shared_product(built))
        if request.clean:
            return self._inspected(built, request) if self._command.build else built
        if not _stands_alone(built):
            return built
        self._copies.give_back(tree)
        return replace(built, holds_tree=False)

    def measure(
        self, build: Built, request: BuildRequest, workload: int, device: str | None
    ) -> Timing | Failure:
        filled = self._run_of(build, request, workload, device)
        limits = Limits(min(self._command.timeout, request.timeout), request.seconds, RUN_BYTES)
        ran = run_command(filled.command, build.tree, filled.variables, limits, read=True)
        outcome = self._in_users_terms(ran.failure, build) or read_lines(
            ran.stdout, ran.output, self.space.metrics
        )
        if isinstance(outcome, Failure):
            return outcome
        if build.clean and not self._command.build:
            build = self._ran[build.tree] = self._ran.get(build.tree) or self._inspected(
                build, request
            )
        warning = outcome.warning or build.warning
        return replace(outcome, code=build.code, warning=warning, fixed_layout=build.fixed_layout)

    def test(self, build: Built, request: BuildRequest, device: str | None) -> Failure | None:
        if request.probe:
            return self._probe(build, request, device)
        return self._step(self._command.test, build, request, device)

    def suspects(self, keys: Sequence[str]) -> dict[str, Suspect]:
        files = {site.file for key in keys for site in self._sites[key]}
        readers = Readers(self._packed, files, needs.settings(self._command, os.environ))
        suspects = Suspects(self._tree.root, self._packed, readers, os.environ)
        return {key: found for key in keys if (found := suspects.of(self._sites[key]))}

    def is_scarce(self, build: Built) -> bool:
        return build.holds_tree

    def discard(self, build: Built) -> None:
        copies.remove(build.prefix)
        if build.clean:
            copies.remove(build.tree.parent)
        elif build.holds_tree:
            self._copies.give_back(build.tree)

    def _build_without(
        self, hidden: set[Path], build: Built, request: BuildRequest
    ) -> Failure | None:
        """Only the user's own source gets a second try with the leftovers.

        With them, a candidate that does not compile might pass for one that does.
        """
        leftovers, end = self._leftovers, time.monotonic() + request.seconds
        failure = self._step(self._command.build, build, request, None)
        restored, needed = leftovers.restore(build.tree, hidden), set[Path]()
        if hidden and not leftovers.is_settled and self._is_users_own(request):
            if restored and failure and failure.kind == "crash":
                rest = request._replace(seconds=end - time.monotonic())
                failure = self._step(self._command.build, build, rest, None)
                needed = leftovers.unchanged(build.tree)
            if not failure:
                leftovers.settle(needed)
        copies.mark_time(build.tree)
        return failure

    def _shared_product(self, build: Built) -> str | None:
        """A warning if `run` names a program outside the copy that the build has just written."""
        for file in map(Path, re.findall(r"(?<![\w./}$-])/[^\s\"';&|<>]+", self._command.run)):
            with suppress(OSError):
                if file.stat().st_mtime_ns >= build.patched_ns and products.is_machine_code(file):
                    return _SHARED.format(file)
        return None

    def _is_users_own(self, request: BuildRequest) -> bool:
        edited = request.layout or request.runtime_constants or request.probe
        return request.candidate == self.space.current and not edited

    def _probe(self, build: Built, request: BuildRequest, device: str | None) -> Failure | None:
        """Whatever read the spoilt literal has failed, printed it, or put it into a product."""
        end, read = time.monotonic() + request.seconds, Failure("wrong", "the literal was read")
        for workload in range(len(self.space.workloads)):
            rest = request._replace(seconds=end - time.monotonic())
            if isinstance(outcome := self.measure(build, rest, workload, device), Failure):
                return outcome
            if SPOILT in outcome.output:
                return read
        made = (f for f in self._products(build) if not (f.suffix and languages.is_cpp(f)))
        return read if any(SPOILT.encode() in products.content(file) for file in made) else None

    def _inspected(self, build: Built, request: BuildRequest) -> Built:
        """A clean build, with what its products show."""
        made = products.summarise(self._products(build), [build.tree.parent, build.prefix])
        in_cpp = any(map(languages.is_cpp, self._patches.files))
        code = made.digest
        if in_cpp and self._patches.readers.units and not made.has_code:
            code = None  # it is compiled to somewhere else
        elif not (code or self._command.build or (in_cpp and self._patches.readers.compiles)):
            code = "interpreted"
        varied = made.is_padded or self._patches.readers.mentions("TUNER_LAYOUT")
        fixed = made.has_code and not (build.layout and varied)
        warnings = [f"{file}: {_STALE}" for file in self._leftovers.stale[:1]]
        warnings += [build.warning] if build.warning else []
        warnings += [_NOT_VARIED] if fixed and build.layout else []
        return replace(build, code=code, warning="; ".join(warnings) or None, fixed_layout=fixed)

    def _products(self, build: Built) -> Iterator[Path]:
        old = {build.tree / file for file in self._leftovers.unchanged(build.tree)}
        for folder in (build.tree, build.prefix, copies.scratch_of(build.tree)):
            yield from filterfalse(old.__contains__, products.made_since(folder, build.patched_ns))

    def _run_of(
        self, build: Built, request: BuildRequest, workload: int, device: str | None
    ) -> Filled:
        """The command, and its whole environment."""
        given = fields_of(self.space.workloads[workload], self.space.defaults)
        command, fields = fill(self._command.run, given)
        values = self.space.named(request.candidate)
        # A build gets none of these. One that needs a value cannot serve other values, and fails.
        runtime = {
            variable_of(self.space, key): str(values[key]) for key in request.runtime_constants
        }
        return Filled(command, self._environment(build, device) | fields | runtime)

    def _step(
        self, command: str | None, build: Built, request: BuildRequest, device: str | None
    ) -> Failure | None:
        if command is None:
            return None
        limits = Limits(self._command.build_timeout, request.seconds, _BUILD_BYTES)
        ran = run_command(command, build.tree, self._environment(build, device), limits)
        return self._in_users_terms(ran.failure, build)

    def _environment(self, build: Built, device: str | None) -> dict[str, str]:
        ours = {
            "TUNER_PREFIX": build.prefix,
            "TUNER_SCRATCH": copies.scratch_of(build.tree),
            "TUNER_LAYOUT": f"{build.layout:020}",  # its length could shift a program's stack
            "TUNER_PYTHON": sys.executable,
            "TUNER_OP": self._op_for(build),
            "TUNER_DEVICE": device,
            "TUNER_SOC": self._host.soc,
        }
        users = {k: text for k, text in self._host.environment.items() if k not in ours}
        return users | {name: str(value) for name, value in ours.items() if value is not None}

    def _op_folders(self) -> list[Path]:
        """The op's, and those beside it that the commands name, unless they lie in the tree."""
        if not (self._op and self._op.is_absolute()):
            return []
        names = self._op.name, *sorted(needs.siblings_named(self._command))
        return [folder for name in names if (folder := self._op.with_name(name)).is_dir()]

    def _op_for(self, build: Built) -> Path | None:
        """The copy's, if the op lies in the tree."""
        if not self._op:
            return None
        if self._op.is_absolute() and self._remote:
            return self._host.folder / "ops" / self._op.name
        return build.tree / self._op

    def _in_users_terms(self, failure: Failure | None, build: Built) -> Failure | None:
        """A compiler's message should name the user's file, and not a copy that will be gone."""
        if failure is None:
            return None
        failure = copies.check_disk(self._host.folder, failure)
        copy, home = f"{build.tree}/", f"{self._tree.root}/"
        cause = failure.cause.replace(copy, home).replace(str(build.prefix), "$TUNER_PREFIX")
        return replace(failure, cause=cause, output=failure.output.replace(copy, home))

    def _snapshot_in(self, folder: Path) -> Path:
        return folder / "snapshot" / (self._tree.root.name or "tree")


class CpuBackend(CommandBackend):
    name = "cpu"
    capabilities = Capabilities(builds=True, host=True)

    def devices(self) -> tuple[Device, ...]:
        return (Device("0"),)


def _stands_alone(build: Built) -> bool:
    installed = [path for path in build.prefix.rglob("*") if path.is_symlink() or path.is_file()]
    return bool(installed) and not any(
        Path(os.path.realpath(path)).is_relative_to(build.tree) for path in installed
    )
