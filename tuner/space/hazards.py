"""What the source around a constant says against tuning it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tuner.records import Site
from tuner.source import edit, languages, tree
from tuner.source.cpp.uses import literal_offsets
from tuner.source.literals import Definition


def definition_at(site: Site) -> Definition:
    return edit.locate(site, edit.read(site.file))[0]


def namesakes(site: Site) -> Iterator[tuple[Site, int]]:
    """Those of equal value, with their lines, in the `op_kernel` beside the site's `op_host`."""
    host = next((each for each in site.file.resolve().parents if each.name == "op_host"), None)
    value = edit.value_of(site)
    for file, data in tree.naming(host.with_name("op_kernel"), site.name) if host else ():
        for number, each in enumerate(_named(file, data, site.name), start=1):
            if each.value == value:
                yield Site(file, site.name, number), each.line


def pinned(sites: Sequence[Site]) -> str | None:
    """`sites` change together, so a `static_assert` that only equates two of them is no pin."""
    names = {site.name for site in sites}
    for site in sites:
        definition = definition_at(site)
        for file, data in _seeing(site, tree.operator_folder(site.file) or site.file.parent):
            for pin in languages.uses(file, data).pins if b"tatic_assert" in data else ():
                if pin.holds(definition) and pin.other not in names:
                    return f"{site.name} is pinned by the static_assert at {file}:{pin.line}"
    return None


def is_read(site: Site) -> bool:
    here = site.file.resolve().parent
    top = next((each for each in (here, *here.parents) if (each / ".git").exists()), None)
    near = tree.operator_folder(site.file) or (here.parent if here.name == "include" else here)
    return any(
        languages.uses(file, data).mentions[site.name] > len(_named(file, data, site.name))
        for folder in dict.fromkeys([near, top or near])
        for file, data in _seeing(site, folder)
    )


def bare_literal(name: str, value: int, files: Sequence[Path]) -> str | None:
    """For a constant that has no twin, though the others of its space have theirs in `files`."""
    for file in files:
        data = edit.read(file)
        named = [each.literal for each in edit.definitions(file, data) if each.literal]
        lines = dict.fromkeys(
            str(data.count(b"\n", 0, at) + 1)
            for at in literal_offsets(data, value)
            if not any(each.start <= at < each.end for each in named)
        )
        if lines:
            return (
                f"it has no twin in C++, and {file} has {value} as a bare literal (line "
                f"{', '.join(list(lines)[:5])}); {edit.name_it_first(name)}, "
                "and list it in `twins`"
            )
    return None


def _seeing(site: Site, folder: Path) -> Iterator[tuple[Path, bytes]]:
    """The site's file, and then those under `folder` in which its name may mean the same."""
    yield site.file, edit.read(site.file)
    overrides = definition_at(site).kind == "macro"
    for file, data in tree.naming(folder, site.name):
        related = languages.is_header(site.file) or languages.is_header(file)
        if (related or site.file.name.encode() in data) and not file.samefile(site.file):
            own = _named(file, data, site.name)
            if not own or (overrides and own[0].kind == "macro"):
                yield file, data


def _named(file: Path, data: bytes, name: str) -> list[Definition]:
    return [each for each in edit.definitions(file, data) if each.name == name]
