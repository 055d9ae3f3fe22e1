"""Tell which operator a launch belongs to, under each profiler's way of naming it.

`msprof op` says `Mul_<32 hex digits>_high_performance_1`. Plain `msprof` says
`aclnnMul_MulAiCore_Mul`: the call, then the kernel. The same call's Cast is
`aclnnMul_CastAiCore_Cast`, so only the last part counts.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from unicodedata import normalize

from tuner.ascend.launch import Launch
from tuner.errors import first_few
from tuner.io.header import fold

_STYLES = (
    r"aclnn[^_]+_.*_([^_]+)",
    r"(.+?)_[0-9a-f]{32}(?:_.*)?",
    r"(?:.*/)?(.+?)(?:-op\d+|(?:_\d+)?_mix_ai[cv]|_\d+)?",  # a graph's node, or a direct launch
)
# What a kernel's own name may add to its operator's, as in `MulF32Kernel`.
_KERNEL_SUFFIXES = r"(?:(?:f|fp|bf)(?:16|32)|kernel)*"
_MAX_LISTED = 12


class Ambiguous(ValueError):
    """A name fits several operators, whose times must not be pooled."""


def operator_of(launch: Launch) -> str:
    return _operator(launch.name, launch.op_type)


def pick(kernel: str, launches: Sequence[Launch]) -> list[Launch]:
    """The launches of the operator that `kernel` names, by the closest rule that finds any.

    As for `msprof op`, `|` joins several names, and `*` stands for any text.
    """
    kinds = {(launch.name, launch.op_type) for launch in launches if not launch.communication}
    wanted = [pattern for pattern in normalize("NFKC", kernel).split("|") if pattern]
    rules: tuple[Callable[[str, str, str], bool], ...] = (
        _same,
        _same_but_for_suffixes,
        _is_prefix,
    )
    for rule in rules:
        fit = {k for k in kinds if any(rule(pattern, k[0], _operator(*k)) for pattern in wanted)}
        operators = sorted({_operator(*kind) for kind in fit})
        if rule is _is_prefix and len(operators) > 1:
            raise Ambiguous(f"{kernel!r} fits several operators: {listed(operators)}")
        if fit:
            return [launch for launch in launches if (launch.name, launch.op_type) in fit]
    return []


def listed(names: Iterable[str]) -> str:
    return first_few([*map(printable, dict.fromkeys(names))], _MAX_LISTED) or "none"


def printable(name: str) -> str:
    """Escape a name that came from a file, so that it cannot control a terminal."""
    return name if name and name.isprintable() else repr(name)


@lru_cache(maxsize=4096)
def _operator(name: str, op_type: str | None) -> str:
    if op_type and op_type != name:
        return op_type
    matches = (re.fullmatch(style, name, re.DOTALL) for style in _STYLES)
    return next((match[1] for match in matches if match), name)


def _same(kernel: str, name: str, operator: str) -> bool:
    if "*" in kernel:
        return False
    return kernel == name or fold(kernel.removeprefix("aclnn")) == fold(operator) != ""


def _same_but_for_suffixes(kernel: str, name: str, operator: str) -> bool:
    if "*" in kernel or not fold(kernel):
        return False
    return re.fullmatch(re.escape(fold(kernel)) + _KERNEL_SUFFIXES, fold(operator)) is not None


def _is_prefix(kernel: str, name: str, operator: str) -> bool:
    """Match a prefix that ends at an underscore, since `MulV2` is not the operator `Mul`."""
    kernel, name, operator = kernel.lower(), name.lower(), operator.lower()
    if "*" in kernel:
        return fnmatchcase(name, f"{kernel}*") or fnmatchcase(operator, f"{kernel}*")
    start = kernel.removesuffix("_") + "_"
    # A Cast can be named after the call or the node that it serves.
    own = name.startswith(operator) or ("_" in kernel and operator in kernel)
    return f"{operator}_".startswith(start) or (own and name.startswith(start))
