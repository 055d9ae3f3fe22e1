"""The constraint parser, with Python's own arithmetic as the judge."""

import warnings
from typing import Any

from tuner.space.constraints import Constraint, parse

SEEDS = [
    b"A % 64 == 0",
    b"A * B <= shape[-1] * 4 or dtype == 'float16'",
    b"not (1 < A // (B + 1) <= 2 ** B)",
    b"(A << B | 3) & 0xff != -C >> 1 and\n  +A / Z > 1.5e3",
    b"(A - C) ** 0.5 >= shape[B - 2]",
]
WORDS = [
    *b"A B C Z shape[ dtype ** // << >> <= >= == != 0x 1e308 0.5 True 4096 999999999".split(),
    *(b" and ", b" or ", b" not ", b"\n"),
]
_FIELDS = {"shape": [8, 4096], "dtype": "float16", "Z": 0}
_CANDIDATES = [{"A": 128, "B": 3, "C": -7}, {"A": 0, "B": 1, "C": 1 << 40}]


def check(data: bytes) -> None:
    text = data.decode(errors="replace")
    constraint = Constraint(text, "here", parse(text)[0], (_FIELDS,))
    for candidate in _CANDIDATES:
        # Ours goes first: what it lets through is only arithmetic, and of a bounded cost.
        ours = constraint.holds(candidate)
        assert ours == _in_python(text, {**_FIELDS, **candidate}), f"{ours} for {candidate}"


def _in_python(text: str, scope: dict[str, Any]) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(eval(f"({text.strip()}\n)", {"__builtins__": {}}, scope))
    except (ArithmeticError, ValueError):
        return False
