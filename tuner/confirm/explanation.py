"""Say why: how the plan and the work change where a gain is largest, and where it is least."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tuner.backends.model import model_key
from tuner.cost.change import work_change
from tuner.errors import OutOfTime
from tuner.measure.problem import Problem
from tuner.plan.planner import Tiling
from tuner.records import Fields
from tuner.store.samples import samples_so_far
from tuner.verdict import Verdict
from tuner.verdict.workloads import PlanChange

_PRINTED_FIELD = re.compile(r"([A-Za-z_][\w.]*)\s*[=:]\s*(\S+?)(?:[\s,;]+(?=[\w.]+\s*[=:])|$)")
_MAX_PRINTED = 10_000  # characters


def with_plan_changes(verdict: Verdict, problem: Problem) -> Verdict:
    """It takes no measurement. An improved verdict has a comparison for every workload."""
    if verdict.verdict != "improved":
        return verdict
    ratios = [row.ratio for row in verdict.comparisons]
    ends = {ratios.index(max(ratios)): "least", ratios.index(min(ratios)): "most"}
    changes = list[PlanChange]()
    with suppress(OutOfTime):
        changes += _changes(verdict, problem, dict(reversed(ends.items())))
    return replace(verdict, plan_changes=tuple(changes))


def _changes(verdict: Verdict, problem: Problem, ends: Mapping[int, Any]) -> Iterator[PlanChange]:
    space, sides = problem.space, (verdict.current, verdict.chosen)
    logged = samples_so_far(verdict.run, len(space.workloads)) if space.tree else []
    for index, gains in ends.items():
        row, plans, work = verdict.comparisons[index], list[Fields](), None
        if space.op:
            old, new = (space.tilings(tuple(s.values()), [index], work=True)[0] for s in sides)
            if isinstance(old, Tiling) and isinstance(new, Tiling):
                plans = [old.fields, new.fields]
                if old.work and new.work:
                    model = problem.models.get(model_key(problem.models, row.workload))
                    work = work_change(old.work, new.work, row.ratio, model)
        if not plans or plans[0] == plans[1]:
            own = [line for line in logged if line.workload == index and not line.label]
            printed = [next((n.plan for n in own if n.candidate == s), None) for s in sides]
            plans = [*map(_printed_fields, filter(None, printed))] if all(printed) else plans
        if plans:
            before, after = _differences(*map(_flat, plans))
            yield PlanChange(gains, row.workload.label, 1 / row.ratio, before, after, work)


def _printed_fields(text: str) -> Fields:
    """Those of a text such as `threads=4 block=64`. Any other is one field."""
    text = text.strip()[:_MAX_PRINTED]
    fields = _PRINTED_FIELD.findall(text)
    whole = not _PRINTED_FIELD.sub("", text) and len(dict(fields)) == len(fields)
    return dict(fields) if whole else {"plan": text}


def _flat(fields: Fields) -> Fields:
    flat = dict[str, Any]()
    for name, value in fields.items():
        if isinstance(value, Mapping):
            flat |= {f"{name}.{inner}": item for inner, item in _flat(value).items()}
        else:
            flat[name] = value
    return flat


def _differences(before: Fields, after: Fields) -> tuple[Fields, Fields]:
    """A field that one side lacks is None there. Texts are compared, as NaN equals nothing."""
    names = [
        name for name in {**before, **after} if repr(before.get(name)) != repr(after.get(name))
    ]
    return {name: before.get(name) for name in names}, {name: after.get(name) for name in names}
