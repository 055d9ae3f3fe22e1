"""The accuracy of a calibration, as text and as JSON."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from tuner.cost.accuracy import GOOD_PICK, Accuracy, CalibrationReport, Picks
from tuner.cost.timed import Kind
from tuner.report.text import columns, counted, spans

_KINDS: dict[Kind, str] = {
    "isolated": "isolated kernels",
    "sweep_points": "points of sweeps",
    "in_model": "kernels in a model",
}
_MAX_LISTED = 8


def outcome_text(outcome: CalibrationReport) -> str:
    start = "the vendor's figures" if outcome.afresh else "the shipped calibration"
    lines = [
        f"{counted(outcome.timings, 'timing')} from {counted(len(outcome.projects), 'project')}, "
        f"fitted from {start}",
        *columns([("projects", ", ".join(outcome.projects)), ("cores", spans(outcome.cores))]),
        *columns([("L2 state", outcome.l2)] if outcome.l2 else []),
        "",
        *columns(_rows([outcome.held_out, outcome.given_other_sizes])),
    ]
    if (picks := outcome.held_out.picks) and picks.worst_loss > GOOD_PICK:
        lines += ["", f"  picks that lose over {GOOD_PICK:.0%}, with their project held out"]
        lines += _misses(picks)
    for kernel, accuracy in outcome.fitted.items():
        count = counted(sum(errors.timings for errors in accuracy.errors.values()), "timing")
        worst = max(errors.worst for errors in accuracy.errors.values())
        lines += ["", f"  {kernel} has its own terms. Fitted, not held out:"]
        lines += [f"    its {count} are within {worst:.1%}"]
        if own := accuracy.picks:
            right = sum(loss == 0 for loss in own.losses.values())
            lines[-1] += f", and the pick is the best in {right} of {counted(own.sweeps, 'sweep')}"
    return "\n".join([*lines, "", *(f"wrote {file}" for file in (*outcome.files, outcome.plot))])


def outcome_json(outcome: CalibrationReport) -> dict[str, Any]:
    return asdict(outcome) | {"files": [*map(str, outcome.files)], "plot": str(outcome.plot)}


def _rows(accuracies: Sequence[Accuracy]) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = [
        (
            "on timings that the fit did not see",
            "project held out",
            "given the kernel's other sizes",
        )
    ]

    def of_picks(name: str, cell: Callable[[Picks], str]) -> None:
        rows.append(
            (name, *(cell(accuracy.picks) if accuracy.picks else "-" for accuracy in accuracies))
        )

    if accuracies[0].picks:
        of_picks("picks within 5% of the best", lambda p: f"{p.within_5_percent} of {p.sweeps}")
        of_picks("worst loss of a pick", lambda picks: f"{picks.worst_loss:.1%}")
        of_picks("mean loss of a pick", lambda picks: f"{picks.mean_loss:.1%}")
    for kind in accuracies[0].errors:
        cells = (
            f"{errors.median:.1%} ({errors.p90:.0%}) of {errors.timings:,}"
            if (errors := accuracy.errors.get(kind))
            else "-"
            for accuracy in accuracies
        )
        rows.append((f"median error (p90), {_KINDS[kind]}", *cells))
    return rows


def _misses(picks: Picks) -> list[str]:
    missed = sorted((-loss, name) for name, loss in picks.losses.items() if loss > GOOD_PICK)
    lines = [f"  {-loss:>7.1%}  {name}" for loss, name in missed[:_MAX_LISTED]]
    if len(missed) > _MAX_LISTED:
        lines.append(f"  and {len(missed) - _MAX_LISTED:,} more")
    return lines
