"""Run the space's test before C++ gets values that no run has built: modelled or replayed ones."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from tuner.backends.command.backend import CommandBackend
from tuner.backends.npu.ttk.backend import TtkBackend
from tuner.backends.protocol import BackendOptions
from tuner.backends.registry import fit_to
from tuner.errors import InputError, OutOfTime, TunerError
from tuner.measure.builds import StageConfig
from tuner.measure.executor import Executor
from tuner.records import Device, Failure, socs_of
from tuner.session.locking import lock_own_devices, when_free
from tuner.source import edit, journal, languages
from tuner.space.domain import Domain
from tuner.space.space import Constant, Space
from tuner.store.runs import RunFolder
from tuner.store.samples import RunLog
from tuner.store.tested import forget_tests
from tuner.verdict import Verdict
from tuner.writeback.apply import Proposal

_log = logging.getLogger(__name__)


@contextmanager
def tested_proposal(
    verdict: Verdict,
    propose: Callable[[Verdict], Proposal | None],
    outputs: Sequence[Path],
    end: float,
    *,
    locked: bool = True,  # noqa: PT028, as this is no test
) -> Iterator[tuple[Verdict, Proposal | None]]:
    """A run's verdict with the tests' outcomes, and its proposal, while `journal.lock` is held.

    A caller that writes no source need not be `locked`.
    """
    lock = journal.lock if locked else nullcontext
    with lock():
        if not ((proposal := propose(verdict)) and needs_test(proposal)):
            yield _as_proposed(verdict, proposal), proposal
            return
    failure = run_test(proposal, outputs, end, verdict)
    verdict = replace(verdict, test="failed" if failure else "passed", test_failure=failure)
    RunFolder(verdict.run).amend(test=verdict.test, test_failure=failure)
    with lock():
        proposal = propose(verdict)
        yield _as_proposed(verdict, proposal), proposal


def _as_proposed(verdict: Verdict, proposal: Proposal | None) -> Verdict:
    """The tiling tests are run again if the run had no time for them, or a file has changed."""
    if not (proposal and proposal.tested) or proposal.tested.result == verdict.tiling_tests:
        return verdict
    result = proposal.tested.result
    diff = proposal.applied.diff.decode(errors="replace") or verdict.diff
    forget_tests(verdict.run)
    RunFolder(verdict.run).amend(tiling_tests=result, diff=diff)
    return replace(verdict, tiling_tests=result, diff=diff)


def needs_test(proposal: Proposal) -> bool:
    """It says so where a test is left out."""
    space = proposal.space
    if proposal.measured or not (proposal.moved and space.command and space.command.test):
        return False
    if all(languages.is_python(site.file) for site, _ in proposal.moved):
        _log.warning("%s: the space's test is not run, as only Python is written", space.name)
        return False
    return True


def run_test(
    proposal: Proposal, outputs: Sequence[Path], end: float, verdict: Verdict | None
) -> Failure | None:
    """Build and test a private copy with the proposal's edits. A log goes into the verdict's run.

    Raises `InputError` if that cannot be done here.
    """
    space = proposal.space
    _log.info("%s: the new values are built for the space's test", space.name)
    try:
        failure = _tested(proposal, outputs, end)
    except TunerError as error:
        raise InputError(
            f"{space.name}: C++ is written only after the space's test, which cannot be run here "
            f"(`tuner apply --allow-failed-test` does without): {error}"
        ) from None
    if failure is None:
        _log.info("%s: the space's test passed", space.name)
    elif verdict:
        chosen = space.candidate(verdict.chosen)
        return RunLog(verdict.run, space, verdict.evidence).save_output(failure, chosen, None)
    return failure


def _tested(proposal: Proposal, outputs: Sequence[Path], end: float) -> Failure | None:
    space = _by_literal(proposal)
    device = Device("0", next(iter(socs_of(space.workloads)), None))
    backend = _builder_of(space)(space, BackendOptions(outputs=tuple(outputs), devices=(device,)))
    config = StageConfig("confirmation", deadline=end)
    with (
        when_free(space.name, partial(lock_own_devices, backend), end),
        Executor() as executor,
        executor.start(backend, 0) as devices,
    ):
        failure = devices.test(tuple(constant.values[0] for constant in space.constants), config)
        # Without a toolchain nothing builds, and that says nothing about the values.
        unbuilt = failure and failure.kind == "build" and devices.build(space.current, config)
    if any(found and found.kind == "cut" for found in (failure, unbuilt)):
        raise OutOfTime
    if unbuilt:
        raise TunerError(f"even the current constants do not build: {unbuilt.cause}")
    return failure


def _builder_of(space: Space) -> type[CommandBackend]:
    return CommandBackend if space.command and space.command.run else TtkBackend


def _by_literal(proposal: Proposal) -> Space:
    """The space with a constant for each literal to write, as its twins may be ahead of it."""
    space, constants = fit_to(proposal.space, _builder_of(proposal.space).name), []
    assert space.tree is not None
    if not any(space.tree.relative_path(site.file) for site, _ in proposal.moved):
        raise InputError(f"{space.file}: command.source: none of the files to write is in it")
    for number, (site, new) in enumerate(proposal.moved, start=1):
        key = f"{site.name}_{number}"
        constants.append(Constant(key, Domain.of([new]), edit.value_of(site), site.name, site))
    for constant in (constant for constant in space.constants if constant.site is None):
        new = proposal.by_hand.get(constant.key, constant.current)
        constants.append(replace(constant, domain=Domain.of([new])))
    return replace(space, constants=tuple(constants), constraints=())
