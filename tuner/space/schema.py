"""The keys of a space file, and their types."""

import re
from math import isfinite
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from tuner.errors import unknown
from tuner.records import L2State
from tuner.values import Value, is_number

FORMAT = 1

BackendName = Literal["model", "replay", "command", "cpu", "npu"]

_MAX_INTEGER = 2**53  # Optuna holds values as doubles
_MAX_CHOICE = 200
# What a run's lines and a pattern's groups may give, besides metrics.
TIMES = ("time_ns", "time_us", "time_ms", "time_s", "rate")
TEXTS = ("workload", "check", "plan")
PLACEHOLDER = r"(?<!\$)\{([\w-]+)\}"  # in a command, for a field or a constant


def _value(given: object) -> object:
    """One message, where a union would give one for each kind."""
    if not isinstance(given, int | float | str):
        raise ValueError(f"expected a number, true, false or a text, not {given!r:.60}")
    if isinstance(given, str) and not (given.isprintable() and len(given) <= _MAX_CHOICE):
        raise ValueError(f"a choice must be one line of at most {_MAX_CHOICE} characters")
    if isinstance(given, float) and not isfinite(given):
        raise ValueError(f"expected a finite number, not {given}")
    if isinstance(given, int) and abs(given) > _MAX_INTEGER:
        raise ValueError(f"an integer must lie between -2^53 and 2^53, and {given} does not")
    return given


def _number(given: object) -> object:
    if not is_number(given):
        raise ValueError(f"expected a number, not {given!r:.60}")
    return _value(given)


AnyValue = Annotated[Value, BeforeValidator(_value)]
Number = Annotated[int | float, BeforeValidator(_number)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]

T = TypeVar("T")
# Only the first error is reported, and collecting a million would fill the memory.
Several = Annotated[list[T], Field(fail_fast=True)]


class StrictTable(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            raise ValueError(f"expected a table, not {table!r:.60}")
        for key in table:
            if key not in cls.model_fields and cls.model_config.get("extra") != "allow":
                raise ValueError(unknown("key", key, cls.model_fields))
        return table


class TwinTable(StrictTable):
    file: Text
    name: Text | None = None
    at: Text | None = None
    occurrence: Count | None = None
    expression: Text | None = None


class ConstantTable(StrictTable):
    values: Annotated[Several[AnyValue], Field(min_length=1)] | None = None
    low: Number | None = None
    high: Number | None = None
    step: Number = 1
    current: AnyValue | None = None
    file: Text | None = None
    name: Text | None = None
    at: Text | None = None
    occurrence: Count | None = None
    twins: Several[TwinTable] | None = None
    rebuild: bool = True
    expression: Text | None = None

    @model_validator(mode="after")
    def _one_kind_of_range(self) -> Self:
        if self.values is not None:
            if self.model_fields_set & {"low", "high", "step"}:
                raise ValueError("give either `values`, or `low` and `high`, but not both")
        elif self.low is None or self.high is None:
            raise ValueError("give `values`, or both `low` and `high`")
        elif self.low > self.high:
            raise ValueError(f"`low` ({self.low}) is above `high` ({self.high})")
        elif self.step <= 0:
            raise ValueError(f"`step` must be above 0, not {self.step}")
        elif "step" not in self.model_fields_set and float in (type(self.low), type(self.high)):
            raise ValueError("a range of floats needs a `step`")
        return self


class WorkloadTable(StrictTable):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    weight: Positive = 1
    holdout: bool = False
    label: Text | None = Field(default=None, alias="_name")
    curve_size: Positive | None = Field(default=None, alias="_size")
    backends: Several[BackendName] | None = Field(default=None, alias="_backends")
    socs: Annotated[Several[Text], Field(min_length=1)] | None = Field(default=None, alias="_socs")
    other_op: Text | None = Field(default=None, alias="_op")

    @field_validator("socs", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


class VerdictTable(StrictTable):
    min_gain: Share = 0.01
    max_slowdown: Share = 0.03


class MetricTable(StrictTable):
    better: Literal["lower", "higher"]
    max_loss: Share = 0


class CommandTable(StrictTable):
    run: Text = ""  # the test kit needs none
    output: Literal["google-benchmark", "hyperfine", "pytest-benchmark"] | None = None
    pattern: Text | None = None
    source: Text | None = None
    exclude: Several[Text] = []
    build: Text | None = None
    build_timeout: Positive = 3600
    test: Text | None = None
    timeout: Positive = 600
    devices: Annotated[int, Field(ge=1, le=1024)] = 1
    builds: Annotated[int, Field(ge=1, le=64)] = 4
    tolerance: Share = 0

    @property
    def groups(self) -> list[str]:
        """The named groups of its pattern."""
        return [*re.compile(self.pattern or "").groupindex]

    @property
    def names_workloads(self) -> bool:
        """Whether a run's output says which workload each time is of."""
        return bool(self.output) or "workload" in self.groups

    def named(self, *commands: Literal["build", "run", "test"]) -> list[str]:
        """The names that stand in braces in these commands."""
        return re.findall(PLACEHOLDER, " ".join(getattr(self, key) or "" for key in commands))

    @field_validator("pattern")
    @classmethod
    def _finds_a_time(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        try:
            groups = re.compile(pattern).groupindex
        except (re.error, OverflowError, RecursionError) as error:
            hint = "; a named group is (?P<name>...)" * bool(re.search(r"\(\?<\w", pattern))
            raise ValueError(f"it is no regular expression: {error}{hint}") from None
        if not (times := [name for name in TIMES if name in groups]):
            raise ValueError(
                f"it needs a group named one of {', '.join(TIMES)}, as in (?P<time_ms>[\\d.]+)"
                + f"; it has {', '.join(groups)}" * bool(groups)
            )
        if "rate" in times and len(times) > 1:
            raise ValueError(f"it has both {times[0]} and rate, and only one can be tuned for")
        return pattern

    @model_validator(mode="after")
    def _one_reader(self) -> Self:
        if self.output and self.pattern:
            raise ValueError("give either `output` or `pattern`, but not both")
        return self


class NpuTable(StrictTable):
    kernel: Text | None = None
    timer: Literal["msprof-op", "msprof", "program"] | None = None
    check_blocks: bool = True
    require_all_socs: bool = True
    launcher: Literal["ttk"] | None = None
    golden: bool = True
    check_plan: bool = True
    l2: Literal["cold", "warm"] | None = None

    @property
    def l2_state(self) -> L2State:
        """Launches run back to back, unless the profiler or the program clears the cache."""
        if self.launcher == "ttk":
            return "copied"
        return "cold" if self.timer == "msprof-op" else self.l2 or "warm"


class RuleTable(StrictTable):
    by: Text
    expression: Text | None = None
    pieces: Annotated[int, Field(ge=1, le=8)] = 3
    constants: Annotated[Several[Text], Field(min_length=1)] | None = None


class SpaceFile(StrictTable):
    format: int = FORMAT
    name: Text | None = None
    op: Text | None = None
    include: Several[Text] = []
    soc: Several[Text] = []
    backend: BackendName | None = None
    replay: Text | None = None
    memo: bool = True
    constraints: list[str] = []
    constants: Annotated[dict[str, ConstantTable], Field(min_length=1)]
    workloads: Several[WorkloadTable] = []
    platform: dict[str, JsonValue] = {}
    verdict: VerdictTable = VerdictTable()
    metrics: dict[str, MetricTable] = {}
    rule: RuleTable | None = None
    command: CommandTable | None = None
    npu: NpuTable | None = None

    @property
    def ops(self) -> list[str]:
        """`op`, and then each `_op`, as they are spelt."""
        return [*dict.fromkeys(filter(None, [self.op, *(w.other_op for w in self.workloads)]))]

    @field_validator("soc", "include", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("workloads", mode="before")
    @classmethod
    def _listed_or_generated(cls, workloads: Any) -> Any:
        return [] if workloads == "auto" else workloads

    @field_validator("constants", "metrics")
    @classmethod
    def _keys_are_names(cls, tables: dict[str, T]) -> dict[str, T]:
        for key in tables:
            if not re.fullmatch(r"[^\W\d]\w*", key):
                raise ValueError(f"{key!r} is not a name: use letters, digits and underscores")
        return tables

    @field_validator("metrics")
    @classmethod
    def _names_are_free(cls, tables: dict[str, MetricTable]) -> dict[str, MetricTable]:
        for key in tables:
            if key in (*TIMES, *TEXTS):
                raise ValueError(
                    f"{key!r} has its own meaning in a run's output; rename the metric"
                )
        return tables

    @model_validator(mode="after")
    def _groups_are_known(self) -> Self:
        known = [*TIMES, *TEXTS, *self.metrics]
        for group in self.command.groups if self.command else ():
            if group not in known:
                cause = unknown("group", group, known)
                raise ValueError(f"command.pattern: {cause} (a metric needs [metrics.{group}])")
        return self
