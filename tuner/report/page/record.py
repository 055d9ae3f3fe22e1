"""Who chose the values in force, and how a run's verdict stands to them."""

from typing import NamedTuple

from tuner.report.summary import night_text, values_text
from tuner.store.accepted import Accepted, Renewal
from tuner.store.stored import StoredSpace


class Standing(NamedTuple):
    word: str
    text: str


def standing(space: StoredSpace) -> Standing:
    assert space.run is not None
    verdict, record = space.run.verdict, space.accepted
    if record and record.run == verdict.run.resolve().name:
        return Standing("accepted", "This verdict is the accepted record.")
    said = "No accepted record was read." if space.unread else "There is no accepted record."
    if record:
        holds = "these values" if record.chosen == verdict.chosen else values_text(record.chosen)
        said = f"The accepted record holds {holds}: {choice_text(record)}."
    if verdict.verdict != "improved":
        return Standing("", said)
    if record and record.chosen == verdict.chosen:
        return Standing("accepted from another run", said)
    if record and (record.renewed or record).date > space.run.origin.started:
        return Standing("superseded", said)
    if verdict.test == "failed":
        return Standing("not applied", said)
    if record and verdict.evidence == "modelled" != record.best_evidence:
        why = f"That is {record.best_evidence}, so only --allow-modelled replaces it."
        return Standing("outranked", f"{said} {why}")
    return Standing("waiting", said)


def choice_text(record: Accepted) -> str:
    """Each figure keeps its own evidence: a renewal measures no gain again."""
    when = night_text(record.date)
    if record.verdict == "improved":
        said = f"chosen on {when}, for {record.speedup:.3f}x {_basis(record)}"
    else:
        said = f"kept on {when}, {_basis(record)}"
    if again := record.renewed:
        said += f"; kept again on {night_text(again.date)}, {_basis(again)}"
    return said


def strays(space: StoredSpace) -> dict[str, int]:
    """What a run after the accepted one found in the source in place of the record's values."""
    run, record = space.run, space.accepted
    if not (run and record) or run.origin.started <= (record.renewed or record).date:
        return {}
    current = run.verdict.current
    return {key: now for key, now in current.items() if record.chosen.get(key, now) != now}


def _basis(by: Accepted | Renewal) -> str:
    # As in a verdict: nothing says that a command ran on the space's SoC.
    if by.backend in ("command", "cpu"):
        return f"{by.evidence} " + ("on the host" if by.backend == "cpu" else "by command")
    return by.evidence + (f" on {', '.join(by.socs)}" if by.socs else "")
