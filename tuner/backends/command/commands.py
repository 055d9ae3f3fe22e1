"""Run a space's commands for one build, with their words filled in and their environment set."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tuner.backends.command import copies, fileless, products
from tuner.backends.command.patches import variable_of
from tuner.backends.command.process import Limits, Ran, run_command
from tuner.backends.command.words import Filled, fields_of, fill
from tuner.backends.protocol import BuildRequest, Host
from tuner.records import Failure
from tuner.source.runtime_constants import MARK
from tuner.space.space import Space
from tuner.values import Value, spelt

RUN_BYTES, _BUILD_BYTES = 64 * 2**20, 512 * 2**20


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
    start_up: Mapping[str, Value] = field(default_factory=dict)  # what `build` may read, by key

    @property
    def read_marks(self) -> Path:
        """A folder that gets an entry for each of those that it did read."""
        return self.tree.parent / "read"

    def made_since(self, time_ns: int) -> Iterator[Path]:
        """The files that commands have made since, in any of its folders."""
        for folder in (self.tree, self.prefix, copies.scratch_of(self.tree)):
            yield from products.made_since(folder, time_ns)

    def with_variables(self, text: str) -> str:
        """The text with variables for this build's folders, so that it is the same for all."""
        scratch = copies.scratch_of(self.tree)
        for name, folder in (
            ("$TUNER_PREFIX", self.prefix),
            ("$TUNER_SCRATCH", scratch),
            ("$PWD", self.tree),
        ):
            text = text.replace(str(folder), name)
        return text


class Commands:
    """On one machine. `op` is the op's folder there, or its path from the tree's top."""

    def __init__(self, space: Space, host: Host, op: Path | None) -> None:
        assert space.command is not None and space.tree is not None
        self._space, self._command, self._root = space, space.command, space.tree.root
        self._host, self._op = host, op
        self._lacks_git = space.tree.excludes(Path("third_party/.git"))

    def run(self, build: Built, request: BuildRequest, workload: int, device: str | None) -> Ran:
        command, environment = self.run_of(build, request, workload, device)
        # It lists every round, which comes to megabytes for each test.
        most = _BUILD_BYTES if self._command.output == "pytest-benchmark" else RUN_BYTES
        limits = Limits(min(self._command.timeout, request.timeout), request.seconds, most)
        ran = run_command(command, build.tree, environment, limits, read=True)
        return ran._replace(failure=self.in_users_terms(ran.failure, build))

    def run_of(
        self, build: Built, request: BuildRequest, workload: int, device: str | None
    ) -> Filled:
        """The command, and its whole environment."""
        space, values = self._space, self._space.named(request.candidate)
        given = fields_of((request.workloads or space.workloads)[workload], space.defaults)
        command, words = fill(
            self._command.run, {**given, **fileless.values_of(space, request.candidate)}
        )
        runtime = {
            variable_of(space, key): spelt(values[key]) for key in request.runtime_constants
        }
        return Filled(command, self._environment(build, device) | words | runtime)

    def step(
        self, text: str | None, build: Built, request: BuildRequest, device: str | None
    ) -> Failure | None:
        """Run `build` or `test`, if the space has it."""
        if text is None:
            return None
        command, words = fill(text, fileless.values_of(self._space, request.candidate))
        for key, value in build.start_up.items():
            mark = build.read_marks / str(self._space.keys.index(key))
            name = variable_of(self._space, key)
            words = {**words, name: spelt(value), name + MARK: str(mark)}
        limits = Limits(self._command.build_timeout, request.seconds, _BUILD_BYTES)
        ran = run_command(command, build.tree, self._environment(build, device) | words, limits)
        return self.in_users_terms(ran.failure, build)

    def in_users_terms(self, failure: Failure | None, build: Built) -> Failure | None:
        """A compiler's message should name the user's file, and not a copy that will be gone."""
        if failure is None:
            return None
        failure = copies.check_disk(self._host.folder, failure)
        copy, home = f"{build.tree}/", f"{self._root}/"
        cause = failure.cause.replace(copy, home).replace(str(build.prefix), "$TUNER_PREFIX")
        if "not a git repository" in failure.output.lower() and self._lacks_git:
            cause += '; `exclude` has ".git", which matches at any depth, and "/.git" does not'
        return replace(failure, cause=cause, output=failure.output.replace(copy, home))

    def _environment(self, build: Built, device: str | None) -> dict[str, str]:
        ours = {
            "TUNER_PREFIX": build.prefix,
            "TUNER_SCRATCH": copies.scratch_of(build.tree),
            "TUNER_LAYOUT": f"{build.layout:020}",  # its length could shift a program's stack
            "TUNER_PYTHON": sys.executable,
            "TUNER_OP": self._op and build.tree / self._op,
            "TUNER_DEVICE": device,
            "TUNER_SOC": self._host.soc,
        }
        users = {k: text for k, text in self._host.environment.items() if k not in ours}
        return users | {name: str(value) for name, value in ours.items() if value is not None}
