"""Cut what a verdict would write into a patch for each repository.

Results may lie outside the checkout, where no patch reaches, so a record can have two places.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tuner.source import edit, git
from tuner.space.space import Space
from tuner.space.workspace import RESULTS
from tuner.store.accepted import accepted_file, read_accepted
from tuner.writeback.apply import Proposal


@dataclass(frozen=True)
class Patch:
    repository: str | None  # its name, unless it is the workspace's
    top: Path  # where `git apply` takes it
    data: bytes
    sources: tuple[Path, ...]  # none if it only carries the record
    file: Path = Path()  # once it is written


def records_of(space: Space, results: Path) -> Path:
    """The folder of the record that counts: a real one before a modelled one, then the later."""
    ranks = {
        folder: (record.best_evidence != "modelled", (record.renewed or record).date)
        for folder in (results, RESULTS)
        if (record := read_accepted(folder, space.name))
    }
    return max(
        ranks, key=ranks.__getitem__, default=results if _is_home(results, space) else RESULTS
    )


def with_copies(proposal: Proposal, space: Space, also: Path | None) -> Proposal:
    """The workspace gets the record, and so does the results folder `also`."""
    record, edits = proposal.applied.record, [*proposal.edits]
    data = next((each.after for each in edits if each.file == record), None) or edit.read(record)
    folders = filter(None, [None if _is_home(record, space) else RESULTS, also])
    for file in (accepted_file(each, space.name) for each in folders):
        before = edit.read(file) if file.exists() else b""
        if before != data and all(each.file.resolve() != file.resolve() for each in edits):
            edits.append(edit.Edit(file, before, data, (), ()))
    return replace(proposal, edits=edits)


def split(proposal: Proposal, space: Space, shared_file: bool) -> Iterator[Patch]:
    """`shared_file` says that another space tunes one of its files: both patches should apply."""
    groups: dict[Path, list[edit.Edit]] = {}
    for each in proposal.edits:
        if each.before != each.after and (each.changes or _is_home(each.file, space)):
            groups.setdefault(_top(each.file, space), []).append(each)
    for top, edits in groups.items():
        files = tuple(each.file.resolve() for each in edits if each.changes)
        data = git.unified(edits, top, context=1 if shared_file else 3)
        yield Patch(None if _is_home(top, space) else top.name, top, data, files)


def _is_home(path: Path, space: Space) -> bool:
    return _top(path, space) in (_top(Path.cwd(), space), git.top(space.file))


def _top(path: Path, space: Space) -> Path:
    """Outside git, `git apply` works from any folder."""
    real = path.resolve()
    trees = [space.tree.root.resolve()] if space.tree else []
    holders = (each for each in (Path.cwd(), *trees) if real.is_relative_to(each))
    return git.top(real) or next(holders, real if real.is_dir() else real.parent)
