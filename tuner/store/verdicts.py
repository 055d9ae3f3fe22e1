"""The schema of `verdict.json`. It is apart from the records, so that they can change."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from tuner.records import Evidence, FailureKind, Interval, L2State
from tuner.store import documents
from tuner.values import Value
from tuner.verdict import Outcome, Verdict

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Values = dict[str, Value]


class _Schema(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)


class _Workload(_Schema):
    label: str
    fields: dict[str, Any]
    soc: str | None
    platform: dict[str, Any]
    weight: Positive = 1.0
    holdout: bool = False
    size: float | None = None
    backends: tuple[str, ...] | None = None


class _Metric(_Schema):
    name: str
    better: Literal["lower", "higher"]
    max_loss: Amount


class _MetricChange(_Schema):
    before: FiniteFloat
    after: FiniteFloat


class _Comparison(_Schema):
    workload: _Workload
    current_us: Positive
    chosen_us: Positive
    plan: dict[str, Any] | None
    interval: Interval = (None, None)
    pairs: int = 0
    metrics: dict[str, _MetricChange] = {}
    best_us: Positive | None = None


class _Uncertainty(_Schema):
    plausible: int
    worst_ratio: float
    hangs_on: str | None
    unmeasured: bool


class _Finalist(_Schema):
    values: Values
    outcome: Literal["passed", "failed", "unsettled"]
    reason: str
    speedup: float | None = None
    interval: Interval = (None, None)
    unsettled: tuple[str, ...] = ()
    runs_to_settle: int | None = None
    pairs_to_settle: int | None = None
    doubt: _Uncertainty | None = None


class _Failure(_Schema):
    kind: FailureKind
    cause: str
    log: str | None = None
    output: str = ""


class _FailureGroup(_Schema):
    kind: FailureKind
    cause: str
    values: Values
    trials: int
    logs: tuple[str, ...]


class _Calibration(_Schema):
    file: str
    own_terms: bool
    cores: tuple[int, ...]
    l2: L2State | None = None
    refined: int = 0


class _ModelledTimes(_Schema):
    current_us: Positive
    chosen_us: Positive


class _ModelError(_Schema):
    timings: int
    median: Amount
    p90: Amount
    worst: Amount
    calibrations: tuple[_Calibration, ...]
    modelled_speedup: Positive | None
    modelled_us: dict[str, _ModelledTimes]


class _SocBest(_Schema):
    soc: str
    values: Values
    speedup: float
    shared_speedup: Positive
    confirmed: bool


class _LeftBehind(_Schema):
    file: str
    name: str
    value: Value
    why: str


class _TimeSpent(_Schema):
    seconds: Amount
    building_seconds: Amount
    build_count: int
    measuring_seconds: Amount
    parallel: bool
    resumed: bool


class _Machine(_Schema):
    processor: str | None
    compilers: tuple[str, ...]
    cores: int | None = None
    load: tuple[Amount, Amount] | None = None
    busy_cores: Amount | None = None


class _Unlisted(_Schema):
    planned: int
    measured: int
    worst_ratio: Positive | None
    worst_workload: str | None


class _Expectation(_Schema):
    file: str
    line: int
    test: str
    old: str
    new: str


class _TilingTests(_Schema):
    status: Literal["passed", "updated", "failed", "not_run", "none"]
    cases: int = 0
    updates: tuple[_Expectation, ...] = ()
    reason: str | None = None


class _PlanChange(_Schema):
    gains: Literal["most", "least"]
    workload: str
    speedup: Positive
    before: dict[str, Any]
    after: dict[str, Any]
    work: str | None = None


class _SuggestedRule(_Schema):
    by: str
    expression: str | None = None
    comment: str | None = None
    constants: tuple[str, ...] = ()
    obstacle: str | None = None


class _Verdict(_Schema):
    space: str
    verdict: Outcome
    reason: str
    evidence: Evidence
    backend: str
    current: Values
    best: Values
    chosen: Values
    speedup: Positive
    trials: int
    measurements: int
    whole_space: bool
    comparisons: tuple[_Comparison, ...]
    interval: Interval = (None, None)
    finalists: tuple[_Finalist, ...] = ()
    confirmation_measurements: int = 0
    failures: tuple[_FailureGroup, ...] = ()
    test: Literal["passed", "failed"] | None = None
    test_failure: _Failure | None = None
    calibrations: tuple[_Calibration, ...] = ()
    set_aside: _Finalist | None = None
    own_bests: tuple[_SocBest, ...] = ()
    attempt: int = 1
    diff: str = ""
    left_behind: tuple[_LeftBehind, ...] = ()
    reused: int = 0
    builds: int = 0
    contributions: dict[str, Positive | None] = {}
    put_back: Values = {}
    warnings: tuple[str, ...] = ()
    time_spent: _TimeSpent | None = None
    machine: _Machine | None = None
    guarded_metrics: tuple[_Metric, ...] = ()
    headroom: Positive | None = None
    unlisted: _Unlisted | None = None
    tiling_tests: _TilingTests | None = None
    l2: L2State | None = None
    model_error: _ModelError | None = None
    by: str | None = None
    plan_changes: tuple[_PlanChange, ...] = ()
    headroom_may_be_noise: bool = False
    suggested_rule: _SuggestedRule | None = None

    @model_validator(mode="after")
    def _same_constants(self) -> Self:
        if not self.current.keys() == self.chosen.keys() == self.best.keys():
            raise ValueError("its candidates have different constants")
        return self


def encode_verdict(verdict: Verdict) -> bytes:
    return documents.encode(_Verdict.model_validate(verdict))


def read_verdict(file: Path) -> Verdict:
    fields = documents.read(file, _Verdict).model_dump()
    return documents.adapter(Verdict).validate_python(fields | {"run": file.parent})
