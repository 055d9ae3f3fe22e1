"""How a run ended. The modules beside this one have the records that a `Verdict` holds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from heapq import nlargest
from pathlib import Path
from typing import Literal

from tuner.piecewise import thresholds, values_at
from tuner.records import Evidence, Failure, Interval, L2State, Metric, socs_of
from tuner.values import Values
from tuner.verdict.candidates import (
    FailureGroup,
    Finalist,
    Rule,
    RulePiece,
    SocBest,
    SuggestedRule,
)
from tuner.verdict.model import CalibrationSource, ModelError, ModelUncertainty
from tuner.verdict.usage import MachineInfo, TimeSpent
from tuner.verdict.workloads import (
    Comparison,
    MetricFigures,
    PlanChange,
    UnlistedCheck,
    WorkloadFigures,
)
from tuner.verdict.writeback import LeftBehind, TilingTestResult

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
