"""Write constants back: from a run's verdict, or from an accepted record."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Applied, LeftBehind, Site, Verdict, Workload
from tuner.source import diff, edit, files
from tuner.space.load import load_space
from tuner.space.reading import shortened
from tuner.space.space import Space
from tuner.space.workspace import space_file, space_files
from tuner.store import documents
from tuner.store.accepted import Accepted, accepted_file, original_values, read_accepted
from tuner.store.runs import Origin, RunFolder

_log = logging.getLogger(__name__)


def apply(
    names: Sequence[str | Path], run: Path | None, results: Path | None, dry_run: bool
) -> list[Applied]:
    if run is None:
        return regenerate(names, results or Path("results"), dry_run)
    if len(names) > 1:
        raise InputError(f"{run}: a run belongs to one space, and {len(names)} are named")
    return [accept(run, space_file(names[0]) if names else None, results, dry_run)]


def regenerate(names: Sequence[str | Path], results: Path, dry_run: bool) -> list[Applied]:
    """Give every constant its accepted value. One refusal leaves all spaces as they are."""
    wanted: list[tuple[Space, Mapping[str, int]]] = []
    for file in dict.fromkeys(map(space_file, names or space_files())):
        space = load_space(file)
        if record := read_accepted(results, space.name):
            if gone := [key for key in record.chosen if key not in space.keys]:
                _log.warning("%s: it no longer has %s, from its record", file, ", ".join(gone))
            wanted.append((space, record.chosen))
        elif names:
            raise InputError(_no_record(accepted_file(results, space.name)))
    if not wanted:
        raise InputError(_no_record(accepted_file(results, "*")))

    together = edit.prepare(pair for each in wanted for pair in _site_values(*each))
    applied = [_describe(space, values, results)[0] for space, values in wanted]
    if not dry_run:
        files.replace(edit.contents(together))
    return applied


def accept(
    run: Path, file: Path | None = None, results: Path | None = None, dry_run: bool = False
) -> Applied:
    """Apply a run's verdict and record it, by default beside the run."""
    folder = RunFolder(run)
    verdict, origin = folder.verdict(), folder.origin()
    if verdict.verdict == "inconclusive":
        raise InputError(f"{run}: its verdict is inconclusive, so there is nothing to accept")
    space = load_space(file or shortened(run / origin.space_file), verdict.socs)
    results = results or shortened(run.resolve().parent.parent)
    record = read_accepted(results, space.name)

    # The record stands if it has these values already: it says who chose them.
    stands = record is not None and record.chosen == verdict.chosen == space.named(space.current)
    if not (stands and record and record.run == run.resolve().name):
        _refuse_if_stale(space, verdict, origin)
    moved = {key: new for key, new in verdict.chosen.items() if new != verdict.current[key]}
    applied, edits = _describe(space, moved, results)
    contents = dict(edit.contents(edits))
    if not stands:
        contents[applied.record] = documents.encode(_record(verdict, origin, record))
    if not dry_run:
        files.replace(contents)
    return applied


def _site_values(space: Space, values: Mapping[str, int]) -> list[tuple[Site, int]]:
    constants = (each for each in space.constants if each.key in values)
    return [(site, values[each.key]) for each in constants for site in each.writable_sites]


def _describe(
    space: Space, values: Mapping[str, int], results: Path
) -> tuple[Applied, list[edit.Edit]]:
    edits = edit.prepare(_site_values(space, values))
    moved = [c for c in space.constants if values.get(c.key, c.current) != c.current]
    applied = Applied(
        space=space.name,
        changes=tuple(change for each in edits for change in each.changes),
        left_behind=tuple(
            LeftBehind(str(twin.site.file), twin.site.name, values[each.key])
            for each in moved
            for twin in each.twins
            if twin.value is None
        ),
        diff=diff.unified(edits),
        record=accepted_file(results, space.name),
    )
    return applied, edits


def _refuse_if_stale(space: Space, verdict: Verdict, origin: Origin) -> None:
    def refuse(place: Path, cause: str) -> InputError:
        return InputError(f"{place}: {cause}; the verdict of {verdict.run} is refused, tune again")

    if space.name != verdict.space or set(space.keys) != set(verdict.current):
        had = ", ".join(verdict.current)
        raise refuse(space.file, f"the run was of the space {verdict.space}, with {had}")
    for each in space.constants:
        if each.current != (then := verdict.current[each.key]):
            raise refuse(each.site.file, f"{each.site.name} changed from {then} to {each.current}")
    for label, now in space.twin_values.items():
        if now != (then := origin.twins.get(label, now)):
            raise refuse(space.file, f"the twin {label} changed from {then} to {now}")
    if verdict.verdict != "improved":
        return

    # Any other edit is welcome, as long as the new values still give the plans that were scored.
    if _inputs(space.workloads) != _inputs(each.workload for each in verdict.comparisons):
        raise refuse(space.file, "its workloads or its platform have changed")
    plans = space.plans(tuple(verdict.chosen[key] for key in space.keys))
    for plan, scored in zip(plans, verdict.comparisons, strict=True):
        if plan != scored.plan:
            place = space.op.tiling_file if space.op else space.file
            raise refuse(place, f"the plan for {scored.workload.label} has changed")


def _inputs(workloads: Iterable[Workload]) -> list[str]:
    """As JSON, in which a stored list equals a tuple."""
    return [json.dumps([each.fields, each.platform], sort_keys=True) for each in workloads]


def _record(verdict: Verdict, origin: Origin, earlier: Accepted | None) -> Accepted:
    return Accepted(
        space=verdict.space,
        chosen=verdict.chosen,
        original=original_values(earlier, verdict.current),
        verdict=verdict.verdict,
        evidence=verdict.evidence,
        backend=verdict.backend,
        socs=verdict.socs,
        speedup=verdict.speedup,
        worst_ratio=verdict.worst_ratio,
        run=verdict.run.resolve().name,
        date=origin.started,
        commit=origin.commit,
    )


def _no_record(file: Path) -> str:
    return f"{file}: no accepted record; `tuner tune --apply` or `tuner apply --run DIR` makes one"
