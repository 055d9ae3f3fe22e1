"""How a run ended, and what writing that back changed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from heapq import nlargest
from pathlib import Path
from typing import Literal

from tuner.piecewise import thresholds, values_at
from tuner.records import (
    Evidence,
    Failure,
    FailureKind,
    Fields,
    Interval,
    L2State,
    Metric,
    Workload,
    socs_of,
)
from tuner.values import Value, Values

# On these back ends a space's SoC only feeds the plans: nothing says that the code ran on one.
HOSTED = {"command": "by command", "cpu": "on the host", "function": "by function"}


def basis_text(evidence: Evidence, backend: str, socs: Sequence[str]) -> str:
    """The evidence and where it is from, such as `modelled on ascend910b4`."""
    if backend in HOSTED:
        return f"{evidence} {HOSTED[backend]}"
    return evidence + (f" on {', '.join(socs)}" if socs else "")


Outcome = Literal["improved", "kept", "inconclusive", "repaired"]
"""The last needs a flag: the current constants fail, and the chosen ones work."""


@dataclass(frozen=True)
class MetricChange:
    """One metric on one workload, under the current and the chosen constants."""

    before: float
    after: float


@dataclass(frozen=True)
class Comparison:
    """One workload before and after, with the chosen candidate's plan for it."""

    workload: Workload
    current_us: float
    chosen_us: float
    plan: Fields | None
    interval: Interval = (None, None)
    pairs: int = 0
    metrics: Mapping[str, MetricChange] = field(default_factory=dict)  # by name
    best_us: float | None = None  # with its own best candidate, if searched; unconfirmed

    @property
    def ratio(self) -> float:
        return self.chosen_us / self.current_us


@dataclass(frozen=True)
class WorkloadFigures:
    """One entry of `workloads` in `--json`."""

    workload: str  # its label
    current_us: float | None  # None where the current constants fail
    chosen_us: float
    speedup: float | None
    interval: Interval
    pairs: int
    metrics: Mapping[str, MetricChange]
    best_us: float | None = None


@dataclass(frozen=True)
class MetricFigures:
    """One entry of `metrics` in `--json`: a metric on the workload where it fares worst."""

    name: str
    better: Literal["lower", "higher"]
    max_loss: float
    workload: str
    before: float
    after: float
    loss: float  # as a share of `before`; a gain is negative


@dataclass(frozen=True)
class CalibrationSource:
    """The calibration behind modelled times."""

    file: str
    own_terms: bool  # whether it has terms for this very kernel
    cores: tuple[int, ...]  # the counts that its timings were taken on
    l2: L2State | None = None  # that of its own timings, if they tell
    refined: int = 0  # the timings with which nights have refined it


@dataclass(frozen=True)
class ModelledTimes:
    current_us: float
    chosen_us: float


@dataclass(frozen=True)
class ModelError:
    """How far the cost model, as it was before a run, is from that run's times.

    The errors are `abs(modelled / measured - 1)`, over each workload's distinct works.
    """

    timings: int
    median: float
    p90: float
    worst: float
    calibrations: tuple[CalibrationSource, ...]
    modelled_speedup: float | None  # of the chosen candidate, if that improved
    modelled_us: Mapping[str, ModelledTimes]  # by workload


@dataclass(frozen=True)
class ModelUncertainty:
    """How a modelled change fares over the plausible calibrations."""

    plausible: int
    worst_ratio: float
    hangs_on: str | None  # the term that brings it nearest to failing
    unmeasured: bool  # whether no timing has pinned that term down


@dataclass(frozen=True)
class SocBest:
    """What one SoC of several would choose alone. The speedups are over its own workloads."""

    soc: str
    values: Values
    speedup: float
    shared_speedup: float  # of the verdict's choice
    confirmed: bool  # if not, `speedup` is the search's, which flatters

    @property
    def cost(self) -> float:
        """The share of time that the shared choice adds."""
        return self.speedup / self.shared_speedup - 1


@dataclass(frozen=True)
class Finalist:
    """How a candidate fared in confirmation. `unsettled` holds workloads' labels."""

    values: Values
    outcome: Literal["passed", "failed", "unsettled"]
    reason: str
    speedup: float | None = None
    interval: Interval = (None, None)
    unsettled: tuple[str, ...] = ()
    runs_to_settle: int | None = None
    pairs_to_settle: int | None = None
    doubt: ModelUncertainty | None = None  # named as its JSON field


@dataclass(frozen=True)
class FailureGroup:
    """The trials that failed alike. `cause` and `values` are the first one's."""

    kind: FailureKind
    cause: str
    values: Values
    trials: int
    logs: tuple[str, ...]


@dataclass(frozen=True)
class LeftBehind:
    """A site that a write-back did not write, the value that it should have, and why."""

    file: str
    name: str
    value: Value
    why: str


@dataclass(frozen=True)
class TimeSpent:
    """Where a measured run's time went."""

    seconds: float
    building_seconds: float  # summed over its builds
    build_count: int
    measuring_seconds: float  # summed over its devices
    parallel: bool  # whether those could overlap, so that they may add up to more than `seconds`
    resumed: bool  # if so, the time that its earlier measurements took is left out


@dataclass(frozen=True)
class MachineInfo:
    """What a measured run was built and timed on. Of a cluster's nodes, no load is known."""

    processor: str | None
    compilers: tuple[str, ...]  # those that the build likely ran
    cores: int | None = None
    load: tuple[float, float] | None = None  # the load average at the run's start and at its end
    busy_cores: float | None = None  # those that other processes took, if the host was timed


@dataclass(frozen=True)
class UnlistedCheck:
    """How the chosen candidate fared at sizes, and on chips, that the space does not list."""

    planned: int  # the inputs on which its safety was checked
    measured: int  # of those, the ones that were also timed on a device
    worst_ratio: float | None  # None where no time is known
    worst_workload: str | None


@dataclass(frozen=True)
class UpdatedExpectation:
    """A literal in a tiling test that only stated the old plan."""

    file: str
    line: int
    test: str
    old: str
    new: str


@dataclass(frozen=True)
class TilingTestResult:
    """How an operator's own tiling tests fare under the chosen candidate."""

    status: Literal["passed", "updated", "failed", "not_run", "none"]
    cases: int = 0  # that ran
    updates: tuple[UpdatedExpectation, ...] = ()
    reason: str | None = None  # with the file and the line, where one failed or was not run


@dataclass(frozen=True)
class RulePiece:
    """Every constant's value for the sizes above the last piece's, up to and including `up_to`."""

    up_to: int | None  # None for the last
    values: Values


@dataclass(frozen=True)
class Rule:
    """The chosen values, by ranges of the size that `by` gives a workload."""

    by: str
    pieces: tuple[RulePiece, ...]


@dataclass(frozen=True)
class SuggestedRule:
    """A `[rule]` that could claim a space's headroom."""

    by: str
    expression: str | None = None  # None where no constant has a source
    comment: str | None = None  # on the expression
    constants: tuple[str, ...] = ()  # if only these can take it
    obstacle: str | None = None  # why none can

    @property
    def toml(self) -> str:
        if self.obstacle:
            return ""
        lines = ["[rule]", f'by = "{self.by}"']
        if self.expression:
            comment = f"  # {self.comment}" if self.comment else ""
            lines.append(f'expression = "{self.expression}"{comment}')
        if self.constants:
            lines.append(f"constants = {json.dumps(self.constants, ensure_ascii=False)}")
        return "\n".join(lines)


@dataclass(frozen=True)
class PlanChange:
    """The fields of one workload's plan that the chosen candidate changes."""

    gains: Literal["most", "least"]
    workload: str  # its label
    speedup: float
    before: Fields
    after: Fields
    work: str | None = None  # a sentence on what the kernel does differently


@dataclass(frozen=True)
class Verdict:
    """How a run ended. `chosen` differs from `current` only if it is `improved` or `repaired`.

    Its attributes are named as the fields of `--json` are.
    """

    space: str
    verdict: Outcome
    reason: str
    evidence: Evidence
    backend: str
    current: Values
    best: Values
    chosen: Values
    speedup: float
    trials: int
    measurements: int
    whole_space: bool
    comparisons: tuple[Comparison, ...]
    run: Path
    interval: Interval = (None, None)
    finalists: tuple[Finalist, ...] = ()
    confirmation_measurements: int = 0
    failures: tuple[FailureGroup, ...] = ()
    test: Literal["passed", "failed"] | None = None  # the space's, if it ran
    test_failure: Failure | None = None
    calibrations: tuple[CalibrationSource, ...] = ()
    set_aside: Finalist | None = None  # the model's best, if only its uncertainty ruled it out
    own_bests: tuple[SocBest, ...] = ()
    attempt: int = 1  # above 1, earlier nights judged finalists too, and the test was stricter
    diff: str = ""  # to be read: a patch needs the files' own bytes
    left_behind: tuple[LeftBehind, ...] = ()
    reused: int = 0  # of its measurements, those that earlier runs took
    builds: int = 0  # the independent builds of each side that confirmation compared
    # For each changed constant, the speedup lost if it alone is put back. None if it cannot be.
    contributions: Mapping[str, float | None] = field(default_factory=dict)
    put_back: Values = field(default_factory=dict)  # values not shown to add anything
    warnings: tuple[str, ...] = ()
    time_spent: TimeSpent | None = None
    machine: MachineInfo | None = None
    guarded_metrics: tuple[Metric, ...] = ()  # `comparisons` has their figures
    headroom: float | None = None  # the speedup if each workload had its own best; unconfirmed
    unlisted: UnlistedCheck | None = None
    tiling_tests: TilingTestResult | None = None
    l2: L2State | None = None
    model_error: ModelError | None = None
    by: str | None = None  # the space's `[rule] by`, which then gives each workload its `size`
    plan_changes: tuple[PlanChange, ...] = ()
    headroom_may_be_noise: bool = False
    suggested_rule: SuggestedRule | None = None

    @property
    def changes_constants(self) -> bool:
        return self.verdict in ("improved", "repaired")

    @property
    def rule(self) -> Rule | None:
        """None unless a chosen value depends on the size."""
        if not (self.by and (ends := thresholds([*self.chosen.values()]))):
            return None
        pieces = (
            RulePiece(end, values_at(self.chosen, size))
            for end, size in zip([*ends, None], [*ends, ends[-1] + 1], strict=True)
        )
        return Rule(self.by, tuple(pieces))

    @property
    def workloads(self) -> list[WorkloadFigures]:
        compared = self.verdict != "repaired"
        return [
            WorkloadFigures(
                c.workload.label,
                c.current_us if compared else None,
                c.chosen_us,
                1 / c.ratio if compared else None,
                c.interval,
                c.pairs,
                c.metrics,
                c.best_us,
            )
            for c in self.comparisons
        ]

    @property
    def metrics(self) -> list[MetricFigures]:
        """A metric that no workload gave is left out."""
        worst = []
        for metric in self.guarded_metrics:
            figures = [
                MetricFigures(
                    **asdict(metric),
                    workload=comparison.workload.label,
                    **asdict(change),
                    loss=metric.loss(change.before, change.after),
                )
                for comparison in self.comparisons
                if (change := comparison.metrics.get(metric.name))
            ]
            worst += nlargest(1, figures, key=lambda each: each.loss)
        return worst

    @property
    def doubt(self) -> ModelUncertainty | None:
        """The model uncertainty of the chosen candidate, or else of the first that has one."""
        ranked = sorted(self.finalists, key=lambda finalist: finalist.outcome != "passed")
        return next(
            (
                finalist.doubt
                for finalist in (*ranked, self.set_aside)
                if finalist and finalist.doubt
            ),
            None,
        )

    @property
    def hangs_on(self) -> str | None:
        return self.doubt.hangs_on if self.doubt else None

    @property
    def curve(self) -> Path:
        return self.run / "curve.png"

    @property
    def worst_ratio(self) -> float:
        return max((comparison.ratio for comparison in self.comparisons), default=1.0)

    @property
    def worst_workload(self) -> str:
        worst = max(self.comparisons, key=lambda comparison: comparison.ratio, default=None)
        return worst.workload.label if worst else ""

    @property
    def socs(self) -> tuple[str, ...]:
        return socs_of(comparison.workload for comparison in self.comparisons)

    @property
    def basis(self) -> str:
        return basis_text(self.evidence, self.backend, self.socs)


@dataclass(frozen=True)
class Change:
    """One literal that a write-back sets."""

    file: Path
    line: int
    name: str
    old: Value
    new: Value


@dataclass(frozen=True)
class Applied:
    """What a write-back did for one space, or would do."""

    space: str
    changes: tuple[Change, ...]
    left_behind: tuple[LeftBehind, ...]
    diff: bytes
    record: Path
