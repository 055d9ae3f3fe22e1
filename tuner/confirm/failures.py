"""Group a search's failures by their cause."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from tuner.records import Candidate, Failure, Trial
from tuner.verdict import FailureGroup


def grouped(
    trials: Iterable[Trial], labels: Sequence[str], named: Callable[[Candidate], Mapping[str, int]]
) -> tuple[FailureGroup, ...]:
    """The largest first. Causes are alike if only their workloads and their numbers differ."""
    label = re.compile("^(?:{}): ".format("|".join(map(re.escape, labels))))
    groups: dict[tuple[str, str], list[tuple[Candidate, Failure]]] = {}
    for trial in trials:
        if isinstance(failure := trial.outcome, Failure):
            cause = re.sub(r"0x[\da-fA-F]+|\d+", "0", label.sub("", failure.cause))
            key = failure.kind, "" if failure.kind == "wrong" else cause
            groups.setdefault(key, []).append((trial.candidate, failure))
    return tuple(
        FailureGroup(
            kind=group[0][1].kind,
            cause=group[0][1].cause,
            values=named(group[0][0]),
            trials=len(group),
            logs=tuple(failure.log for _, failure in group if failure.log),
        )
        for group in sorted(groups.values(), key=len, reverse=True)
    )
