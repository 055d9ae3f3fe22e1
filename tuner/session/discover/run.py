"""One discovery: examine each operator, settle what they share, and write their spaces."""

import os
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError, TunerError
from tuner.measure.executor import Executor
from tuner.plan.cpp.compiler import compiler
from tuner.plan.cpp.trees import library_of
from tuner.plan.library import operators_under, users_in
from tuner.plan.load import check_folder
from tuner.session.discover.examine import ExamineOptions, FindingsCache, examine
from tuner.session.discover.findings import Findings
from tuner.session.discover.selection import Selector
from tuner.session.discover.sharing import Library
from tuner.session.discover.space_file import basis_of, relative, space_text
from tuner.session.discover.spaces import SpaceFolder
from tuner.session.night.reuse import own_code
from tuner.socs import platform_of
from tuner.source.outline import digest
from tuner.store.discoveries import Discovery

Progress = Callable[[int, int], None]
"""Takes the operators that have been examined, and how many there are."""


class Discovered(NamedTuple):
    op: Path
    record: Discovery
    space: Path | None
    warnings: Sequence[str]
    ruled_out: Mapping[str, str]  # why, for each number that its uses or an experiment ruled out


class Discover:
    def __init__(self, paths: Sequence[Path], out: Path, options: ExamineOptions) -> None:
        for tree in options.include:
            check_folder(tree)
        for soc in options.socs:
            platform_of(soc)
        self._paths, self._options = [path.resolve() for path in paths], options
        self._wanted = dict.fromkeys(operators_under(paths))
        if not self._wanted:
            raise InputError(
                f"{', '.join(map(str, paths))}: there is no operator in it; "
                "an operator is a folder whose op_host/ defines one"
            )
        compiler()
        roots = {*map(library_of, self._wanted)}
        self._read = [*roots, *options.include]
        self._users_in = {root: cache(partial(users_in, root, options.include)) for root in roots}
        trees = [relative(tree, out) for tree in options.include]
        self._setting = digest([trees, options.socs, options.launches])
        self._spaces = SpaceFolder(out, [*self._wanted])
        self._library = Library(cache(self._users))
        self._selector = Selector(self._library, self._spaces, self._wanted)
        self._cache = FindingsCache(
            [self._setting, options.include, options.rules, os.getenv("CXX"), own_code()]
        )

    def results(
        self, workers: int | None, address: str | None, progress: Progress
    ) -> Generator[Discovered, None, None]:
        """Each as its space is written. Those that share a constant come last."""
        self._spaces.forget_removed(self._paths)
        waiting, sharing, library = [*self._wanted], list[Path](), self._library
        with Executor(address) as executor:
            while waiting:
                total = len(library.findings) + len(waiting)
                progress(len(library.findings), total)
                with closing(self._examined(waiting, executor, workers)) as examined:
                    for findings in examined:
                        library.findings[op := findings.folder] = findings
                        if op in self._wanted and library.may_share(op):
                            sharing.append(op)
                        elif op in self._wanted:
                            yield self._written(op)
                        progress(len(library.findings), total)
                waiting = sorted({other for op in sharing for other in library.missing_for(op)})
        yield from map(self._written, sorted(sharing))

    def _examined(
        self, operators: Sequence[Path], executor: Executor, workers: int | None
    ) -> Generator[Findings, None, None]:
        tasks = {}
        for op in operators:
            if known := self._cache.get(op):
                yield known
            else:
                tasks[op] = partial(examine, op, self._options)
        with closing(executor.as_completed(tasks, workers, Path.cwd(), self._read)) as results:
            for op, result in results:
                if isinstance(result, TunerError):
                    result = Findings(op, failure=str(result))
                self._cache.put(result)
                yield result

    def _users(self, file: Path) -> Collection[Path]:
        around = (users for root, users in self._users_in.items() if file.is_relative_to(root))
        return {user for users in around for user in users().of(file)}

    def _written(self, op: Path) -> Discovered:
        every, folder, options = self._library.findings, self._spaces.path, self._options
        own, left_alone, shared, status, reason, rule = self._selector.select(op)
        trees, socs = options.include, options.socs
        text = space_text(folder, op, own, every, trees, socs, rule) if own else ""
        readers = sorted({op, *(other for constant in own.values() for other in constant.folders)})

        asked = ["rules"] if options.rules and rule else []

        def code_of(text: str) -> str:
            basis = basis_of(text, folder, op, every[op].read)
            codes = [every[reader].code for reader in readers]
            return digest([basis, codes, shared, self._setting, *asked]) if basis else "outdated"

        record = Discovery(
            name=self._spaces.name_of(op),
            op=relative(op, folder),
            status=status,
            reason=reason,
            constants=tuple(own),
            left_alone=left_alone,
            generated=text,
            shared=tuple(shared),
        )
        record, file = self._spaces.put(record, code_of), self._spaces.file_of(record.name)
        partly = [f"{op}: on {f.socs[0]}, {f.failure}" for f in every[op].families if f.failure]
        warnings = [*every[op].warnings, *([] if status == "failed" else partly)]
        findings = (each for family in every[op].families for each in family.constants)
        ruled_out = {each.sites[0].name: each.reason for each in findings if not each.is_tunable}
        ruled_out = {k: why for k, why in ruled_out.items() if k not in {*own, *left_alone}}
        return Discovered(op, record, file if file.exists() else None, warnings, ruled_out)
