"""Examine one operator on each family of chips. This is the task that a Ray actor runs."""

import logging
import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tuner.ascend.launch import Launch
from tuner.cost.terms import families
from tuner.errors import InputError, NoCompiler, TunerError
from tuner.io import files
from tuner.plan.ascendc.planner import CompiledPlanner
from tuner.plan.cpp import cache
from tuner.plan.cpp.compiler import BuildError
from tuner.plan.cpp.trees import library_of
from tuner.plan.library import types_of
from tuner.session.discover.constants import source_constants
from tuner.session.discover.experiment import Experiment
from tuner.session.discover.findings import FamilyFindings, Finding, Findings
from tuner.session.discover.rules import size_findings
from tuner.session.messages import captured_log, warnings_in
from tuner.source.architectures import is_for_family
from tuner.source.outline import digest, file_digest
from tuner.source.rules.written import without_rules
from tuner.source.tree import code_and_data
from tuner.timings.importing.compiled import profiled_workloads

_CASES = (".csv", ".json")
_NUMBERS = re.compile(rb"\b\d[\w']*|[<*()\s]")  # with all that a patch may respell

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExamineOptions:
    include: tuple[Path, ...] = ()
    socs: tuple[str, ...] = ()  # by default, all that an operator is registered for
    launches: tuple[Launch, ...] = ()  # of a model's profile
    rules: bool = True  # whether a space may get a `[rule]` that its source does not need


def examine(folder: Path, options: ExamineOptions) -> Findings:
    with captured_log() as messages:
        try:
            findings = _examined(folder, options)
        except NoCompiler:
            raise
        except InputError as error:
            findings = Findings(folder, failure=str(error))
    return replace(findings, warnings=warnings_in(messages))


class FindingsCache:
    """Keeps an operator's findings beside its compiled files, until one of its files changes."""

    def __init__(self, setting: object) -> None:
        self._setting = setting
        self._digests: dict[Path, str] = {}

    def get(self, folder: Path) -> Findings | None:
        with suppress(OSError, pickle.UnpicklingError, EOFError):
            findings: Findings = pickle.loads(self._file(folder).read_bytes())
            if all(self._digest(file) == known for file, known in findings.read.items()):
                return findings
        return None

    def put(self, findings: Findings) -> None:
        """Where a build failed, it is not known which files might mend it."""
        if findings.families and all(each.host is not None for each in findings.families):
            files.replace({self._file(findings.folder): pickle.dumps(findings)})

    def _file(self, folder: Path) -> Path:
        own = [(file, self._digest(file)) for file in _own_files(folder)]
        return cache.entry((self._setting, folder, own), lambda _: None) / "findings"

    def _digest(self, file: Path) -> str:
        if file not in self._digests:
            self._digests[file] = file_digest(file)
        return self._digests[file]


def _examined(folder: Path, options: ExamineOptions) -> Findings:
    op = CompiledPlanner(folder, options.include)
    if others := [type_ for type_ in types_of(folder) if type_ != op.kernel_name]:
        _log.warning("%s: only %s is tuned, not %s", folder, op.kernel_name, ", ".join(others))
    by_family: dict[str, list[str]] = defaultdict(list)
    for soc in options.socs or op.socs:
        with suppress(InputError):  # it is not registered for that one
            by_family[op.platform.record(soc, {}).family].append(soc)
    if not by_family:
        op.platform.record(next(iter(options.socs), None), {})  # raises, and names its chips
    # Where a constant can be modelled, a chip with no model is left to the guard.
    wanted = [family for family in by_family if family in families()] or [*by_family]
    read = dict(op.sources)
    found, absent = [], []
    for family in wanted:
        chips = dict.fromkeys(op.platform.record(soc, {}).chip for soc in by_family[family])
        own = FamilyFindings(family, (*by_family[family],), (*chips,))
        try:
            found.append(_on_family(op, own, options, read.update))
        except BuildError as error:
            found.append(replace(own, failure=str(error)))
        except InputError as error:  # no source has a tiling for it
            absent.append(str(error))
    causes = [each.failure for each in found if each.failure]
    failure = [*causes, *absent][0] if len(causes) == len(found) else None
    plain = without_rules(read)
    code = [cache.digest({file.name: _NUMBERS.sub(b"", data)}) for file, data in plain.items()]
    code += [file_digest(file) for file in _own_files(folder) if file.suffix in _CASES]
    digests = {file: file_digest(file) for file in read}
    sizes = size_findings(op, found, options.include, options.rules)
    return Findings(folder, found, tuple(op.socs), failure, digests, digest(code), sizes=sizes)


def _on_family(
    op: CompiledPlanner,
    own: FamilyFindings,
    options: ExamineOptions,
    note: Callable[[Mapping[Path, bytes]], None],
) -> FamilyFindings:
    soc, library = own.socs[0], library_of(op.folder)

    def editable(every: Mapping[Path, bytes]) -> dict[Path, bytes]:
        """Another tree serves libraries that are not at hand, so nothing in it is tuned."""
        note(every)
        return {
            file: data
            for file, data in every.items()
            if file.is_relative_to(library)
            and not any(file.is_relative_to(tree) for tree in _outside(options.include, library))
            and is_for_family(file.relative_to(library), own.family)
        }

    host, kernel = editable(op.host_files(soc)), editable(op.kernel_files(soc))
    own = replace(own, host=frozenset(host), kernel=frozenset(kernel))
    constants = source_constants(host, kernel)
    ruled_out = (constant for constant in constants if constant.fact)
    facts = [Finding(c.sites, c.current, "refused", f"it is {c.fact}") for c in ruled_out]
    own = replace(own, constants=facts)
    if not (constants := [constant for constant in constants if not constant.fact]):
        return own
    try:
        profiled = profiled_workloads(options.launches, op, soc)
        if not (pool := op.valid_workloads(soc, profiled)):
            return replace(own, failure="its tiling refuses every input that was found or guessed")
        found, workloads = Experiment(op, own.socs, pool).run(constants, profiled)
    except NoCompiler:
        raise
    except TunerError as error:
        return replace(own, failure=str(error))
    if not workloads and any(each.outcome in ("modelled", "device_only") for each in found):
        return replace(own, failure="its current plans are unsafe on every input that was tried")
    return replace(own, constants=[*found, *facts], workloads=workloads)


def _outside(trees: Sequence[Path], library: Path) -> list[Path]:
    return [tree for tree in trees if not library.is_relative_to(tree)]


def _own_files(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_file, map(Path, code_and_data(folder, _CASES))))
