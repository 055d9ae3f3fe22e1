"""Cut what a verdict would write into a patch for each repository.

Results may lie outside the checkout, which no patch covers, so a record can have two copies.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tuner.records import Site
from tuner.source import edit, git
from tuner.space.space import Space
from tuner.space.workspace import RESULTS
from tuner.store.accepted import accepted_file, read_accepted
from tuner.values import Value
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
    data = next(
        (file_edit.after for file_edit in edits if file_edit.file == record), None
    ) or edit.read(record)
    folders = filter(None, [None if _is_home(record, space) else RESULTS, also])
    for file in (accepted_file(folder, space.name) for folder in folders):
        before = edit.read(file) if file.exists() else b""
        if before != data and all(
            file_edit.file.resolve() != file.resolve() for file_edit in edits
        ):
            edits.append(edit.Edit(file, before, data, (), ()))
    return replace(proposal, edits=edits)


def split(proposal: Proposal, space: Space, shared_file: bool) -> Iterator[Patch]:
    """A patch for each repository. With a `shared_file`, another space's must apply too."""
    edits = (e for e in proposal.edits if e.changes or _is_home(e.file, space))
    return by_repository(edits, space, context=1 if shared_file else 3)


def by_repository(edits: Iterable[edit.Edit], space: Space, context: int = 3) -> Iterator[Patch]:
    groups: dict[Path, list[edit.Edit]] = {}
    for file_edit in edits:
        if file_edit.before != file_edit.after:
            groups.setdefault(_top(file_edit.file, space), []).append(file_edit)
    for top, group in groups.items():
        files = tuple(file_edit.file.resolve() for file_edit in group if file_edit.changes)
        data = git.unified(group, top, context)
        yield Patch(None if _is_home(top, space) else top.name, top, data, files)


def in_turn(proposals: Iterable[Proposal]) -> Iterator[list[Patch]]:
    """Each proposal's patches of the sources, made to apply on top of those before it."""
    earlier: dict[Path, list[tuple[Site, Value]]] = {}
    patched: dict[Path, bytes] = {}
    for proposal in proposals:
        for site, value in proposal.moved:
            earlier.setdefault(site.file.resolve(), []).append((site, value))
        edits = []
        for file in dict.fromkeys(site.file.resolve() for site, _ in proposal.moved):
            [whole] = edit.prepare(earlier[file])
            edits.append(replace(whole, before=patched.get(file, whole.before)))
            patched[file] = whole.after
        yield [*by_repository(edits, proposal.space)]


def _is_home(path: Path, space: Space) -> bool:
    return _top(path, space) in (_top(Path.cwd(), space), git.top(space.file))


def _top(path: Path, space: Space) -> Path:
    """The folder from which `git apply` takes a patch of `path`. Outside git, any will do."""
    real = path.resolve()
    trees = [space.tree.root.resolve()] if space.tree else []
    holders = (folder for folder in (Path.cwd(), *trees) if real.is_relative_to(folder))
    return git.top(real) or next(holders, real if real.is_dir() else real.parent)
