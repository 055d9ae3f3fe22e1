"""What a constant can hold, and how that is spelt in messages and commands."""

from collections.abc import Mapping
from typing import Any, Literal, TypeGuard

Value = bool | int | float | str
"""A text is a choice, such as an enumerator. All values of one constant are of one kind,
unless one is a rule, which `piecewise` spells as a text too."""

Values = Mapping[str, Value]
"""A value for each of some constants, by key."""

Kind = Literal["bool", "int", "float", "choice"]


def kind_of(value: Value) -> Kind:
    if isinstance(value, str):
        return "choice"
    return "bool" if isinstance(value, bool) else "int" if isinstance(value, int) else "float"


def is_number(value: object) -> TypeGuard[int | float]:
    """To Python, a bool is one too."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def spelt(value: Any, empty: str = "") -> str:
    """A value or a workload's field, as TOML spells it but with no quotes or brackets."""
    if isinstance(value, list | tuple):
        return ",".join(spelt(item, empty) for item in value) or empty
    return str(value).lower() if isinstance(value, bool) else str(value)


def values_text(values: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={spelt(value, empty='[]')}" for name, value in values.items())
