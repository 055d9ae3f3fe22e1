"""Make a candidate's build in a private copy of the tree, on one machine."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from tuner.backends.command import copies, kept_values, needs
from tuner.backends.command.commands import Built, Commands
from tuner.backends.command.fileless import Steering
from tuner.backends.command.inspection import Inspector
from tuner.backends.command.leftovers import Leftovers
from tuner.backends.command.patches import Patches
from tuner.backends.command.snapshot import not_copied, snapshot_in
from tuner.backends.protocol import BuildRequest, Host
from tuner.errors import InputError, TunerError
from tuner.records import Failure, Site
from tuner.space.space import Space
from tuner.values import Value


class Builder:
    """Takes a copy, patches it and runs `build` there. If it `pads`, that varies the layout."""

    def __init__(
        self,
        space: Space,
        sites: dict[str, list[Site]],
        steering: Steering,
        host: Host,
        commands: Commands,
        pads: bool,
    ) -> None:
        assert space.command is not None and space.tree is not None
        self._space, self._command, self._root = space, space.command, space.tree.root
        self._steering, self._commands, self._pads = steering, commands, pads
        self._folder, self._snapshot = host.folder, snapshot_in(host.folder, space.tree)
        self._copies = copies.Copies(self._snapshot, host.folder)
        settings = needs.settings(space.command, host.environment)
        self.patches = patches = Patches(space, sites, self._snapshot, settings)
        patches.readers.has_flags = bool(steering.flags)
        self._leftovers = Leftovers(
            self._snapshot, patches.readers, patches.files, steering.variables
        )
        self.inspector = Inspector(space.command, patches, self._leftovers)

    def build(self, request: BuildRequest) -> Built | Failure:
        end = time.monotonic() + request.seconds
        if isinstance(built := self._build(request, {}), Failure):
            return built
        built = replace(built, warning=self.inspector.shared_product(built))
        if request.clean:
            return built
        if built.start_up and request.candidate == self._space.current:
            own = built
            built = kept_values.checked(self._space, own, partial(self._rebuilt, request, end))
            if isinstance(built, Failure):
                self.discard(own)
                return built
        if not _stands_alone(built):
            return built
        self._copies.give_back(built.tree)
        return replace(built, holds_tree=False)

    def discard(self, build: Built) -> None:
        copies.remove(build.prefix)
        if build.clean:
            copies.remove(build.tree.parent)
        elif build.holds_tree:
            self._copies.give_back(build.tree)

    def _rebuilt(
        self, request: BuildRequest, end: float, values: Mapping[str, Value]
    ) -> kept_values.Made | Failure:
        built = self._build(request._replace(clean=True, seconds=end - time.monotonic()), values)
        if isinstance(built, Failure):
            return built
        made = kept_values.made_by(built)
        self.discard(built)
        return made

    def _build(self, request: BuildRequest, others: Mapping[str, Value]) -> Built | Failure:
        """What it reads at start-up has the current values, but for the `others`."""
        current = {**self._space.named(self._space.pieces(self._space.current)[0]), **others}
        try:
            contents = self.patches.contents(request)
        except InputError as error:
            return Failure("build", str(error).replace(str(self._snapshot), str(self._root)))
        if self._command.build and not (self._leftovers.is_settled or self._is_users_own(request)):
            # Only a build of the user's own source can show which leftovers are needed.
            end = time.monotonic() + request.seconds
            own = self.build(BuildRequest(self._space.current, (), True, request.seconds))
            if isinstance(own, Built):
                self.discard(own)
            request = request._replace(seconds=end - time.monotonic())
        try:
            if request.layout and self._pads:
                contents |= self.patches.padded(
                    contents, request.layout, self._leftovers.generated
                )
            tree = self._copies.take(request.clean, self._steering.setting(request.candidate))
            hidden = (
                self._leftovers.hide(tree, copies.is_new(tree)) if self._command.build else set()
            )
            self._copies.patch(tree, contents, self.patches.readers.possible)
            prefix = copies.new_folder(self._folder, "prefix")
            built = Built(
                tree, prefix, True, request.clean, request.layout, copies.mark_time(tree)
            )
            if keys := request.runtime_constants:
                built = replace(built, start_up={key: current[key] for key in keys})
                copies.remove(built.read_marks)
                built.read_marks.mkdir()
            failure = self._build_without(hidden, built, request)
        except OSError as error:
            raise TunerError(not_copied(self._root, error)) from None

        if not failure:
            return built
        # A compiler that was killed may have left half a file, which would pass for a new one.
        unusable = replace(built, clean=built.clean or failure.kind != "crash")
        failure = replace(failure, kind="build") if failure.is_fault else failure
        is_trial = built.start_up and request.candidate == self._space.current and not others
        failure = kept_values.blamed(built, failure) if is_trial and failure.is_fault else failure
        self.discard(unusable)
        return failure

    def _build_without(
        self, hidden: set[Path], build: Built, request: BuildRequest
    ) -> Failure | None:
        """Only the user's own source gets a second try with the leftovers.

        With them, a candidate that does not compile might pass for one that does.
        """
        leftovers, end = self._leftovers, time.monotonic() + request.seconds
        failure = self._commands.step(self._command.build, build, request, None)
        restored, needed = leftovers.restore(build.tree, hidden), set[Path]()
        if hidden and not leftovers.is_settled and self._is_users_own(request):
            if restored and failure and failure.kind == "crash":
                rest = request._replace(seconds=end - time.monotonic())
                failure = self._commands.step(self._command.build, build, rest, None)
                needed = leftovers.unchanged(build.tree)
            if not failure:
                leftovers.settle(needed)
        copies.mark_time(build.tree)
        return failure

    def _is_users_own(self, request: BuildRequest) -> bool:
        edited = request.layout or request.runtime_constants or request.probe
        return request.candidate == self._space.current and not edited


def _stands_alone(build: Built) -> bool:
    """Whether it is installed in its prefix, and needs its copy no more."""
    installed = [path for path in build.prefix.rglob("*") if path.is_symlink() or path.is_file()]
    return bool(installed) and not any(
        Path(os.path.realpath(path)).is_relative_to(build.tree) for path in installed
    )
