"""Go down the search's ranking, and put finalists to every test until one passes."""

import logging
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from math import inf, log1p

from tuner.confirm.contributions import simplified
from tuner.confirm.finalists import (
    Confirmer,
    FinalistResult,
    failed,
    fault_of_a_relative,
    run_untried,
)
from tuner.confirm.robustness import RobustnessCheck
from tuner.confirm.rules.pieces import with_fewest_pieces
from tuner.confirm.rules.proposals import RuleProposals
from tuner.confirm.rules.thresholds import ThresholdCheck
from tuner.confirm.unlisted.guard import UnlistedGuard
from tuner.errors import OutOfTime
from tuner.measure.evaluator import Evaluator
from tuner.piecewise import thresholds
from tuner.records import Candidate, Planned
from tuner.score import MAX_FINALISTS
from tuner.search.run import SearchResult
from tuner.search.strategy import Ranking
from tuner.values import Values
from tuner.verdict.candidates import Finalist

_log = logging.getLogger(__name__)


@dataclass
class Selection:
    evaluator: Evaluator
    confirmer: Confirmer
    robustness: RobustnessCheck | None = None
    unlisted: UnlistedGuard | None = None
    proposals: RuleProposals | None = None  # both, if the space has a rule
    thresholds: ThresholdCheck | None = None
    ruled_out: int = 0  # at unlisted sizes
    gave_up: bool = False
    rules_cut_short: bool = False
    _count: int = 0  # of the finalists that are used up
    _proposing: bool = False

    def in_turn(self, search: SearchResult) -> Iterator[FinalistResult]:
        """Of those that fail only at unlisted sizes, the first stands for all."""
        problem, unlisted = self.evaluator.problem, self.unlisted
        tested, barred = set[Hashable](), set[Hashable]()
        for candidate, gain in self._ranking(search.ranking):
            if not isinstance(planned := problem.plans.get(candidate), Planned):
                continue
            # Neighbours share plans, so one that an earlier finalist has settled is skipped.
            keys = tuple(search.cache.owner(planned, index) for index in problem.all_workloads)
            if keys in tested or barred.intersection(keys):
                continue
            is_later = self._count or self.ruled_out
            if is_later and not problem.backend.exact and gain < log1p(problem.space.min_gain):
                continue  # the search flatters, and even it saw too little
            try:
                if unlisted and unlisted.rules_out(candidate):
                    self.ruled_out += 1
                    continue
            except OutOfTime:
                yield out_of_time(problem.space.named(candidate))
                return
            result = self._with_contributions(planned)
            if self.proposals and not result.passed:
                self.proposals.learn(candidate, result)
                self._doubt_expression(candidate, result)
            if not (result.unlisted_only and self.ruled_out):
                yield result
            self.ruled_out += result.unlisted_only
            # On exact times, no number of attempts can make a false gain.
            self._count += not (
                result.unlisted_only or (self._proposing and problem.backend.exact)
            )
            if result.passed or result.last or self._count == MAX_FINALISTS:
                return
            if unlisted and unlisted.is_spent:
                self.gave_up = True
                return
            barred.update(keys[index] for index in result.barred)
            # A failed build or run says nothing of its plans, nor does an unlisted size.
            if result.finalist.speedup is not None and not result.failed_elsewhere:
                tested.add(keys)

    def confirm(self, planned: Planned) -> FinalistResult:
        candidate, unlisted = planned.candidate, self.unlisted
        values = self.evaluator.problem.space.named(candidate)
        try:
            if unlisted and (early := unlisted.before(candidate)):
                return early
            result = self.confirmer.confirm(planned)
            result = self.robustness.apply(candidate, result) if self.robustness else result
            # A shared plan vouches for a time, but not that this build runs and is right.
            if result.passed and (failure := run_untried(planned, self.evaluator, cached=False)):
                return failed(values, failure)
            if unlisted and result.passed:
                result = unlisted.after(candidate, result)
            if self.thresholds and result.passed:
                result = self.thresholds.after(candidate, result)
            return result
        except OutOfTime:
            return out_of_time(values)

    def _ranking(self, ranking: Ranking) -> Iterator[tuple[Candidate, float]]:
        """Rules come first, after any finalist whose pairs are waiting, and leave one turn."""
        if self.proposals and self.thresholds:
            yield from (entry for entry in ranking if entry[1] == inf)
            self._proposing, proposals = True, self.proposals.in_turn()
            try:
                while self._count < MAX_FINALISTS - 1 and (entry := next(proposals, None)):
                    if why := self.thresholds.unfaithful(entry[0]):
                        space = self.evaluator.problem.space
                        _log.warning(
                            "%s: rule: none is written, as the source then %s", space.file, why
                        )
                        break
                    yield entry
            except OutOfTime:
                self.rules_cut_short = True
            self._proposing = False
            ranking = [entry for entry in ranking if entry[1] < inf]
        yield from self.robustness.robust_first(ranking) if self.robustness else ranking

    def _doubt_expression(self, candidate: Candidate, result: FinalistResult) -> None:
        """A rule takes only values that the search found safe. With an op, plans settle it."""
        space = self.evaluator.problem.space
        slowed = [space.workloads[n] for n in result.barred if not space.workloads[n].holdout]
        is_first_built = thresholds(candidate) and space.tree and not self._count
        if slowed and is_first_built and not (space.op or result.fault):
            _log.warning(
                "%s: rule: one slowed %s, which its values alone had not; unless that was noise, "
                "or the cost of the rule itself, `expression` is another number than `by`",
                space.file,
                slowed[0].label,
            )

    def _with_contributions(self, planned: Planned) -> FinalistResult:
        evaluator = self.evaluator
        if not (result := self.confirm(planned)).passed:
            return result
        if self.proposals and not evaluator.problem.backend.exact:
            result = with_fewest_pieces(
                evaluator, self.confirmer, self.proposals, result, self.confirm
            )
        result = simplified(evaluator, self.confirmer, result, self.confirm)
        values = result.finalist.values
        try:  # it may have failed while its constants were tested
            fault = evaluator.faults.get(chosen := tuple(values.values()))
            fault = fault or fault_of_a_relative(chosen, evaluator)
        except OutOfTime:
            return out_of_time(values)
        return failed(values, fault) if fault else result


def out_of_time(values: Values) -> FinalistResult:
    reason = "could not be confirmed: the time ran out"
    return FinalistResult(Finalist(values, "unsettled", reason), last=True)
