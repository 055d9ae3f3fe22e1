"""`tuner apply`: accept a run's verdict if it still holds, or restore the accepted values."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Literal

from tuner.errors import InputError
from tuner.records import Failure
from tuner.session.settings import Settings
from tuner.session.space_test import needs_test, run_test
from tuner.source import edit, journal
from tuner.space.dictionary import SpaceSource, SpaceText
from tuner.space.index import SpaceIndex
from tuner.space.workspace import RESULTS, space_file
from tuner.store.runs import RunFolder
from tuner.verdict import Verdict
from tuner.verdict.candidates import Finalist
from tuner.writeback.apply import Proposal, from_run
from tuner.writeback.restore import from_records
from tuner.writeback.together import held_back_together, together

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ApplyOptions:
    run: Path | None = None
    results: Path | None = None
    dry_run: bool = False
    allow_modelled: bool = False
    allow_failed_test: bool = False
    allow_untimed: bool = False
    time: float | None = None
    workers: int | None = None
    address: str | None = None


@dataclass(frozen=True)
class ApplyResult:
    """One space's write-back, and what was done first to see that it may be written."""

    proposal: Proposal
    timed_again: Finalist | None = None
    test: Literal["passed", "failed"] | None = None
    test_failure: Failure | None = None


def apply(names: Sequence[str | SpaceSource], options: ApplyOptions) -> list[ApplyResult]:
    """One refusal leaves all spaces as they are."""
    settings = Settings(time=options.time, workers=options.workers, address=options.address)
    end = monotonic() + (options.time or math.inf)
    journal.recover()
    # Builds take minutes, so other commands may edit meanwhile, and all is checked again after.
    with journal.lock():
        proposals = _proposals(names, options)
        verdict = RunFolder(options.run).verdict() if options.run else None
        test = (verdict.test, verdict.test_failure) if verdict else (None, None)
        results = [ApplyResult(proposal, None, *test) for proposal in proposals]
        timed = [_needs_timing(proposal, options, verdict) for proposal in proposals]
        tested = [*map(needs_test, proposals)]
        if not any(timed + tested):
            return _written(results, proposals, options)
    for number, proposal in enumerate(proposals):
        here = replace(settings, results=proposal.applied.record.parents[1])
        if verdict and timed[number]:
            from tuner.session.retime import refuse_unless_it_holds  # Optuna loads slowly

            again = refuse_unless_it_holds(verdict, proposal.space, here, end)
            results[number] = replace(results[number], timed_again=again)
        if tested[number]:
            results[number] = _tested(proposal, verdict, options, here.results, end)
    with journal.lock():
        fresh = _proposals(names, options)
        if [now.moved for now in fresh] != [then.moved for then in proposals]:
            raise InputError("the constants or their records changed meanwhile; apply again")
        return _written(results, fresh, options)


def _proposals(names: Sequence[str | SpaceSource], options: ApplyOptions) -> list[Proposal]:
    if (run := options.run) is None:
        return from_records(names, options.results or RESULTS, options.allow_modelled)
    if len(names) > 1:
        raise InputError(
            f"{run}: --run takes one run, of one space, but {len(names)} more names follow it"
        )
    # A run keeps its own copy of a dictionary.
    file = space_file(names[0]) if names and not isinstance(names[0], SpaceText) else None
    allowed = options.allow_modelled, options.allow_failed_test or options.dry_run
    proposal = from_run(run, file, options.results, *allowed, SpaceIndex())
    if proposal.withheld and not options.dry_run:
        raise InputError(f"{run}: {proposal.withheld}")
    if proposal.withheld:
        _log.warning("%s: %s", run, proposal.withheld)
    return [proposal]


def _needs_timing(proposal: Proposal, options: ApplyOptions, verdict: Verdict | None) -> bool:
    """It says so where that is left out. Once the tree has the values, only twins can follow."""
    space = proposal.space
    if not (verdict and proposal.measured and space.named(space.current) != verdict.chosen):
        return False
    if verdict.verdict == "repaired":  # it claims no time
        return False
    if not proposal.edits:  # it is accepted already, and the rest is for the user to set
        return False
    if options.dry_run:
        _log.info("%s: a dry run does not time the verdict again", space.name)
    elif options.allow_untimed:
        _log.warning("%s: the verdict is written without being timed again", space.name)
    return not (options.dry_run or options.allow_untimed)


def _tested(
    proposal: Proposal, verdict: Verdict | None, options: ApplyOptions, results: Path, end: float
) -> ApplyResult:
    name, lenient = proposal.space.name, options.allow_failed_test or options.dry_run
    try:
        failure = run_test(proposal, [results], end, None if options.dry_run else verdict)
    except InputError as error:
        if not lenient:
            raise
        _log.warning("%s", error)
        return ApplyResult(proposal)
    if failure and not lenient:
        raise InputError(
            f"{name}: the space's test fails on the new values: {failure}; "
            "--allow-failed-test applies them all the same"
        )
    if failure:
        _log.warning("%s: the space's test fails on the new values: %s", name, failure)
    return ApplyResult(proposal, None, "failed" if failure else "passed", failure)


def _refuse_if_tests_fail(proposals: Sequence[Proposal], options: ApplyOptions) -> None:
    """The operators' tiling tests."""
    held = ((p.space.name, p.tested.held_back) for p in proposals if p.tested)
    causes = [f"{name}: {why}" for name, why in held if why]
    for cause in causes or filter(None, [held_back_together(proposals)]):
        if not (options.allow_failed_test or options.dry_run):
            raise InputError(f"{cause}; --allow-failed-test applies them all the same")
        _log.warning("%s", cause)


def _written(
    results: Sequence[ApplyResult], proposals: Sequence[Proposal], options: ApplyOptions
) -> list[ApplyResult]:
    _refuse_if_tests_fail(proposals, options)
    edits = together(proposals)
    if not options.dry_run:
        journal.replace_together(edit.contents(edits))
    return [replace(result, proposal=p) for result, p in zip(results, proposals, strict=True)]
