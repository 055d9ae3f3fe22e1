"""A space's `[rule]`: the size of each workload, and which constants may go by it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from tuner.errors import InputError, unknown
from tuner.plan.ascendc.defaults import tensors_in
from tuner.records import Fields, Workload
from tuner.space.constraints import with_tuples
from tuner.space.expressions import Evaluate, TooLarge, compiled, names_in, tree_of
from tuner.space.workloads import size_in
from tuner.values import is_number

BY_NAME = "name"  # as a size, the number in a benchmark's name, such as `BM_sort/4096`
_MAX_SIZE = 2**53


@dataclass(frozen=True)
class RuleOptions:
    by: str
    pieces: int
    defaults: Fields  # the op's, for the fields that a workload leaves out
    keys: tuple[str, ...] = ()  # the other constants have one value for all sizes
    inputs: int = 0  # the op's `required_inputs`

    @property
    def names(self) -> Sequence[str]:
        """The fields that `by` reads."""
        return _parsed(self.by)[1]

    def size_of(self, workload: Workload) -> int:
        """Raises `InputError` for a workload that `by` does not fit."""
        evaluate, names = _parsed(self.by)
        scope = {**self.defaults, **workload.platform, **workload.fields}
        if self.inputs and scope["inputs"]:  # either form of a workload also has the other's field
            scope["shape"] = next(iter(tensors_in(scope["inputs"][0])), {}).get("shape")
        elif self.inputs:
            scope["inputs"] = [{"shape": scope["shape"]}] * self.inputs
        for name in names:
            if name not in scope:
                raise InputError(unknown("field", name, scope))
        try:
            size = evaluate({name: with_tuples(scope[name]) for name in names})
        except (ArithmeticError, ValueError, TypeError, LookupError, TooLarge) as error:
            raise InputError(f"{self.by!r} cannot be worked out: {error}") from None
        if self.by == BY_NAME and isinstance(size, str) and (size := size_in(size)) is None:
            raise InputError("its name has no size, as BM_sort/4096 has; list the cases that do")
        if not (is_number(size) and 0 <= size <= _MAX_SIZE and size == int(size)):
            hint = f"; try prod({self.by})" if isinstance(size, tuple) else ""
            raise InputError(f"{self.by!r} is {size!r:.60}, not a whole number from 0{hint}")
        return int(size)

    def sized(self, workload: Workload) -> Workload:
        try:
            return replace(workload, size=self.size_of(workload))
        except InputError as error:
            raise InputError(f"on the workload {workload.label}: {error}") from None


@cache
def _parsed(text: str) -> tuple[Evaluate, list[str]]:
    tree = tree_of(text)
    return compiled(tree), [*dict.fromkeys(names_in(tree))]
