"""Digests that show whether a space or its code has changed. Tuned values do not count."""

import hashlib
import json
import os
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path

from tuner.errors import InputError
from tuner.plan.planner import Planner
from tuner.records import Site
from tuner.source import edit
from tuner.source.outline import Fingerprint, Outline, digest, names, outline
from tuner.source.rules.written import has_rule, stripped
from tuner.space.index import SpaceIndex
from tuner.space.space import Space
from tuner.values import spelt


def fingerprint(space: Space, index: SpaceIndex | None = None) -> Fingerprint:
    """Digest the space, its op, and each available file that holds a constant or a twin."""
    document = tomllib.loads(space.text)
    if space.command:  # there, `current` is the tuned value of a constant with no file
        for table in document["constants"].values():
            table.pop("current", None)
    keys = {key: digest(value) for key, value in document.items()}
    loaded = space.op.sources if space.op else {}
    index, files = index or SpaceIndex(), {}
    tuned = {site.file.resolve() for site in space.sites}
    watched = _files(space)
    others = {
        file: [site for _, site in index.others_in(space, file)] for file in watched.values()
    }
    ruled = [*filter(has_rule, chain(space.sites, *others.values()))]
    for label, file in watched.items():
        data = loaded[file] if file in loaded else edit.read(file)
        data = stripped(file, data, (s for s in ruled if s.file.resolve() != file.resolve()))
        if others[file] or file.resolve() in tuned:
            files[label] = outline(file, data, space.sites, others[file])
        else:
            files[label] = _untuned_outline(file, data)
    return Fingerprint(keys, files)


@lru_cache(maxsize=512)
def _untuned_outline(file: Path, data: bytes) -> Outline:
    """A library's operators have most of their headers in common."""
    return outline(file, data, ())


def changes(space: Space, old: Fingerprint, new: Fingerprint, index: SpaceIndex) -> Iterator[str]:
    """Describe what differs. A file that only one of the fingerprints has is not compared."""
    if keys := [k for k in {**old.space, **new.space} if old.space.get(k) != new.space.get(k)]:
        yield f"{space.file}: {', '.join(keys)} changed"

    for label, file in _files(space).items():
        before, after = old.files.get(label), new.files.get(label)
        if not (before and after) or before == after or _is_test(space, file):
            continue
        data, others, excused = edit.read(file), index.others_in(space, file), set[str]()
        outlines = chain([after], _without_newer_spaces(space, file, data, others))
        after = next((each for each in outlines if each.digest == before.digest), None)
        if after is None:
            yield f"{file}: its code changed"
            continue
        for site in {*space.sites, *(site for _, site in others)}:
            with suppress(InputError):  # another space may name a constant that is not there
                excused |= names(file, data, [site])
        for name in {**before.values, **after.values}:
            then, now = before.values.get(name, 0), after.values.get(name, 0)
            if then != now and name not in excused:
                yield f"{file}: {name} changed from {spelt(then)} to {spelt(now)}"


def _is_test(space: Space, file: Path) -> bool:
    """A write-back updates what a tiling test expects, and no time rests on that."""
    suites = space.op.tiling_tests(()) if space.op and file not in space.op.sources else ()
    return any(file.resolve() == test.resolve() for suite in suites for test in suite.files)


def _without_newer_spaces(
    space: Space, file: Path, data: bytes, others: Sequence[tuple[str, Site]]
) -> Iterator[Outline]:
    """The file's outline as it was before any one of the other spaces, or all, were written."""
    every = {name for name, _ in others}
    for newer in [every, *({name} for name in every)] if every else ():
        yield outline(file, data, space.sites, [s for name, s in others if name not in newer])


def unseen(space: Space, old: Fingerprint) -> list[Path]:
    """The space's files that are available now, and that `old` lacks."""
    return [file for label, file in _files(space).items() if label not in old.files]


def plan_digest(space: Space) -> str | None:
    """A digest of all that decides the plans, but the tuned values. None with no cache."""
    if space.op is None or not space.use_cache:
        return None
    inputs = [[workload.fields, workload.platform] for workload in space.workloads]
    sha = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode())
    ruled = [*filter(has_rule, space.op_sites)]
    for file, data in space.op.sources.items():
        data = stripped(file, data, ruled)
        sites = (site for site in space.op_sites if site.file == file)
        literals = [(edit.locate(site, data)[1], space.op_sites[site]) for site in sites]
        for literal, key in sorted(literals, reverse=True):
            data = data[: literal.start] + f"<{key}>".encode() + data[literal.end :]
        sha.update(data)
    return sha.hexdigest()


def label_of(space: Space, site: Site) -> str:
    """The name of a site's file in a fingerprint."""
    own = space.op and space.op.own(site)
    if space.op and own:
        return next(iter(_op_labels(space, space.op, [own.file])))
    return space.spellings[site.file]


def _op_labels(space: Space, op: Planner, files: Iterable[Path]) -> dict[str, Path]:
    """From a folder that the space spells, so that they are the same on every machine."""
    trees = [
        (os.path.join(path.resolve(), ""), space.spellings[path])  # noqa: PTH118
        for path in (op.folder, *space.spellings)
        if path == op.folder or path.is_dir()
    ]

    def label(file: Path) -> str:
        if file.parent == op.folder:
            return f"{space.spellings[op.folder]}/{file.name}"
        real, spelling = next((tree for tree in trees if str(file).startswith(tree[0])), trees[0])
        return f"{spelling}/{os.path.relpath(file, real)}"

    return {label(file): file for file in files}


def _files(space: Space) -> dict[str, Path]:
    op = space.op
    files = _op_labels(space, op, op.sources) if op else {}
    return {label_of(space, site): site.file for site in space.sites} | files
