"""The constraint parser, with Python's own arithmetic as the judge."""

import ast
import math
import warnings
from typing import Any

from tuner.space.constraints import Constraint, parse

SEEDS = [
    b"A % 64 == 0",
    b"A * B <= shape[-1] * 4 or dtype == 'float16'",
    b"not (1 < A // (B + 1) <= 2 ** B)",
    b"(A << B | 3) & 0xff != -C >> 1 and\n  +A / Z > 1.5e3",
    b"(A - C) ** 0.5 >= shape[B - 2]",
    b"(A or B) * (C and 2) > (0 < (1 < B < 4) < 2) # why\n and C",
    b"min(A, B) * prod(shape[:-1]) <= max(shape) + abs(C) or len(shape) in (1, 3)",
    b"M not in ['Mode::kSafe', 'x'] and (P == true or F * A < 0.75) and shape != [8, B]",
]
WORDS = [
    *b"A B C Z shape[ dtype ** // << >> <= >= == != 0x 1e308 0.5 True 4096 999999999".split(),
    *b"F M P true false min( max( abs( prod( len( [: ::-1] 'Mode::kFast'".split(),
    *(b" and ", b" or ", b" not ", b" in ", b"\n"),
]
_FIELDS = {"shape": (8, 4096), "dtype": "float16", "Z": 0}
_CANDIDATES = [
    {"A": 128, "B": 3, "C": -7, "F": 0.5, "M": "Mode::kFast", "P": True},
    {"A": 0, "B": 1, "C": 1 << 40, "F": -1e300, "M": "Mode::kSafe", "P": False},
]


def check(data: bytes) -> None:
    text = data.decode(errors="replace")
    evaluate, names = parse(text)
    constraint = Constraint(text, "here", evaluate, (_FIELDS,))
    if not set(names) <= {*_FIELDS, *_CANDIDATES[0]}:
        return  # a space with it does not load
    for candidate in _CANDIDATES:
        # Ours goes first: what it lets through is only arithmetic, and of a bounded cost.
        ours = constraint.holds(candidate)
        assert ours == _in_python(text, {**_FIELDS, **candidate}), f"{ours} for {candidate}"


class _OurMeaning(ast.NodeTransformer):
    """Powers are real, and lists equal tuples."""

    def visit_List(self, node: ast.List) -> ast.expr:
        return ast.Tuple([*map(self.visit, node.elts)], ast.Load())

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        real = ast.Name("real", ast.Load())
        return ast.Call(real, [node], []) if isinstance(node.op, ast.Pow) else node


def _real(number: complex) -> complex:
    if isinstance(number, complex):
        raise ValueError
    return number


_BUILTINS = {
    **{function.__name__: function for function in (min, max, abs, len)},
    "prod": lambda *given: math.prod(given if len(given) > 1 else given[0]),
    "real": _real,
    "true": True,
    "false": False,
}


def _in_python(text: str, scope: dict[str, Any]) -> bool:
    """A division by zero is not met, and nor is a power that is no real number."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _OurMeaning().visit(ast.parse(f"({text.strip()}\n)", mode="eval"))
            code = compile(ast.fix_missing_locations(tree), "constraint", "eval")
        return bool(eval(code, {"__builtins__": _BUILTINS}, scope))
    except (ArithmeticError, ValueError):
        return False
