"""How candidates fared, and the rules that they may be."""

import json
from dataclasses import dataclass
from typing import Literal

from tuner.records import (
    Candidate,
    FailureKind,
    Interval,
)
from tuner.values import Values
from tuner.verdict.model import ModelUncertainty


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

    @property
    def candidate(self) -> Candidate:
        return tuple(self.values.values())


@dataclass(frozen=True)
class FailureGroup:
    """The trials that failed alike. `cause` and `values` are the first one's."""

    kind: FailureKind
    cause: str
    values: Values
    trials: int
    logs: tuple[str, ...]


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
