"""What several proposals write together. Their spaces may share a file, or an operator's tests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tuner.source import edit
from tuner.writeback.apply import Proposal
from tuner.writeback.patches import Patch, by_repository
from tuner.writeback.tiling_tests import Tested, run_tests


def together(proposals: Sequence[Proposal]) -> list[edit.Edit]:
    """One edit for each file: of the sources, of their tests, and of the records."""
    records = (e for proposal in proposals for e in proposal.edits if not e.changes)
    edits = _constants(proposals)
    for group in _sharing_tests(proposals):
        if tested := _jointly(group, edits):
            edits = tested.added_to(edits)
    return [*edits, *records]


def in_turn(proposals: Sequence[Proposal]) -> Iterator[list[Patch]]:
    """Each proposal's patches of sources and tests, made to apply on top of those before it."""
    patched: dict[Path, bytes] = {}
    linked = {id(member): group for group in _groups(proposals, _touched) for member in group}
    done: set[int] = set()
    for proposal in proposals:
        done.add(id(proposal))
        group = [member for member in linked[id(proposal)] if id(member) in done]
        now = {e.file.resolve(): e for e in together(group) if e.changes}
        for file in set[Path]().union(*map(_touched, group)) & (patched.keys() - now.keys()):
            now[file] = edit.Edit(file, b"", edit.read(file), (), ())  # it needs no edit after all
        edits = [replace(e, before=patched.get(file, e.before)) for file, e in now.items()]
        patched |= {file: file_edit.after for file, file_edit in now.items()}
        yield [*by_repository(edits, proposal.space)]


def held_back_together(proposals: Sequence[Proposal]) -> str | None:
    """Why tiling tests that pass under each alone fail under `together`."""
    for group in (group for group in _sharing_tests(proposals) if len(group) > 1):
        if (tested := _jointly(group, _constants(proposals))) and tested.held_back:
            return f"{_names(group)}: together, {tested.held_back}"
    return None


def _constants(proposals: Sequence[Proposal]) -> list[edit.Edit]:
    return edit.prepare(pair for proposal in proposals for pair in proposal.moved)


def _jointly(group: Sequence[Proposal], edits: Sequence[edit.Edit]) -> Tested | None:
    if len(group) == 1:
        return group[0].tested
    files = set[Path]().union(*map(_changed, group))
    own = [file_edit for file_edit in edits if file_edit.file.resolve() in files]
    return run_tests((proposal.space for proposal in group), own)


def _sharing_tests(proposals: Sequence[Proposal]) -> list[list[Proposal]]:
    return _groups([*filter(_covered, proposals)], _covered)


def _groups(
    proposals: Sequence[Proposal], files_of: Callable[[Proposal], frozenset[Path]]
) -> list[list[Proposal]]:
    """Those that are linked by files."""
    groups: list[tuple[frozenset[Path], list[Proposal]]] = []
    for proposal in proposals:
        files, members = files_of(proposal), [proposal]
        for group in [group for group in groups if group[0] & files]:
            files, members = files | group[0], group[1] + members
            groups.remove(group)
        groups.append((files, members))
    return [members for _, members in groups]


def _covered(proposal: Proposal) -> frozenset[Path]:
    return proposal.tested.covered if proposal.tested and proposal.moved else frozenset()


def _touched(proposal: Proposal) -> frozenset[Path]:
    return _covered(proposal) | _changed(proposal)


def _changed(proposal: Proposal) -> set[Path]:
    """A rule also changes the files that read its constant."""
    return {file_edit.file.resolve() for file_edit in proposal.edits if file_edit.changes}


def _names(group: Sequence[Proposal]) -> str:
    return " and ".join(proposal.space.name for proposal in group)
