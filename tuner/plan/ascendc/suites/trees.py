"""The user's trees as a test sees them: with the folders of tests, and the helpers in those."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tuner.ascend import standin
from tuner.errors import InputError
from tuner.plan.cpp.index import SOURCES
from tuner.plan.cpp.trees import Target, Trees
from tuner.source.cpp.tokens import code

_TESTS = re.compile(r"tests?|testcases?|unit_?tests?|ut")
# They hold tests of other things, and fakes of the real headers for those.
_SKIPPED = re.compile(r"\..*|stubs?|build(_out)?|op_api|op_graph|op_kernel\w*|third_party")
_CASE = re.compile(r"\b(?:TYPED_)?TEST(?:_[FP])?\s*\(")
_TILING = re.compile(r"TilingContext|ExecuteTiling|->\s*tiling\b")
_HOST = re.compile(rb"(?i)tiling|op_host")
_OTHER = re.compile(r"(?i)infer_?(shape|data_?type)|aclnn")
_KERNEL = re.compile(r"\bICPU_RUN_KF\b")
_ABSENT = standin.FOLDER / "tests" / "ut" / "common"  # where a helper is that the library lacks


class SuiteTrees(Trees):
    """With `stands_in`, the helpers that the stand-in knows by name take the library's place."""

    def __init__(self, trees: Trees, stands_in: bool = True) -> None:
        vars(self).update(vars(trees))
        self._trees, self._stands_in = trees, stands_in
        self._helpers = standin.stand_in("tests").helpers

    def with_own_helpers(self) -> "SuiteTrees":
        return SuiteTrees(self._trees, stands_in=False)

    def tiling_tests(self, type_: str) -> list[Path]:
        """Those in the operator's folder, and those of its library that name its type."""
        files = [
            file
            for file, data in self._texts.items()
            if file.is_relative_to(self.folder) or f'"{type_}"'.encode() in data
        ]
        return [file for file in files if self._is_about_tiling(file)]

    def is_in_tests(self, file: Path) -> bool:
        return file in self._files

    def is_replaced(self, file: Path) -> bool:
        is_known = file.name in self._helpers
        return is_known and (file.parent == _ABSENT or (self._stands_in and file in self._files))

    def read(self, file: Path) -> bytes:
        if self.is_replaced(file):
            return b'#include "%s"\n' % os.fsencode(self._helpers[file.name])
        return self._trees.read(file)

    def named(self, name: str) -> list[Path]:
        """The library's tests come last, as they may fake a header that is really there."""
        helpers = [file for file in self._files if file.name == name]
        if name in self._helpers:
            return helpers or [_ABSENT / name]
        real = self._trees.named(name)
        if all(map(self.is_other_operators, real)):
            return [*helpers, *real]
        return [*(file for file in helpers if file.is_relative_to(self.folder)), *real]

    @property
    def sources(self) -> list[Path]:
        helpers = [
            file
            for file, data in self._texts.items()
            if not self.is_replaced(file.with_suffix(".h"))
            and not _CASE.search(data.decode("latin-1"))
        ]
        return [*dict.fromkeys([*helpers, *self._trees.sources])]

    def is_other_operators(self, file: Path) -> bool:
        return self._trees.is_other_operators(file)

    def is_other_sides(self, file: Path, target: Target) -> bool:
        return self._trees.is_other_sides(file, target._replace(side="host"))

    def _is_about_tiling(self, file: Path) -> bool:
        text = code(data := self.read(file))
        if _KERNEL.search(text) or not _CASE.search(text):
            return False
        place = os.fsencode(file.relative_to(self.roots[0]))
        is_named = _HOST.search(place + data)
        return bool(_TILING.search(text)) or bool(is_named and not _OTHER.search(text))

    @cached_property
    def _texts(self) -> dict[Path, bytes]:
        """Of the sources in the folders of tests."""
        texts = {}
        for file in (file for file in self._files if file.suffix in SOURCES):
            with suppress(InputError):  # such as a broken link
                texts[file] = self.read(file)
        return texts

    @cached_property
    def _files(self) -> dict[Path, None]:
        """Those in the folders of tests: the operator's, and those beside each folder above."""
        above = [parent for parent in self.folder.parents if parent.is_relative_to(self.roots[0])]
        parents = [self.folder, self.folder / "op_host", *above]
        return dict.fromkeys(file for parent in parents for file in _files_of_tests(parent))


def _files_of_tests(parent: Path) -> Iterator[Path]:
    for name in filter(_TESTS.fullmatch, sorted(next(os.walk(parent), ("", [], []))[1])):
        for folder, folders, names in os.walk(parent / name):
            folders[:] = sorted(own for own in folders if not _SKIPPED.fullmatch(own))
            yield from (Path(folder, own) for own in sorted(names) if not own.startswith("."))
