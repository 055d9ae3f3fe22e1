"""One file of tests as a program. standin/tests/gtest/cases.cpp is the other end."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from tuner.ascend import standin
from tuner.errors import InputError
from tuner.plan.ascendc.calls import platform_words
from tuner.plan.ascendc.records import Platform
from tuner.plan.ascendc.sources import host_target
from tuner.plan.ascendc.suites.trees import SuiteTrees
from tuner.plan.cpp import batch
from tuner.plan.cpp.compiler import compiler
from tuner.plan.cpp.includes import Includes, Recipe
from tuner.plan.cpp.linking import Linker
from tuner.plan.cpp.trees import Target, Trees
from tuner.plan.tiling_tests import CaseResult, FailedAssertion
from tuner.records import Failure

_CASE_SECONDS = 10
_JSON = standin.FOLDER / "host" / "fallback" / "nlohmann"  # it can read no value
_DISABLED = re.compile(r"(?:^|[./])DISABLED_")


class CaseProgram:
    """Its methods take the host's objects, and raise `InputError` if no case can be run."""

    def __init__(self, trees: SuiteTrees, file: Path, platform: Platform) -> None:
        self._file, self._platform = file, platform
        host = host_target(platform.family)
        # Tests reach into classes, as their libraries' builds let them.
        self.target = Target("tests", host.architectures, (*host.flags, "-fno-access-control"))
        self._trees = trees
        self.included = [*Includes(self._recipe(trees)).unit(file).contents]

    def results(self, changed: Mapping[Path, bytes], host: Sequence[Path]) -> list[CaseResult]:
        if (real := self._file.resolve()) in changed:  # it may be a link
            changed = {**changed, self._file: changed[real]}
        answered = self._ask("failures", changed, host)
        lacking = [r for _, r in answered if isinstance(r, Failure) and r.kind == "unsupported"]
        if answered and len(lacking) == len(answered):
            raise InputError(f"{self._file}:{answered[0][0].line}: {_cause(lacking[0])}")
        return [
            case._replace(failures=self._failures(case, reply))
            for case, reply in answered
            if reply is not None  # it skipped itself
        ]

    def calls(self, host: Sequence[Path]) -> list[Any]:
        replies = (reply for _, reply in self._ask("calls", {}, host))
        return [call for reply in replies if not isinstance(reply, Failure) for call in reply]

    def _ask(
        self, kind: str, changed: Mapping[Path, bytes], host: Sequence[Path]
    ) -> list[tuple[CaseResult, Any]]:
        """Each case has a process of its own."""
        with self._running(self._linker.link(changed, after=host)) as ask:
            if isinstance(listed := ask(["cases"])[0], Failure):
                raise InputError(f"{self._file}: before any case, it {_cause(listed)}")
            if not listed:
                raise InputError(f"{self._file}: none of its cases is compiled")
            cases = {
                number: CaseResult(case["name"], self._path_of(case["file"]), case["line"], ())
                for number, case in enumerate(listed)
                if not _DISABLED.search(case["name"])
            }
            replies = ask([batch.line(kind, number) for number in cases])
        return [*zip(cases.values(), replies, strict=True)]

    @contextmanager
    def _running(self, executable: Path) -> Iterator[Callable[[Sequence[str]], list[Any]]]:
        """In an empty folder, as tests may write files."""

        def ask(requests: Sequence[str]) -> list[Any]:
            start = f"{batch.line(folder)} {platform_words(self._platform)}"
            jobs: list[batch.Job] = [({}, [f"{start} {request}"]) for request in requests]
            return [reply for [reply] in batch.run(executable, jobs, _CASE_SECONDS)]

        with tempfile.TemporaryDirectory(prefix="tuner-") as folder:
            Path(folder, "0").symlink_to(self._file.parent)  # for data that it finds by __FILE__
            yield ask

    def _failures(self, case: CaseResult, reply: Any) -> tuple[FailedAssertion, ...]:
        if isinstance(reply, Failure):
            return (FailedAssertion(case.file, case.line, "", (), (_cause(reply),)),)
        return tuple(
            FailedAssertion(
                self._path_of(each["file"]),
                each["line"],
                each["macro"],
                tuple(each["expressions"]),
                tuple(each["values"]),
            )
            for each in reply
        )

    def _path_of(self, copy: str) -> Path:
        """A copy is named by its number in its unit, and by its file's own name."""
        number, name = Path(copy).parent.name, Path(copy).name
        numbered = self._unit[int(number) :][:1] if number.isdecimal() else []
        files = (*numbered, *self._linker.files)
        return next((file for file in files if file.name == name), self._file)

    @cached_property
    def _unit(self) -> list[Path]:
        return [*Includes(self._recipe(self._chosen_trees)).unit(self._file).contents]

    @cached_property
    def _linker(self) -> Linker:
        return Linker(self._recipe(self._chosen_trees))

    @cached_property
    def _chosen_trees(self) -> SuiteTrees:
        """The library's own helpers if they compile, as they may differ from the stand-in's."""
        files = sorted(f for f in self.included if self._trees.is_replaced(f) and f.exists())
        if not files:
            return self._trees
        recipe = self._recipe(own := self._trees.with_own_helpers())
        includes = Includes(recipe)
        for helper in files:
            unit = includes.unit(helper)
            reads_json = any(file.is_relative_to(_JSON) for file in unit.contents)
            if reads_json or not compiler().compile(unit.copies(recipe, {}), self.target).file:
                return self._trees
            sources = (file.with_suffix(".cpp") for file in unit.contents)
            files += [file for file in sources if own.is_in_tests(file) and file not in files]
        return own

    def _recipe(self, trees: Trees) -> Recipe:
        return Recipe(trees, self.target, (self._file,))


def _cause(failure: Failure) -> str:
    return f"needs {failure.cause}" if failure.kind == "unsupported" else failure.cause
