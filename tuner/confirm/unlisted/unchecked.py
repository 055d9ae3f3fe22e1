"""The warnings of a finalist that passed: where its plans change and nothing vouches for them."""

from collections.abc import Iterator, Mapping, Sequence

from tuner import socs
from tuner.confirm.unlisted.survey import Survey
from tuner.confirm.unlisted.sweeps import Point, labelled
from tuner.measure.problem import Problem
from tuner.plan.planner import Values
from tuner.records import socs_of
from tuner.source.architectures import ARCHITECTURES


def unchecked(
    problem: Problem, survey: Survey, changes: Values, unbuilt: Mapping[str, str], timed: bool
) -> Iterator[str]:
    """`unbuilt` has the SoCs that give no plans. If `timed`, a device measured some sizes."""
    space = problem.space
    for soc, cause in unbuilt.items():
        if names := _built_for(soc, changes):
            yield f"{soc} went unchecked, though {names} may be built for it: {cause}"

    def example(points: Sequence[Point]) -> str:
        return labelled(space, min(points, key=lambda point: point.size)).label

    changed = {point: own for point, own in survey.findings.items() if own.changed}
    if uncounted := [point for point, own in changed.items() if own.unchecked]:
        why = changed[min(uncounted, key=lambda point: point.size)].unchecked
        yield (
            f"plans change at unlisted sizes such as {example(uncounted)}, where they have no "
            f"modelled time and no check of their safety, as {why}"
        )
    if long := survey.too_long:
        yield f"at unlisted sizes from {example(long)}, the kernel runs too long to be counted"
    if problem.is_modelled:
        untimed = [p for p, own in changed.items() if own.ratio is None and not own.unchecked]
        if lacking := ", ".join(socs_of(point.sweep.base for point in untimed)):
            yield f"plans change on {lacking}, which the model cannot time; only safety is checked"
        return
    if space.reference:
        return

    here = socs_of(space.workloads) or (None,)
    elsewhere = [point for point in changed if point.sweep.base.soc not in here]
    # The model has decided for the other operators of a shared constant.
    untimed = [p for p in (elsewhere if timed else changed) if not changed[p].decides]
    elsewhere = [point for point in elsewhere if not changed[point].decides]
    if untimed:
        others = ", ".join(socs_of(point.sweep.base for point in elsewhere))
        where = " and ".join(
            ["at unlisted sizes"] * (len(untimed) > len(elsewhere))
            + [f"on {others}"] * bool(others)
        )
        worst = max(untimed, key=lambda point: changed[point].excess)
        checked = "safety and the model are" if space.absent_socs and others else "safety is"
        text = f"plans also change {where}, which this run cannot time"
        if not all(changed[point].unchecked for point in untimed):
            text += f"; only {checked} checked"
        if changed[worst].excess > 1 and (ratio := changed[worst].ratio):
            text += f". On the cost model, {example([worst])} takes {ratio - 1:+.1%} time"
        yield text


def _built_for(soc: str, changes: Values) -> str:
    """The changed constants that do not lie in another architecture's folder."""
    own = ARCHITECTURES.get(socs.platform_of(soc)["family"], ())
    foreign = {folder for folders in ARCHITECTURES.values() for folder in folders} - {*own}
    return ", ".join(dict.fromkeys(s.name for s in changes if foreign.isdisjoint(s.file.parts)))
