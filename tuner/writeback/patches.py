"""Cut what a verdict would write into a patch for each repository.

Results may lie outside the checkout, which no patch covers, so a record can have two copies.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tuner.source import edit, git
from tuner.source.tree import repository_of
from tuner.space.space import Space
from tuner.space.tree import Tree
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


class Placed(NamedTuple):
    """An edit, with the repository whose patch it goes into."""

    edit: edit.Edit
    top: Path
    repository: str | None
    is_source: bool  # or else it is a record


def records_of(name: str, file: Path, results: Path) -> Path:
    """The folder of the record that counts: a real one before a modelled one, then the later."""
    ranks = {
        folder: (record.best_evidence != "modelled", (record.renewed or record).date)
        for folder in (results, RESULTS)
        if (record := read_accepted(folder, name))
    }
    return max(
        ranks, key=ranks.__getitem__, default=results if _is_home(results, file) else RESULTS
    )


def with_copies(proposal: Proposal, space: Space, also: Path | None) -> Proposal:
    """The workspace gets the record, and so does the results folder `also`."""
    record, edits = proposal.applied.record, [*proposal.edits]
    data = next(
        (file_edit.after for file_edit in edits if file_edit.file == record), None
    ) or edit.read(record)
    folders = filter(None, [None if _is_home(record, space.file, space.tree) else RESULTS, also])
    for file in (accepted_file(folder, space.name) for folder in folders):
        before = edit.read(file) if file.exists() else b""
        if before != data and all(
            file_edit.file.resolve() != file.resolve() for file_edit in edits
        ):
            edits.append(edit.Edit(file, before, data, (), ()))
    return replace(proposal, edits=edits)


def placed(proposal: Proposal) -> list[Placed]:
    """All that goes into patches. A record does so only in the workspace's repository."""
    space, found = proposal.space, []
    for file_edit in (e for e in proposal.edits if e.before != e.after):
        is_source = bool(file_edit.changes) or file_edit.file.name != proposal.applied.record.name
        top, is_home = (
            _top(file_edit.file, space.tree),
            _is_home(file_edit.file, space.file, space.tree),
        )
        if is_source or is_home:
            found.append(Placed(file_edit, top, None if is_home else top.name, is_source))
    return found


def by_repository(edits: Iterable[edit.Edit], space: Space) -> Iterator[Patch]:
    groups: dict[Path, list[edit.Edit]] = {}
    for file_edit in edits:
        if file_edit.before != file_edit.after:
            groups.setdefault(_top(file_edit.file, space.tree), []).append(file_edit)
    for top, group in groups.items():
        files = tuple(file_edit.file.resolve() for file_edit in group if file_edit.changes)
        data = git.unified(group, top)
        yield Patch(None if _is_home(top, space.file, space.tree) else top.name, top, data, files)


def _is_home(path: Path, space_file: Path, tree: Tree | None = None) -> bool:
    return _top(path, tree) in (_top(Path.cwd(), tree), repository_of(space_file))


def _top(path: Path, tree: Tree | None) -> Path:
    """The folder from which `git apply` takes a patch of `path`. Outside git, any will do."""
    real = path.resolve()
    trees = [tree.root.resolve()] if tree else []
    holders = (folder for folder in (Path.cwd(), *trees) if real.is_relative_to(folder))
    return repository_of(real) or next(holders, real if real.is_dir() else real.parent)
