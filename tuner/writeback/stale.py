"""Whether a stored verdict still holds. Any edit is welcome that leaves its basis as it was."""

import json
from collections.abc import Iterable, Iterator, Sequence
from math import inf, isclose

from tuner.backends.protocol import BuildRequest
from tuner.backends.registry import capabilities_of, create_backend
from tuner.errors import InputError
from tuner.piecewise import thresholds
from tuner.records import Candidate, Failure, Site, Workload
from tuner.score import meets_min_gain
from tuner.space.drift.check import DriftCheck
from tuner.space.index import SpaceIndex
from tuner.space.space import Space
from tuner.store.runs import RunFolder, RunInfo
from tuner.values import Value, Values, spelt
from tuner.verdict import Verdict
from tuner.writeback.code import changed_code


def refuse_if_stale(space: Space, verdict: Verdict, info: RunInfo) -> None:
    if cause := next(_changes(space, verdict, info), None):
        raise InputError(f"{cause}; the verdict of {verdict.run} is refused, so tune again")


def refuse_if_code_changed(
    space: Space, run: RunFolder, written: Sequence[Site], index: SpaceIndex
) -> None:
    if cause := next(changed_code(space, run, written, index), None):
        raise InputError(
            f"{cause} since the run began; the verdict of {run} is refused, so tune again"
        )


def refuse_if_twins_moved(space: Space, verdict: Verdict, info: RunInfo) -> None:
    """For a verdict that was applied in part: each site has its old value or its new one."""
    for constant in space.constants:
        old, new = verdict.current[constant.key], verdict.chosen[constant.key]
        twins = [(t.label, info.twins.get(t.label, old), t.value) for t in constant.twins]
        for label, then, now in [(constant.key, old, constant.current), *twins]:
            if old != new and now is not None and now not in (then, new):
                raise InputError(
                    f"{space.file}: {_moved(label, then, now)}; "
                    f"the verdict of {verdict.run} is refused, so tune again"
                )


def why_invalid(space: Space, candidate: Candidate) -> str | None:
    """Why a search of the space as it is now could not pick `candidate`, whatever its times."""
    if thresholds(candidate) and not space.rule:
        return "are a rule, and the space has no [rule] now"
    pieces = [*map(space.named, space.pieces(candidate))]
    for constraint in space.constraints:
        if not all(map(constraint.holds, pieces)):
            return f"break the constraint {constraint.text!r}"
    if isinstance(plans := space.plans(candidate), Failure):
        return f"fail: {plans}"
    return None


def why_model_misleads(space: Space, chosen: Values, socs: Sequence[str]) -> str | None:
    """Why a modelled gain is of code that will not run. A port's C++ may be at hand only now."""
    if space.op is None:
        return None
    if cause := next(filter(None, map(space.op.unregistered, socs)), None):
        return f"its modelled gain is not written, as {cause}"
    values = tuple(chosen.get(constant.key, constant.current) for constant in space.constants)
    if (drift := DriftCheck(space).at([values])) and drift.status == "found":
        return f"its modelled gain is not written, as {drift.text}; mend the port, and tune again"
    return None


def _changes(space: Space, verdict: Verdict, info: RunInfo) -> Iterator[str]:
    """Why the verdict is stale. Only the first is read, so a check may rely on earlier ones."""
    if space.name != verdict.space or set(space.keys) != set(verdict.current):
        had = ", ".join(verdict.current)
        yield f"{space.file}: the run was of the space {verdict.space}, with {had}"
    for constant in space.constants:
        then, now = verdict.current[constant.key], constant.current
        if constant.site and now != then:
            where = space.tree.root if space.tree and constant.lagging else constant.site.file
            yield f"{where}: {_moved(constant.site.name, then, now)}"
        elif now not in (then, verdict.chosen[constant.key]):  # the user may have set it first
            yield f"{space.file}: {_moved(f'the `current` of {constant.key}', then, now)}"
    for label, now in space.twin_values.items():
        if now != (then := info.twins.get(label, now)):
            yield f"{space.file}: the twin {_moved(label, then, now)}"
    if not verdict.changes_constants:
        return

    chosen = space.candidate(verdict.chosen)
    if _inputs(space.workloads) != _inputs(
        comparison.workload for comparison in verdict.comparisons
    ):
        yield f"{space.file}: its workloads or its platform have changed"
    worst = max(
        1 / (comparison.interval[0] or 1 / comparison.ratio) for comparison in verdict.comparisons
    )
    slower = round(worst - 1, 9) > space.max_slowdown
    gains = meets_min_gain(round(verdict.interval[0] or verdict.speedup, 12), space.min_gain)
    if verdict.verdict == "improved" and (slower or not gains):
        yield f"{space.file}: verdict: its limits are now too strict for the chosen values"
    guarded = {(metric.name, metric.better): metric.max_loss for metric in verdict.guarded_metrics}
    for metric in space.metrics:
        if guarded.get((metric.name, metric.better), inf) > metric.max_loss:
            yield f"{space.file}: metrics.{metric.name}: its guard is new, or stricter than it was"
    if cause := why_invalid(space, chosen):
        yield f"{space.file}: the chosen values now {cause}"
    where = space.op.folder if space.op else space.file
    for plan, scored in zip(space.plan_fields(chosen), verdict.comparisons, strict=True):
        if plan != scored.plan:
            yield f"{where}: the plan for {scored.workload.label} has changed"
    # Asking the model again costs no device time. A table of modelled times is not the model.
    if capabilities_of(verdict.backend).analytic:
        for label in _retimed(space, verdict, chosen):
            yield (
                f"{where}: the modelled time for {label} has changed with the op or the "
                "calibration, or the op's work reads a constant and the space needs `memo = false`"
            )


def _moved(name: str, then: Value, now: Value) -> str:
    return f"{name} changed from {spelt(then)} to {spelt(now)}"


def _inputs(workloads: Iterable[Workload]) -> list[str]:
    """As JSON, in which a stored list equals a tuple."""
    return [json.dumps([w.fields, w.platform, float(w.weight)], sort_keys=True) for w in workloads]


def _retimed(space: Space, verdict: Verdict, chosen: Candidate) -> Iterator[str]:
    backend = create_backend(space, verdict.backend)
    for index, scored in enumerate(verdict.comparisons):
        before = [(space.current, scored.current_us)] if verdict.verdict == "improved" else []
        for candidate, time in (*before, (chosen, scored.chosen_us)):
            request = BuildRequest(candidate)
            again = backend.measure(backend.build(request), request, index, None)
            if isinstance(again, Failure) or not isclose(again.samples_us[0], time):
                yield scored.workload.label
