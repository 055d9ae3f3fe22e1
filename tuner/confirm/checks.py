"""Whether two `check=` texts say the same."""

import re
from math import isclose

# Not the digits inside a word or a hash, which have to be the same.
_NUMBER = re.compile(r"(?<![\w.])([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![\w.])", re.ASCII)


def checks_agree(first: str | None, second: str | None, tolerance: float) -> bool:
    """`tolerance` is relative, and for numbers. At 0 the texts must be equal."""
    if first == second or first is None or second is None or not tolerance:
        return first == second
    ours, theirs = _NUMBER.split(first), _NUMBER.split(second)
    return ours[::2] == theirs[::2] and all(
        isclose(float(a), float(b), rel_tol=tolerance)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )
