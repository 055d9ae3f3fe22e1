"""Cut what a verdict would write into a patch for each repository."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tuner.report.entry import Patch
from tuner.run.apply import Proposal
from tuner.run.settings import Settings
from tuner.source import diff, edit, repository
from tuner.space.space import Space
from tuner.space.workspace import RESULTS
from tuner.store.accepted import accepted_file


def records_of(space: Space, settings: Settings) -> Path:
    """The folder of its record. Results may lie outside the checkout, where no patch reaches."""
    for folder in settings.results, RESULTS:
        if accepted_file(folder, space.name).exists():
            return folder
    return settings.results if settings.apply or _is_home(settings.results, space) else RESULTS


def cut(proposal: Proposal, space: Space, crowded: bool) -> Iterator[Patch]:
    """`crowded` says that another space tunes one of its files: both patches should apply."""
    groups: dict[Path, list[edit.Edit]] = {}
    for each in _carried(proposal, space):
        if each.before != each.after:
            groups.setdefault(_top(each.file, space), []).append(each)
    for top, edits in groups.items():
        files = tuple(each.file.resolve() for each in edits if each.changes)
        data = diff.unified(edits, top, context=1 if crowded else 3)
        yield Patch(None if _is_home(top, space) else top.name, top, data, files)


def _carried(proposal: Proposal, space: Space) -> Sequence[edit.Edit]:
    """A record outside the workspace travels as the workspace's own."""
    record = proposal.applied.record
    if _is_home(record, space):
        return proposal.edits
    own = accepted_file(RESULTS, space.name)
    before = edit.read(own) if own.exists() else b""
    return [replace(e, file=own, before=before) if e.file == record else e for e in proposal.edits]


def _is_home(path: Path, space: Space) -> bool:
    return _top(path, space) in (_top(Path.cwd(), space), repository.top(space.file))


def _top(path: Path, space: Space) -> Path:
    """Outside git, `git apply` works from any folder."""
    real = path.resolve()
    trees = [space.tree.root.resolve()] if space.tree else []
    holders = (each for each in (Path.cwd(), *trees) if real.is_relative_to(each))
    return repository.top(real) or next(holders, real if real.is_dir() else real.parent)
