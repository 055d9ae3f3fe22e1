"""What the source around a constant says against tuning it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit, languages, tree
from tuner.source.architectures import Architectures
from tuner.source.cpp.uses import literal_offsets
from tuner.source.literals import Definition
from tuner.space.domain import Domain
from tuner.values import spelt

_MAX_WRITTEN = 8  # values that are tried out, which takes a reading of the file each


def definition_at(site: Site) -> Definition:
    return edit.locate(site, edit.read(site.file))[0]


def misfit(site: Site, domain: Domain) -> str | None:
    """Describe a value that the site cannot hold, or might not."""
    definition, values = definition_at(site), domain.values
    tried = (values[-1], values[0]) if domain.kind == "int" else values[::-1]
    causes = chain(map(definition.misfit, tried), map(definition.doubt, tried))
    if cause := next(filter(None, causes), None):
        return f"{site.file}:{definition.line}: {site.name}: {cause}"
    try:
        for value in tried[:_MAX_WRITTEN] if site.at or site.choices else ():
            edit.with_values(edit.read(site.file), [(site, value)])
    except InputError as error:
        return f"{spelt(value)} cannot be written: {error}"
    return None


def namesakes(site: Site) -> Iterator[tuple[Site, int]]:
    """Each kernel constant with a host constant's name, value and chips, and its line."""
    host = next(
        (folder for folder in site.file.resolve().parents if folder.name == "op_host"), None
    )
    value, architectures = edit.value_of(site), Architectures()
    for file, data in tree.naming(host.with_name("op_kernel"), site.name) if host else ():
        for number, definition in enumerate(_named(file, data, site.name), start=1):
            namesake, own = site._replace(file=file, occurrence=number), definition.value
            with suppress(InputError):  # a derived one has no literal, and may have a value
                own = edit.locate(namesake, data)[1].value
            if own == value and architectures.may_meet(site.file, file):
                yield namesake, definition.line


def pinned(sites: Sequence[Site]) -> str | None:
    """Describe the `static_assert` that pins one of `sites`, if any.

    The sites change together, so an assertion that only equates two of them is no pin.
    """
    names = {site.name for site in sites}
    for site in sites:
        definition = definition_at(site)
        for file, data in _files_in_scope(
            site, tree.operator_folder(site.file) or site.file.parent
        ):
            for pin in languages.uses(file, data).pins if b"tatic_assert" in data else ():
                if pin.holds(definition) and pin.other not in names:
                    return f"{site.name} is pinned by the static_assert at {file}:{pin.line}"
    return None


def is_read(site: Site) -> bool:
    return any(
        languages.uses(file, data).mentions[site.name] > len(_named(file, data, site.name))
        for folder in dict.fromkeys([tree.near(site.file), tree.top_of(site.file)])
        for file, data in _files_in_scope(site, folder)
    )


def bare_literal(value: int, files: Sequence[Path]) -> str | None:
    """Warn if a constant with no twin has its value as a bare literal in other twins' `files`."""
    for file in files:
        data = edit.read(file)
        named = [
            definition.literal for definition in edit.definitions(file, data) if definition.literal
        ]
        lines = dict.fromkeys(
            str(data.count(b"\n", 0, at) + 1)
            for at in literal_offsets(data, value)
            if not any(literal.start <= at < literal.end for literal in named)
        )
        if lines:
            return (
                f"it has no twin in C++, and {file} has {value} as a bare literal (line "
                f"{', '.join(list(lines)[:5])}); list it in `twins` with `at`, "
                "the text around it with {} in its place"
            )
    return None


def _files_in_scope(site: Site, folder: Path) -> Iterator[tuple[Path, bytes]]:
    """Yield the site's file, then the files under `folder` where its name may mean the same."""
    yield site.file, edit.read(site.file)
    overrides = definition_at(site).kind == "macro"
    for file, data in tree.naming(folder, site.name):
        related = languages.is_header(site.file) or languages.is_header(file)
        if (related or site.file.name.encode() in data) and not file.samefile(site.file):
            own = _named(file, data, site.name)
            if not own or (overrides and own[0].kind == "macro"):
                yield file, data


def _named(file: Path, data: bytes, name: str) -> list[Definition]:
    with suppress(InputError):  # a neighbour that cannot be read is no fault of the space
        return [found for found in edit.definitions(file, data) if found.name == name]
    return []
